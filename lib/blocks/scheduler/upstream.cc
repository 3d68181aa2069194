/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/scheduler/upstream.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/buffer_reader.h>

namespace gr::gpufft
{

int source_port(const gr::block &reader)
{
    int port = 0;
    for (block_detail_sptr step = reader.detail(); step->ninputs() > 0;) {
        const buffer_sptr ring =
            step->input(step->ninputs() == step->noutputs() ? port : 0)->buffer();
        step = ring->link()->detail();
        port = 0;
        while (port + 1 < step->noutputs() && step->output(port) != ring)
            port++;
    }
    return port;
}

} // namespace gr::gpufft
