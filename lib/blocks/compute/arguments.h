/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_COMPUTE_ARGUMENTS_H
#define GPUFFT_BLOCKS_COMPUTE_ARGUMENTS_H

/* Arguments that several blocks take. */

#include <gnuradio/gpufft/block.h>
#include <gnuradio/logger.h>
#include <gpufft/stream.h>

namespace gr::gpufft
{

gpufft_window to_window(const window_spec &window);
gpufft_format to_format(const std::string &format);
void warn_of_bluestein(gr::logger &logger, const char *argument, size_t size);

} // namespace gr::gpufft

#endif
