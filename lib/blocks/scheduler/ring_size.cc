/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/scheduler/ring_size.h"

#include "blocks/support.h"

#include <gnuradio/buffer_double_mapped.h>
#include <gnuradio/buffer_reader.h>
#include <gnuradio/prefs.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include <sys/mman.h>
#include <unistd.h>

namespace gr::gpufft
{
namespace
{

/**
 * To its writer and readers, a ring that is mapped twice. It may have any number of items. Unless
 * those are whole pages, it keeps its second half up by copying.
 */
class own_ring final : public gr::buffer
{
public:
    own_ring(int items, size_t item_bytes, uint64_t lcm_items, uint32_t multiple,
             const block_sptr &writer)
        : gr::buffer(buffer_mapping_type::double_mapped, items, item_bytes, lcm_items, multiple,
                     writer)
    {
        d_bufsize = items;
        const bool is_whole = whole_pages(items, item_bytes) == d_bufsize;
        void *memory = mmap(nullptr, 2 * bytes(), PROT_READ | PROT_WRITE,
                            (is_whole ? MAP_SHARED : MAP_PRIVATE) | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED)
            throw std::bad_alloc();
        d_base = static_cast<char *>(memory);
        d_is_mapped_twice = is_whole && mremap(d_base, 0, bytes(), MREMAP_MAYMOVE | MREMAP_FIXED,
                                               d_base + bytes()) != MAP_FAILED;
    }

    ~own_ring() override { munmap(d_base, 2 * bytes()); }

    int space_available() override
    {
        int most = 0;
        uint64_t least_read = UINT64_MAX;
        for (const buffer_reader *reader : d_readers) {
            most = std::max(most, reader->items_available());
            least_read = std::min(least_read, reader->nitems_read());
        }
        prune_tags(least_read);
        return static_cast<int>(d_bufsize) - most - 1;
    }

    void post_work(int items) override
    {
        if (!host_readers || d_is_mapped_twice)
            return;
        const size_t first = d_write_index * d_sizeof_item, end = first + items * d_sizeof_item;
        std::memcpy(d_base + bytes() + first, d_base + first, std::min(end, bytes()) - first);
        if (end > bytes())
            std::memcpy(d_base, d_base + bytes(), end - bytes());
    }

    /* NOLINTNEXTLINE(*-override): GNU Radio has it after 3.10.12, whatever its version says. */
    buffer_type get_buffer_type() const { return bounded_ring_type(); }

    bool host_readers = true;

private:
    size_t bytes() const { return d_bufsize * d_sizeof_item; }
    unsigned index_add(unsigned a, unsigned b) override { return (a + b) % d_bufsize; }
    unsigned index_sub(unsigned a, unsigned b) override { return (a + d_bufsize - b) % d_bufsize; }

    bool d_is_mapped_twice = false;
};

struct bounded_ring_factory {
    static buffer_sptr make_buffer(int items, size_t item_bytes, uint64_t lcm_items,
                                   uint32_t multiple, const block_sptr &writer,
                                   const block_sptr &owner)
    {
        const size_t asked = items, rounded = whole_pages(asked, item_bytes);
        const size_t most = largest_default_ring_bytes / item_bytes;
        if (rounded > (asked <= most ? most : asked + asked / 8))
            return std::make_shared<own_ring>(items, item_bytes, lcm_items, multiple, writer);
        /* GNU Radio makes no ring without a home folder to write to, and a command needs none. */
        if (const auto *ours = dynamic_cast<fallible_block *>(writer.get()); ours && ours->own_log)
            return std::make_shared<own_ring>(static_cast<int>(rounded), item_bytes, lcm_items,
                                              multiple, writer);
        /* It would warn of a size that it has to round itself. */
        return buffer_double_mapped::make_buffer(static_cast<int>(rounded), item_bytes, lcm_items,
                                                 multiple, writer, owner);
    }
};

size_t largest_item(const io_signature &signature, int ports)
{
    size_t bytes = 1;
    for (int port = 0; port < ports; port++)
        bytes = std::max<size_t>(bytes, signature.sizeof_stream_item(port));
    return bytes;
}

} // namespace

void ask_for_rings(gr::block &block, int ninputs, int noutputs, const cadence &stream, size_t bytes)
{
    const size_t half_bytes = bytes / 2;
    const size_t input_bytes = largest_item(*block.input_signature(), ninputs),
                 output_bytes = largest_item(*block.output_signature(), noutputs);
    const size_t fitting_inputs = half_bytes / input_bytes,
                 fitting_outputs = half_bytes / output_bytes / (stream.deals ? noutputs : 1);
    const size_t roomy_outputs =
        std::min(fitting_outputs, std::max<size_t>(4, mebibyte / 4 / output_bytes));
    const size_t given_outputs = fitting_inputs / stream.items_per_output * stream.outputs_per_item;

    size_t outputs = std::clamp(given_outputs, roomy_outputs, fitting_outputs);
    const size_t inputs = outputs < given_outputs
                              ? outputs * stream.items_per_output / stream.outputs_per_item
                              : fitting_inputs;
    for (int port = 0; port < noutputs; port++) {
        block.expand_minmax_buffer(port);
        if (block.max_output_buffer(port) > 0)
            outputs = std::min<size_t>(outputs, block.max_output_buffer(port) / 2);
    }
    /* Rounding down to whole pages, where it leaves any, keeps a ring within its limit. */
    const size_t page_items = whole_pages(1, output_bytes);
    if (whole_pages(2 * outputs, output_bytes) * output_bytes > largest_default_ring_bytes &&
        2 * outputs >= page_items)
        outputs = 2 * outputs / page_items * page_items / 2;
    outputs = std::max(outputs, stream.outputs_per_item);
    /* A sum needs no room for what stock's would hold, which can be gigabytes. */
    const size_t held = stream.items_per_output == 1 ? stream.held_items : 0;
    block.set_output_multiple(static_cast<int>(outputs));
    block.set_relative_rate(uint64_t{outputs}, uint64_t{std::max({inputs, stream.multiple, held})});
    if (block.is_set_max_noutput_items() &&
        static_cast<size_t>(block.max_noutput_items()) < stream.outputs_per_item)
        block.set_max_noutput_items(static_cast<int>(stream.outputs_per_item));
}

void set_true_rate(gr::block &block, const cadence &stream)
{
    block.set_output_multiple(static_cast<int>(stream.outputs_per_item));
    block.set_relative_rate(uint64_t{stream.outputs_per_item}, stream.items_per_output);
}

buffer_type bounded_ring_type()
{
    static const buftype<buffer_double_mapped, bounded_ring_factory> type;
    return type;
}

void set_host_readers(gr::buffer &ring, bool any)
{
    if (auto *own = dynamic_cast<own_ring *>(&ring))
        own->host_readers = any;
}

size_t usual_ring_bytes()
{
    static const long half = prefs::singleton()->get_long("DEFAULT", "buffer_size", 32768);
    return 2 * static_cast<size_t>(std::max(half, 1L));
}

size_t whole_pages(size_t items, size_t item_bytes)
{
    const auto page_bytes = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    const size_t step = std::max<size_t>(page_bytes / std::gcd(item_bytes, page_bytes), 1);
    return (items + step - 1) / step * step;
}

} // namespace gr::gpufft
