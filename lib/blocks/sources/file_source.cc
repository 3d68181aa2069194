/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/file_source.h>

#include "blocks/scheduler/source_base.h"

#include <gpufft/selector.h>

#include <algorithm>
#include <cstdio>
#include <system_error>

#include <sys/stat.h>

namespace gr::gpufft
{
namespace
{

/** The part of a file that is played. Counts are items. */
struct excerpt {
    handle<gpufft_reader, gpufft_reader_destroy> reader;
    uint64_t offset = 0, length = 0;
    bool seekable = false, repeats = false;
};

class file_source_impl final : public file_source, public source_base
{
public:
    file_source_impl(const char *name, size_t item_bytes, const char *filename, bool repeat,
                     uint64_t offset, uint64_t length, const source_options &options)
        : gr::block(name, io_signature::make(0, 0, 0), any_item()),
          source_base(options, options.nthreads), d_item_bytes(item_bytes)
    {
        if (item_bytes == 0 || item_bytes > GPUFFT_MAX_ITEM_BYTES)
            throw std::invalid_argument("itemsize must be from 1 to " +
                                        std::to_string(GPUFFT_MAX_ITEM_BYTES));
        set_ports({}, {1, 1, {item_bytes}});
        play(open_excerpt(filename, repeat, offset, length));
    }

    bool seek(int64_t seek_point, int whence) override
    {
        const std::lock_guard<std::mutex> guard(d_mutex);
        if (!d_file || !d_file->seekable) {
            d_logger->warn("cannot seek: no regular file is open");
            return false;
        }
        /* A point before the start wraps round to one past the end. */
        const auto step = static_cast<uint64_t>(seek_point);
        const uint64_t length = d_file->length;
        uint64_t target = length;
        if (whence == SEEK_SET)
            target = step;
        else if (whence == SEEK_CUR)
            target = (d_file->repeats ? d_next % length : d_next) + step;
        else if (whence == SEEK_END) /* Stock's takes the offset off twice. */
            target = length - step - 2 * d_file->offset;
        if (target >= length) {
            d_logger->warn("cannot seek to {:d} with whence {:d}", seek_point, whence);
            return false;
        }
        d_next = target;
        d_moved = true;
        return true;
    }

    void open(const char *filename, bool repeat, uint64_t offset, uint64_t length) override
    {
        /* Stock's does not throw for a folder, which is what a path is while it is being typed. */
        struct stat status = {};
        if (filename && stat(filename, &status) == 0 && S_ISDIR(status.st_mode))
            d_logger->warn("{:s} is a folder, so the present file plays on", filename);
        else
            play(open_excerpt(filename, repeat, offset, length));
    }

    void close() override { play(nullptr); }

    void set_begin_tag(pmt::pmt_t key) override
    {
        const std::lock_guard<std::mutex> guard(d_mutex);
        d_begin_key = key;
    }

private:
    std::shared_ptr<excerpt> open_excerpt(const char *filename, bool repeat, uint64_t offset,
                                          uint64_t length) const
    {
        if (!filename)
            throw std::invalid_argument("filename must not be NULL");
        const handle<FILE, std::fclose> file(std::fopen(filename, "rbe"));
        struct stat status = {};
        if (!file || fstat(fileno(file.get()), &status) != 0)
            throw std::system_error(errno, std::generic_category(),
                                    std::string("cannot open ") + filename);
        auto opened = std::make_shared<excerpt>();
        opened->seekable = S_ISREG(status.st_mode);
        opened->repeats = repeat && opened->seekable;
        opened->offset = offset;
        opened->length = opened->seekable ? length_within(filename, status.st_size, offset, length)
                         : length         ? length
                                          : UINT64_MAX;
        const gpufft_extent extent{offset * d_item_bytes, opened->length * d_item_bytes};
        const gpufft_reader_config config{
            fileno(file.get()), filename, d_item_bytes, &extent, 1, repeat, d_reading_threads};
        opened->reader = create<decltype(opened->reader)>(gpufft_reader_create, &config);
        return opened;
    }

    uint64_t length_within(const std::string &filename, uint64_t file_bytes, uint64_t offset,
                           uint64_t length) const
    {
        const uint64_t items = file_bytes / d_item_bytes;
        if (items <= offset)
            throw std::runtime_error(filename + " is too small: it has " + std::to_string(items) +
                                     " items, and the offset is " + std::to_string(offset));
        if (length == 0 && file_bytes % d_item_bytes != 0)
            d_logger->warn("the last item of {:s} is cut short, and is left out", filename);
        if (length > items - offset)
            d_logger->warn("{:s} has only {:d} of the {:d} items asked for", filename,
                           items - offset, length);
        return length ? std::min(length, items - offset) : items - offset;
    }

    void play(std::shared_ptr<excerpt> file)
    {
        const std::lock_guard<std::mutex> guard(d_mutex);
        d_file.swap(file);
        d_next = 0;
        d_moved = d_owes_tag = true;
    }

    /* The mutex is free during the read, so that no setter waits for a disk or a pipe. */
    std::optional<size_t> deliver(const gpufft_room &room) override
    {
        std::unique_lock<std::mutex> lock(d_mutex);
        const std::shared_ptr<excerpt> file = d_file;
        const uint64_t first = d_next;
        d_moved = false;
        lock.unlock();
        d_reading = file;
        if (!file)
            return std::nullopt;

        gpufft_delivery got{};
        const uint64_t most = file->repeats ? room.count : file->length - first;
        check(gpufft_reader_read(file->reader.get(), first, most, &room, &got));
        lock.lock();
        if (d_moved)
            return 0;
        if (got.items == 0 && (got.ended || most == 0))
            return std::nullopt;
        tag_passes(*file, first, got.items);
        d_next += got.items;
        return got.items;
    }

    /* As in stock, a key that is set late goes on the next item, and the count starts there. */
    void tag_passes(const excerpt &file, uint64_t first, size_t count)
    {
        for (uint64_t at = first; at < first + count && !pmt::is_null(d_begin_key);) {
            if (std::exchange(d_owes_tag, false))
                add_item_tag(0, nitems_written(0) + at - first, d_begin_key,
                             pmt::from_long(d_repeats), d_id);
            at += file.length - at % file.length;
            if (file.repeats && at <= first + count) {
                d_owes_tag = true;
                d_repeats++;
            }
        }
    }

    void rest() override
    {
        if (d_reading)
            gpufft_reader_rest(d_reading->reader.get());
        d_reading.reset();
    }

    const size_t d_item_bytes;
    const pmt::pmt_t d_id = pmt::intern(name() + std::to_string(unique_id()));
    std::shared_ptr<excerpt> d_reading; /**< The one that may be writing the ring. */

    std::mutex d_mutex; /**< Guards the rest. */
    std::shared_ptr<excerpt> d_file;
    uint64_t d_next = 0; /**< Counts on through the repeats. */
    bool d_moved = false, d_owes_tag = false;
    long d_repeats = 0;
    pmt::pmt_t d_begin_key = pmt::PMT_NIL;
};

} // namespace
} // namespace gr::gpufft

#include "twins/file_source.inc"
