/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Shares FFTW's planner with GNU Radio's own FFTs: one lock, and one file of measured plans. */

#include <gnuradio/fft/fft.h>
#include <gnuradio/sys_paths.h>
#include <gpufft/device.h>

#include <string>

namespace
{

/** gr-fft keeps this name to itself. */
std::string wisdom_file()
{
#if GPUFFT_GNURADIO_HAS_CACHE
    return gr::paths::cache() / "fftw_wisdom";
#else
    return std::string(gr::appdata_path()) + "/.gr_fftw_wisdom";
#endif
}

/* At load, so that it also covers what plans through the C API in the same process. */
__attribute__((constructor)) void share_planner()
{
    gpufft_set_planner_lock([] { gr::fft::planner::mutex().lock(); },
                            [] { gr::fft::planner::mutex().unlock(); });
    gpufft_set_wisdom_file(wisdom_file().c_str());
}

} // namespace
