# SPDX-License-Identifier: GPL-3.0-or-later
help: |-
  Writes each of a burst_extractor's PDUs on the port "bursts" as a SigMF recording in a folder,
  which it makes when it is made. It never replaces or deletes a file: at the cap it skips bursts.
  For each recording, the port "recordings" gives the PDU's keys and the bytes of its path.
base: block
make: [const std::string &folder as path]

keywords_help: The fields mean what they do in gpufft_burst_writer_config.
keywords:
  uint64_t max_bytes = 1000000000 as size:
  std::string description as text:

methods:
  uint64_t recordings() const: The messages that were written.
  uint64_t skipped_bursts() const: The messages that were not written.
keeps_gil: [recordings, skipped_bursts]
