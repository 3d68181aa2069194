/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GNURADIO_GPUFFT_SPECTRUM_CSV_SINK_H
#define GNURADIO_GPUFFT_SPECTRUM_CSV_SINK_H

#include <gnuradio/gpufft/block.h>

namespace gr::gpufft
{

struct spectrum_csv_sink_options {
    bool overwrite = false;  /**< With neither this nor append, a file that exists is an error. */
    bool append = false;     /**< Goes on after the file's last whole line. */
    double interval_s = 1.0; /**< Stream time merged into a line. 0 gives each row its own. */
};

/** Logs a monitor's mean, max or min trace in rtl_power's format. make() opens the file. */
class GR_GPUFFT_API spectrum_csv_sink : virtual public block
{
public:
    using sptr = std::shared_ptr<spectrum_csv_sink>;

    static sptr make(int bins, const std::string &path,
                     const spectrum_csv_sink_options &options = {});
};

} // namespace gr::gpufft

#endif
