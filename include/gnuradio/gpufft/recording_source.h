/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GNURADIO_GPUFFT_RECORDING_SOURCE_H
#define GNURADIO_GPUFFT_RECORDING_SOURCE_H

#include <gnuradio/gpufft/file_source.h>
#include <gpufft/reader.h>
#include <gpufft/row.h>
#include <gpufft/unpacker.h>

#include <optional>

namespace gr::gpufft
{

/** A stretch of a recording, from a retune, a loss or a time stamp on. */
struct recording_capture {
    uint64_t sample_start = 0;
    std::optional<double> center_freq;
    std::optional<gpufft_time> time; /**< Of its first sample. */
};

/** What is known of an open recording. In Python, open_recording finds this out. */
struct recording {
    int descriptor = -1;                /**< Duplicated. */
    std::string name;                   /**< For messages. */
    std::vector<gpufft_extent> extents; /**< Where its samples are. None for a pipe. */
    gpufft_encoding encoding{};
    double sample_rate = 0;
    std::vector<recording_capture> captures{1}; /**< In order, the first at sample 0. */
};

struct recording_source_options : source_options {
    bool repeat = false;
    bool pace = false; /**< Gives the samples at their own rate. */
    /** "" for format()'s usual choice, or "cf32" or "f32" to unpack any recording of that kind.
     * "stored" gives the bytes as they are, for a monitor that is given their encoding. */
    std::string output_format;
};

/** Plays a recording, with the tags rx_rate, rx_freq and rx_time. */
class GR_GPUFFT_API recording_source : virtual public device_block
{
public:
    using sptr = std::shared_ptr<recording_source>;

    static sptr make(const recording &input, const recording_source_options &options = {});

    /** Of the output: the recording's own if that is a gpufft_format, or else "cf32" or "f32". */
    virtual std::string format() const = 0;
    virtual double sample_rate() const = 0;
};

} // namespace gr::gpufft

#endif
