# SPDX-License-Identifier: GPL-3.0-or-later
help: |-
  Receives samples in UDP packets: those of VITA 49 or DIFI, or of UDP Sink. They have the tags
  rx_rate, rx_freq and rx_time. It listens from the time that it is made, on an address of this
  machine or a multicast group. Its counts cover all outputs, and any thread may read them.
make: [const std::string &host, int port]
make_help: '`host` is the address or the group. Port 0 lets the system choose.'

keywords:
  std::string protocol = "vita49": Or "raw" or "sequence", as UDP Sink sends them.
  std::string format = "cf32":
    Of the output. VITA 49 is scaled to "cf32", "cs16" or "cs8". The others must be sent so. "auto"
    is "cs16", unless await_stream() finds that the samples have more bits.
  std::vector<uint32_t> stream_ids as ids:
    The VITA 49 stream of each output. With none, one output has the first that comes.
  int bits = 0:
    This and the next two hold until a context packet says otherwise, unless `overrides` names them.
    0 means not known, and 32 bits mean floats.
  double sample_rate = 0.0:
  double center_freq = 0.0:
  std::string interface: On which a multicast group is joined. "" lets the system choose.
  size_t buffer_bytes = 0: The receive buffer to ask the system for. 0 means 64 MiB.
  std::string byte_order = "auto": Or "big" or "little", for samples of 16 or 32 bits.
  std::vector<std::string> overrides:
    Which of "bits", "sample_rate" and "center_freq" hold whatever a context packet says.
  bool always_dated = false:
    Stamps that are no dates then serve only to measure losses, and rx_time is the host's.

methods:
  bool await_stream(double timeout_s):
    Before the block is connected, waits up to `timeout_s` for its first samples, and says whether
    they have come. They are kept for the flowgraph.
  double sample_rate() const: Of the latest samples, or 0 if it is not known.
  double center_freq() const: Of the latest samples, or 0 if it is not known.
  double time() const: Of the next sample, in seconds, as rx_time would give it. 0 before the first.
  std::string format() const: The output's format, as a monitor takes it.
  int port() const: The port on which it listens.
  size_t buffer_bytes() const: The receive buffer that the system granted.
  uint64_t packets() const: Packets whose samples were taken.
  uint64_t lost_packets() const: Packets that had not come when the stream had to go on.
  uint64_t lost_samples() const: Samples that are missing between those that were taken.
  uint64_t late_packets() const: Packets that came after they were counted as lost. They are left out.
  uint64_t repeated_packets() const: Packets that had been taken before. They are left out.
  uint64_t malformed_packets() const:
    Packets that break the protocol, or whose samples cannot be read.
  uint64_t other_packets() const: Packets with the samples of streams that have no output.
  double bandwidth() const: What a context packet says is usable of the band, in Hz, or 0.
keeps_gil: [sample_rate, center_freq, bandwidth, time, format, port, buffer_bytes, packets,
            lost_packets, lost_samples, late_packets, repeated_packets, malformed_packets,
            other_packets]
