/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/scheduler/event_base.h"

#include "blocks/scheduler/ring_size.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/block_registry.h>

#include <algorithm>
#include <numeric>
#include <thread>

namespace gr::gpufft
{
namespace
{

/* GNU Radio drops messages past 100 from the queue of a block that has no handler. */
constexpr size_t most_unread = 64, most_unread_bytes = 256 * mebibyte;

constexpr const char *came_after_the_end = "its event came after the extractor had stopped";
constexpr const char *has_failed = "the extractor has failed";

void pause()
{
    std::this_thread::sleep_for(std::chrono::microseconds(250));
}

} // namespace

event_base::event_base(const device_options &options, int nthreads, const char *input_port,
                       const char *output_port)
    : device_base(options, nthreads), d_input_port(pmt::intern(input_port))
{
    message_port_register_in(d_input_port);
    set_msg_handler(d_input_port, [this](const pmt::pmt_t &event) { receive(event); });
    message_port_register_out(pmt::intern(output_port));
}

/* The monitor beside it chooses the ring's size. */
cadence event_base::current_cadence() const
{
    cadence stream;
    stream.gpu_ring_bytes = 8 * mebibyte;
    stream.returns_early = false;
    return stream;
}

void event_base::begin_stream(bool /*fresh*/)
{
    const block_sptr self = shared_from_base<gr::block>();
    caught_up = d_numbered = d_ended = false;
    d_held = d_stale = 0;
    d_rows.clear();
    d_listeners = listeners_of(*this);
    d_senders.find({self, d_input_port}, {self, static_cast<row_follower *>(this)});
    if (!d_stopped)
        return;
    while (delete_head_nowait(d_input_port))
        lose(came_after_the_end);
    d_stale = d_senders.unread_by_relays();
    d_stopped = false;
}

void event_base::settle_numbers()
{
    if (std::exchange(d_numbered, true))
        return;
    const std::optional<uint64_t> first = d_senders.first_sample();
    /* Where the numbers run on, an old event shows by its own. */
    if (first != 0U)
        d_stale = first ? 0 : SIZE_MAX;
    number_from(first.value_or(0));
}

void event_base::post(pmt::pmt_t port, pmt::pmt_t message)
{
    if (pmt::eq(port, d_input_port) && d_stopped)
        return lose(came_after_the_end);
    if (pmt::eq(port, pmt::intern("system")))
        return d_senders.note_end();
    gr::block::post(port, message);
}

void event_base::receive(const pmt::pmt_t &event)
{
    const bool taken = guarded([&] {
        settle_numbers();
        if (d_stale == 0)
            return take_event(event);
        d_stale--;
        lose("since the flowgraph restarted, its sample numbers are in doubt");
    });
    if (!taken)
        lose(has_failed);
    d_has_news = true;
}

void event_base::follow(const gpufft_row &row)
{
    std::unique_lock<std::mutex> guard(d_rows_mutex);
    if (!row.after_break && !d_rows.empty() && !d_rows.back().after_break)
        d_rows.pop_back();
    d_rows.push_back(row);
    guard.unlock();
    if (d_awaits_rows && !d_has_news.exchange(true))
        global_block_registry.notify_blk(symbol_name());
}

bool event_base::is_full(const listener &reader) const
{
    const auto unread = static_cast<ptrdiff_t>(std::min(reader.unread(), d_published_bytes.size()));
    return reader.unread() >= most_unread ||
           std::accumulate(d_published_bytes.begin(), d_published_bytes.begin() + unread,
                           size_t{0}) >= most_unread_bytes;
}

bool event_base::publish(const pmt::pmt_t &message, size_t bytes)
{
    bool whole = true;
    for (listener &reader : d_listeners)
        if (is_full(reader) && !d_stopped)
            whole = false;
        else
            reader.block->post(reader.port, message);
    d_published_bytes.push_front(bytes);
    d_published_bytes.resize(most_unread);
    return whole;
}

/** Gives every answer that can be given. False if it `waits` for a listener to make room first. */
bool event_base::answer(bool ended, bool waits)
{
    settle_numbers();
    while (const pmt::pmt_t event = delete_head_nowait(d_input_port))
        receive(event);
    d_has_news = false;
    d_awaits_rows = has_events();
    std::unique_lock<std::mutex> guard(d_rows_mutex);
    const std::vector<gpufft_row> rows = std::exchange(d_rows, {});
    guard.unlock();
    for (const gpufft_row &row : rows)
        take_row(row);
    if (ended && !std::exchange(d_ended, true))
        end_stream();
    const auto holds_up = [this](listener &reader) {
        return reader.is_catching_up() && is_full(reader);
    };
    do {
        if (waits && std::any_of(d_listeners.begin(), d_listeners.end(), holds_up))
            return false;
    } while (answer_next());
    return true;
}

/* A ring that another of its readers has ended may still get the writer's last call. */
size_t event_base::unstored() const
{
    return d_ended ? 0 : available_at(*detail()->input(0)) - d_held;
}

void event_base::forecast(int /*noutput_items*/, gr_vector_int &required)
{
    required[0] = d_has_news || has_ended(*detail()->input(0)) ? 1 : static_cast<int>(d_held) + 1;
}

gpufft_progress event_base::process(const gr_vector_const_void_star &inputs, size_t count,
                                    gr_vector_void_star & /*outputs*/, size_t /*room*/)
{
    const size_t item_bytes = input_signature()->sizeof_stream_item(0);
    store(static_cast<const char *>(inputs[0]) + d_held * item_bytes, input_offset() + d_held,
          count - d_held);
    d_held = 1;
    return {count - 1, 0};
}

int event_base::store_more(size_t count)
{
    gr_vector_int available{static_cast<int>(d_held + std::min(count, d_stride))};
    gr_vector_const_void_star inputs{detail()->input(0)->read_pointer()};
    gr_vector_void_star outputs;
    d_has_news = true;
    return device_base::general_work(1, available, inputs, outputs);
}

int event_base::general_work(int /*noutput_items*/, gr_vector_int & /*available*/,
                             gr_vector_const_void_star & /*inputs*/,
                             gr_vector_void_star & /*outputs*/)
{
    /* These are read first, so that every event that they vouch for is answered below. */
    const bool input_ended = has_ended(*detail()->input(0));
    const size_t waiting = unstored();
    const bool ended = input_ended && waiting == 0 && d_senders.have_flushed();
    const bool senders_ended = ended && d_senders.have_ended();
    const bool relayed = ended && !d_senders.relays_catch_up();
    const uint64_t stored = nitems_read(0) + d_held, limit = d_senders.judged_items() + d_stride;

    bool answered = false;
    if (!guarded([&] { answered = answer(ended, true); }))
        return WORK_DONE;
    if (answered && waiting > 0 && stored < limit)
        return store_more(std::min<uint64_t>(waiting, limit - stored));
    if (answered && relayed && !any_catching_up(d_listeners)) {
        caught_up = true;
        if (senders_ended)
            return WORK_DONE;
    }
    if (!answered)
        d_has_news = true;
    if (!answered || waiting > 0 || input_ended)
        pause();
    return 0;
}

/* An interrupted detector ends its open events as it stops. Their samples may be in the ring. */
void event_base::answer_the_rest()
{
    while (!d_senders.have_flushed())
        pause();
    d_stopped = true;
    while (answer(false, false) && has_events() && unstored() > 0 && error().empty())
        store_more(unstored());
    answer(true, false);
}

bool event_base::stop()
{
    caught_up = true;
    guarded([this] { answer_the_rest(); });
    d_stopped = true;
    lose_all(has_failed);
    while (delete_head_nowait(d_input_port))
        lose(error().empty() ? came_after_the_end : has_failed);
    d_awaits_rows = false;
    d_senders.forget();
    d_listeners.clear();
    return device_base::stop();
}

} // namespace gr::gpufft
