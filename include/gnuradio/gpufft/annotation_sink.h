/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GNURADIO_GPUFFT_ANNOTATION_SINK_H
#define GNURADIO_GPUFFT_ANNOTATION_SINK_H

#include <gnuradio/gpufft/block.h>

namespace gr::gpufft
{

struct annotation_sink_options {
    bool overwrite = false;      /**< Otherwise a file that exists is an error. */
    std::string format = "cf32"; /**< Of the monitor's input. It gives core:datatype. */
    std::string description;     /**< UTF-8, for core:description. */
};

/**
 * Writes the burst_detector's messages on the port "events" to a SigMF metadata file.
 *
 * make() opens the file, which is valid at every moment after that. While the flowgraph runs, a
 * hidden copy lies beside it.
 */
class GR_GPUFFT_API annotation_sink : virtual public block
{
public:
    using sptr = std::shared_ptr<annotation_sink>;

    static sptr make(const std::string &path, const annotation_sink_options &options = {});
};

} // namespace gr::gpufft

#endif
