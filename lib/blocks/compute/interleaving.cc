/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/interleaving.h>

#include "blocks/compute/copying_block.h"

#include <gpufft/interleaver.h>

namespace gr::gpufft
{
namespace
{

/** How the several streams on one side of a block lie in the one stream on its other side. */
struct weave {
    enum { joined, dealt } streams_are;
    enum { in_turns, as_vectors } lying;
    std::optional<size_t> streams; /**< Or as many as are connected. */
    size_t turn_items = 1;
};

template <class Face>
class weaving_block : public Face, public copying_block
{
public:
    weaving_block(const char *name, size_t item_bytes, const weave &pattern,
                  const device_options &options)
        : gr::block(name, any_item(), any_item()), copying_block(item_bytes, options),
          d_weave(pattern),
          d_turn_bytes(checked_bytes(item_bytes, pattern.turn_items, "blocksize")),
          d_streams(pattern.streams.value_or(1))
    {
        const size_t vector_bytes = checked_bytes(item_bytes, d_streams, "nstreams");
        if (!deals() && d_streams > GPUFFT_MAX_INPUTS)
            throw std::invalid_argument("nstreams must be at most " +
                                        std::to_string(GPUFFT_MAX_INPUTS));
        const int least = static_cast<int>(d_streams);
        const int most = deals() ? io_signature::IO_INFINITE : GPUFFT_MAX_INPUTS;
        const ports several{least, pattern.streams ? least : most, {item_bytes}};
        const ports one{1, 1, {pattern.lying == weave::as_vectors ? vector_bytes : item_bytes}};
        set_ports(deals() ? one : several, deals() ? several : one);
    }

    bool check_topology(int ninputs, int noutputs) override
    {
        d_streams = deals() ? noutputs : ninputs;
        checked_bytes(d_turn_bytes, d_streams, "blocksize times the streams");
        return copying_block::check_topology(ninputs, noutputs);
    }

protected:
    unsigned streams() const { return static_cast<unsigned>(d_streams); }

private:
    bool deals() const { return d_weave.streams_are == weave::dealt; }

    /** A frame is one turn of each stream. */
    cadence current_cadence() const final
    {
        const size_t several = d_weave.turn_items,
                     one = d_weave.lying == weave::as_vectors ? 1 : several * d_streams;
        cadence stream;
        stream.items_per_output = stream.frame_items = stream.multiple = deals() ? one : several;
        stream.outputs_per_item = deals() ? several : one;
        stream.drops_remainder = true;
        stream.does = cadence::role::copies;
        if (deals())
            stream.deal_to(d_streams);
        return stream;
    }

    void work_on(gpufft_device *device) final
    {
        const gpufft_interleaver_config config{d_turn_bytes, d_streams, deals()};
        d_interleaver = create<decltype(d_interleaver)>(gpufft_interleaver_create, device, &config);
    }

    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) final
    {
        const size_t taken = plan.stream.multiple, given = plan.stream.outputs_per_item;
        const size_t frames = std::min(count / taken, room / given);
        check(
            gpufft_interleaver_process(d_interleaver.get(), inputs.data(), outputs.data(), frames));
        return {frames * taken, frames * given};
    }

    const weave d_weave;
    const size_t d_turn_bytes;
    size_t d_streams;
    handle<gpufft_interleaver, gpufft_interleaver_destroy> d_interleaver;
};

struct stream_to_streams_impl final : weaving_block<stream_to_streams> {
    stream_to_streams_impl(const char *name, size_t item_bytes, size_t count,
                           const device_options &options)
        : gr::block(name, any_item(), any_item()),
          weaving_block(name, item_bytes, {weave::dealt, weave::in_turns, count}, options)
    {
    }

    unsigned decimation() const override { return streams(); }
};

struct streams_to_stream_impl final : weaving_block<streams_to_stream> {
    streams_to_stream_impl(const char *name, size_t item_bytes, size_t count,
                           const device_options &options)
        : gr::block(name, any_item(), any_item()),
          weaving_block(name, item_bytes, {weave::joined, weave::in_turns, count}, options)
    {
    }

    unsigned interpolation() const override { return streams(); }
};

} // namespace
} // namespace gr::gpufft

#include "twins/interleaving.inc"
