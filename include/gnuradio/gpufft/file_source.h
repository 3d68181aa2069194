/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GNURADIO_GPUFFT_FILE_SOURCE_H
#define GNURADIO_GPUFFT_FILE_SOURCE_H

#include <gnuradio/gpufft/block.h>

namespace gr::gpufft
{

struct source_options : device_options {
    int nthreads = 0; /**< The most threads that read. 0 lets the block choose. */
};

/** The twin of gr::blocks::file_source. It reads on several threads when the flowgraph is fast. */
class GR_GPUFFT_API file_source : virtual public device_block
{
public:
    using sptr = std::shared_ptr<file_source>;

    /** Gives `len` items from number `offset` on, or all the rest if `len` is 0. */
    static sptr make(size_t itemsize, const char *filename, bool repeat = false,
                     uint64_t offset = 0, uint64_t len = 0, const source_options &options = {});

    /** In items. `whence` is SEEK_SET, SEEK_CUR or SEEK_END, which counts backwards. */
    virtual bool seek(int64_t seek_point, int whence) = 0;

    /**
     * Goes on with another file. If that cannot be opened, it keeps the present one, and throws
     * where stock does.
     */
    virtual void open(const char *filename, bool repeat, uint64_t offset = 0, uint64_t len = 0) = 0;

    /** Ends the stream. */
    virtual void close() = 0;

    /** The key of a tag on the first item of each pass, whose value counts the repeats. */
    virtual void set_begin_tag(pmt::pmt_t val) = 0;
};

} // namespace gr::gpufft

#endif
