/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/scheduler/row_sink.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/buffer_reader.h>
#include <gpufft/stream.h>

#include <algorithm>

namespace gr::gpufft
{
namespace
{

constexpr size_t most_batch_rows = 4096;

} // namespace

io_signature::sptr row_sink::input_signature(int bins, int most_inputs)
{
    if (at_least(1, bins, "bins") > GPUFFT_MAX_FFT_SIZE)
        throw std::invalid_argument("bins must be at most " + std::to_string(GPUFFT_MAX_FFT_SIZE) +
                                    ", not " + std::to_string(bins));
    return io_signature::make(1, most_inputs, bins * static_cast<int>(sizeof(float)));
}

void row_sink::forecast(int /*noutput_items*/, gr_vector_int &required)
{
    for (size_t port = 0; port < required.size(); port++)
        required[port] = items_required(*detail()->input(static_cast<unsigned>(port)));
}

void row_sink::read_further_inputs(size_t skipped_rows)
{
    d_further.clear();
    for (unsigned port = 1; port < d_rows.size(); port++) {
        const buffer_reader_sptr ring = detail()->input(port);
        const std::optional<gpufft_row> row = d_rows[port].at(nitems_read(port) + skipped_rows);
        if (!row || row->sample_start != d_batch[0].sample_start ||
            row->first_bin_hz != d_batch[0].first_bin_hz)
            throw std::invalid_argument("its inputs must all come from one monitor");
        const auto *levels = static_cast<const float *>(ring->read_pointer());
        d_further.push_back({levels + skipped_rows * (ring->get_sizeof_item() / sizeof(float)),
                             d_rows[port].trace()});
    }
}

bool row_sink::drain()
{
    int count = std::numeric_limits<int>::max(), last = count;
    for (unsigned port = 0; port < d_rows.size(); port++) {
        const buffer_reader_sptr input = detail()->input(port);
        const gr::thread::scoped_lock guard(*input->mutex());
        count = std::min(count, input->items_available());
        if (input->done())
            last = std::min(last, input->items_available());
    }
    const bool ended = count == last;
    if (count <= d_taken)
        return ended;

    for (unsigned port = 0; port < d_rows.size(); port++) {
        std::vector<tag_t> tags;
        get_tags_in_range(tags, port, nitems_read(port) + d_taken, nitems_read(port) + count);
        d_rows[port].take(tags);
    }
    const buffer_reader_sptr ring = detail()->input(0);
    const uint64_t first = nitems_read(0);
    const size_t bins = ring->get_sizeof_item() / sizeof(float);
    const auto *levels = static_cast<const float *>(ring->read_pointer());
    gpufft_trace trace = d_rows[0].trace();
    const auto take_batch_before = [&](size_t end) {
        if (!d_batch.empty()) {
            read_further_inputs(end - d_batch.size());
            take(levels + (end - d_batch.size()) * bins, d_batch, trace);
            const gpufft_row &latest = d_batch.back();
            expect_more(static_cast<double>(latest.sample_step) / latest.sample_rate_hz);
        }
        d_batch.clear();
        trace = d_rows[0].trace();
    };
    for (int i = d_taken; i < count; i++) {
        const std::optional<gpufft_row> row = d_rows[0].at(first + i);
        if (!row || row->after_break || d_rows[0].trace() != trace ||
            d_batch.size() == most_batch_rows)
            take_batch_before(i);
        if (!row)
            continue;
        for (const std::shared_ptr<row_follower> &follower : d_followers)
            follower->follow(*row);
        d_batch.push_back(*row);
    }
    take_batch_before(count);
    for (unsigned port = 1; port < d_rows.size(); port++)
        d_rows[port].at(nitems_read(port) + count - 1);
    consume_each(count - 1);
    d_taken = 1;
    return ended;
}

int row_sink::general_work(int /*noutput_items*/, gr_vector_int &available,
                           gr_vector_const_void_star & /*inputs*/,
                           gr_vector_void_star & /*outputs*/)
{
    bool ended = false;
    const bool sound = guarded([&] {
        ended = drain();
        if (ended) {
            flush();
            d_rows[0].finish();
        } else {
            heed_pause();
        }
    });
    if (!sound && !ends_at_fault) {
        consume_each(*std::min_element(available.begin(), available.end()));
        d_taken = 0;
        return 0;
    }
    if (!sound || !ended)
        return sound ? 0 : WORK_DONE;
    return end_after_followers();
}

bool row_sink::start()
{
    d_rows.resize(static_cast<size_t>(detail()->ninputs()));
    guarded([&] {
        std::unique_lock<std::mutex> guard(neighbours_mutex());
        const buffer_sptr ring = detail()->input(0)->buffer();
        const std::string name = followed_device(shared_from_base<gr::block>(), ring);
        guard.unlock();
        use_device(name.empty() ? "cpu" : name);
        if (name.empty())
            return;
        const auto device =
            create<handle<gpufft_device, gpufft_device_close>>(gpufft_device_open, name.c_str());
        d_ring = create<decltype(d_ring)>(gpufft_ring_open, device.get(),
                                          const_cast<char *>(ring->base()), bytes_of(ring));
    });
    return true;
}

bool row_sink::stop()
{
    /* An interrupted flowgraph leaves rows in the ring. */
    guarded([&] {
        drain();
        flush();
    });
    consume_each(d_taken);
    d_ring.reset();
    let_go();
    return true;
}

} // namespace gr::gpufft
