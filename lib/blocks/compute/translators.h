/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_COMPUTE_TRANSLATORS_H
#define GPUFFT_BLOCKS_COMPUTE_TRANSLATORS_H

/* What does the work of two hierarchical twins. It is exported for the bindings alone. */

#include <gnuradio/gpufft/freq_xlating_fir_filter.h>

namespace gr::gpufft::internal
{

/** As the translating FFT filter: its phase starts at 0, and a retune leaves no "freq" tag. */
GR_GPUFFT_API freq_xlating_fir_filter_ccc::sptr
make_fft_translator(int decimation, const std::vector<gr_complex> &taps, double center_hz,
                    double rate_hz, const device_options &options);

/** As the polyphase decimator: its center_freq is a channel, and an output ends each step. */
GR_GPUFFT_API freq_xlating_fir_filter_ccf::sptr
make_polyphase_translator(int decimation, const std::vector<float> &taps, double channel,
                          const device_options &options);

} // namespace gr::gpufft::internal

#endif
