/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GNURADIO_GPUFFT_BURST_SIGMF_SINK_H
#define GNURADIO_GPUFFT_BURST_SIGMF_SINK_H

#include <gnuradio/gpufft/block.h>

namespace gr::gpufft
{

/** The fields mean what they do in gpufft_burst_writer_config. */
struct burst_sigmf_sink_options {
    uint64_t max_bytes = 1000000000;
    std::string description;
};

/**
 * Writes each of a burst_extractor's PDUs on the port "bursts" as a SigMF recording in a folder,
 * which make() makes. It never replaces or deletes a file: at the cap it skips bursts.
 * For each recording, the port "recordings" gives the PDU's keys and the bytes of its path.
 */
class GR_GPUFFT_API burst_sigmf_sink : virtual public block
{
public:
    using sptr = std::shared_ptr<burst_sigmf_sink>;

    static sptr make(const std::string &folder, const burst_sigmf_sink_options &options = {});

    /** The messages that were written. */
    virtual uint64_t recordings() const = 0;
    /** The messages that were not written. */
    virtual uint64_t skipped_bursts() const = 0;
};

} // namespace gr::gpufft

#endif
