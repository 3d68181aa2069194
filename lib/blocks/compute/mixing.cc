/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/mixing.h>

#include "blocks/compute/elementwise_block.h"
#include "blocks/values.h"

#include <gpufft/synthesizer.h>

#include <cmath>
#include <map>

namespace gr::gpufft
{
namespace
{

class rotator_impl final : public rotator_cc, public device_base
{
public:
    rotator_impl(const char *name, double radians, bool tags_updates, const device_options &options)
        : gr::block(name, any_item(), any_item()), device_base(options, 1),
          d_step(step_of(radians)), d_tags_updates(tags_updates)
    {
        const gpufft_synthesizer_config config{};
        d_synthesizer =
            create<decltype(d_synthesizer)>(gpufft_synthesizer_create, c_device(), &config);
        set_item_bytes(sizeof(gr_complex), sizeof(gr_complex));
        message_port_register_in(pmt::intern("cmd"));
        set_msg_handler(pmt::intern("cmd"), [this](const pmt::pmt_t &message) { obey(message); });
    }

    void set_phase_inc(double radians) override
    {
        try_to_set("phase_inc", [&] { d_step = step_of(radians); });
    }

private:
    static uint64_t step_of(double radians)
    {
        return gpufft_synthesizer_turns(finite_number(radians, "phase_inc"), 2 * M_PI);
    }

    /* The scheduler calls this on the thread that calls process(). */
    void obey(const pmt::pmt_t &message)
    {
        try_to_set("phase_inc", [&] {
            const dictionary command = dictionary::of_command(message);
            d_updates.emplace(command["offset"] ? command.count("offset") : output_offset(),
                              finite_number(command.number("inc"), "inc"));
        });
    }

    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        count = std::min(count, room);
        const uint64_t first = output_offset();
        size_t done = 0;
        const auto rotate_until = [&](size_t end) {
            const uint64_t step = d_step;
            check(gpufft_synthesizer_mix(d_synthesizer.get(), d_phase, step,
                                         static_cast<const gr_complex *>(inputs[0]) + done,
                                         static_cast<gr_complex *>(outputs[0]) + done, end - done));
            d_phase += (end - std::exchange(done, end)) * step;
        };
        /* As in stock, an update that comes too late is dropped. */
        d_updates.erase(d_updates.begin(), d_updates.lower_bound(first));
        for (auto update = d_updates.begin();
             update != d_updates.end() && update->first < first + count;
             update = d_updates.erase(update)) {
            const auto [offset, radians] = *update;
            rotate_until(offset - first);
            d_step = step_of(radians);
            if (d_tags_updates)
                add_item_tag(0, offset, pmt::intern("rot_phase_inc"),
                             pmt::from_float(static_cast<float>(radians)));
        }
        rotate_until(count);
        return {count, count};
    }

    std::atomic<uint64_t> d_step;
    uint64_t d_phase = 0;
    const bool d_tags_updates;
    std::multimap<uint64_t, double> d_updates; /**< By their items, and then as they came. */
    handle<gpufft_synthesizer, gpufft_synthesizer_destroy> d_synthesizer;
};

struct quadrature_demod_impl final : quadrature_demod_cf, scaling_block {
    quadrature_demod_impl(const char *name, float gain, const device_options &options)
        : gr::block(name, any_item(), any_item()),
          scaling_block(describe(GPUFFT_OPERATION_ANGLE_STEP, 1, {gain}), options)
    {
    }

    float gain() const override { return d_factor; }
    void set_gain(float gain) override { set_factor("gain", gain); }
};

} // namespace
} // namespace gr::gpufft

#include "twins/mixing.inc"
