/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/fft.h>

int main()
{
    return gr::gpufft::fft_vcc::make(8, true, {})->device().empty() ? 1 : 0;
}
