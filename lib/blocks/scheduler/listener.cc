/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/scheduler/listener.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/block_registry.h>

#include <algorithm>
#include <utility>

namespace gr::gpufft
{

bool listener::is_catching_up()
{
    /* A port with no handler may never be read, and must not hang the flowgraph. */
    constexpr std::chrono::seconds patience{10};
    const auto now = std::chrono::steady_clock::now();
    if (const size_t count = unread(); std::exchange(d_unread, count) != count)
        d_changed_at = now;
    return d_unread > 0 && now - d_changed_at < patience && block->detail() &&
           !block->detail()->done() && !block->finished();
}

std::vector<listener> listeners_of(basic_block &sender)
{
    std::vector<listener> found;
    const pmt::pmt_t ports = sender.message_ports_out();
    for (size_t i = 0; i < pmt::length(ports); i++)
        for (pmt::pmt_t rest = sender.message_subscribers(pmt::vector_ref(ports, i));
             pmt::is_pair(rest); rest = pmt::cdr(rest))
            if (const block_sptr reader =
                    cast_to_block_sptr(global_block_registry.block_lookup(pmt::caar(rest))))
                found.emplace_back(reader, pmt::cdar(rest));
    return found;
}

bool any_catching_up(std::vector<listener> &listeners)
{
    return std::any_of(listeners.begin(), listeners.end(),
                       [](listener &each) { return each.is_catching_up(); });
}

} // namespace gr::gpufft
