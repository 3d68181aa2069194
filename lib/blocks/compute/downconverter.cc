/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/downconverter.h>

#include "blocks/compute/arguments.h"
#include "blocks/compute/decimated_tags.h"
#include "blocks/scheduler/device_base.h"
#include "blocks/values.h"
#include "internal/downconverter.h"

#include <algorithm>

namespace gr::gpufft
{
namespace
{

struct tuning {
    std::vector<double> frequencies_hz;
    double center_hz = 0;

    std::vector<double> offsets_hz() const
    {
        std::vector<double> offsets = frequencies_hz;
        for (double &hz : offsets)
            hz -= center_hz;
        return offsets;
    }
};

class downconverter_impl final : public downconverter, public device_base
{
public:
    downconverter_impl(double sample_rate, const std::vector<double> &frequencies, int decimation,
                       const std::vector<float> &taps, const downconverter_options &options)
        : gr::block("gpufft_downconverter", any_item(), any_item(ports_for(frequencies, options))),
          device_base(options, options.nthreads), d_rate_hz(sample_rate),
          d_decimation(at_least(1, decimation, "decimation")),
          d_ports(ports_for(frequencies, options)), d_asked{frequencies, options.center_freq},
          d_tuned(d_asked)
    {
        const std::vector<double> offsets_hz = d_tuned.offsets_hz();
        gpufft_downconverter_config config{};
        config.sample_rate_hz = sample_rate;
        config.frequencies_hz = offsets_hz.data();
        config.channels = offsets_hz.size();
        config.decimation = d_decimation;
        config.taps = taps.data();
        config.tap_count = taps.size();
        config.format = to_format(options.format);
        config.split = d_ports > 1;
        config.threads = d_threads;
        config.mute_outside_band = true;
        d_receivers =
            create<decltype(d_receivers)>(gpufft_downconverter_create, c_device(), &config);
        for (size_t channel = 0; channel < config.channels; channel++)
            if (mutes(d_tuned, channel))
                throw std::invalid_argument(
                    "each of frequencies must be within half the sample_rate of center_freq (" +
                    std::to_string(options.center_freq) + "), and " +
                    std::to_string(frequencies[channel]) + " is not");
        d_tags.above.tell_center(options.center_freq);
        d_hop = info().hop;
        set_item_bytes(gpufft_format_bytes(config.format),
                       config.channels / d_ports * sizeof(gr_complex), d_ports);
        set_tag_propagation_policy(TPP_CUSTOM);
        message_port_register_in(pmt::intern("cmd"));
        set_msg_handler(pmt::intern("cmd"), [this](const pmt::pmt_t &message) {
            ask([&](tuning &next) { obey(next, dictionary::of_command(message)); });
        });
        warn_of_bluestein(*d_logger, "decimation", d_decimation);
    }

    std::vector<double> frequencies() const override { return asked().frequencies_hz; }
    double center_freq() const override { return asked().center_hz; }
    double output_rate() const override { return d_rate_hz / static_cast<double>(d_decimation); }

    std::vector<float> taps() const override
    {
        const gpufft_downconverter_info state = info();
        return {state.taps, state.taps + state.tap_count};
    }

    void set_frequency(int channel, double hz) override
    {
        ask([&](tuning &next) { frequency_of(next, channel) = hz; });
    }

    void set_frequencies(const std::vector<double> &hz, std::optional<double> center_hz) override
    {
        ask([&](tuning &next) { next = {hz, center_hz.value_or(next.center_hz)}; });
    }

    void set_center_freq(double hz) override
    {
        ask([&](tuning &next) { next.center_hz = hz; });
    }

private:
    static int ports_for(const std::vector<double> &frequencies,
                         const downconverter_options &options)
    {
        return options.split ? static_cast<int>(std::clamp<size_t>(
                                   frequencies.size(), 1, GPUFFT_MAX_DOWNCONVERTER_CHANNELS))
                             : 1;
    }

    static double &frequency_of(tuning &channels, double channel)
    {
        const size_t count = channels.frequencies_hz.size();
        if (!(channel >= 0 && channel < static_cast<double>(count)))
            throw std::invalid_argument("channel must be from 0 to " + std::to_string(count - 1));
        return channels.frequencies_hz[static_cast<size_t>(channel)];
    }

    gpufft_downconverter_info info() const
    {
        return gpufft_downconverter_read_info(d_receivers.get());
    }

    tuning asked() const
    {
        const std::lock_guard<std::mutex> guard(d_mutex);
        return d_asked;
    }

    bool mutes(const tuning &of, size_t channel) const
    {
        return gpufft_downconverter_mutes(d_receivers.get(),
                                          of.frequencies_hz[channel] - of.center_hz);
    }

    /** The next call applies it, and so knows which output to tag. */
    void ask(const std::function<void(tuning &)> &change)
    {
        const std::lock_guard<std::mutex> guard(d_mutex);
        try_to_set("frequencies", [&] {
            tuning next = d_asked;
            change(next);
            const size_t count = next.frequencies_hz.size();
            check(gpufft_downconverter_check(d_receivers.get(), next.offsets_hz().data(), count));
            for (size_t channel = 0; channel < count; channel++)
                if (mutes(next, channel) && !mutes(d_asked, channel))
                    d_logger->warn("channel {:d}, at {:.12g} Hz, is silent until it is in the band "
                                   "again, which is {:.12g} Hz wide around {:.12g} Hz",
                                   channel, next.frequencies_hz[channel], d_rate_hz,
                                   next.center_hz);
            if (next.center_hz != d_asked.center_hz)
                d_tags.above.tell_center(next.center_hz);
            d_asked = std::move(next);
            d_retuning = true;
        });
    }

    static void obey(tuning &next, const dictionary &given)
    {
        if (given.has({"freq", "freqs", "center_freq"}) == 0)
            throw std::invalid_argument("it has none of freq, freqs and center_freq");
        if (given["center_freq"])
            next.center_hz = to_number(given["center_freq"]);
        if (given["freqs"])
            next.frequencies_hz = to_numbers(given["freqs"]);
        if (!given["freq"])
            return;
        if (!given["channel"] && next.frequencies_hz.size() != 1)
            throw std::invalid_argument("freq needs a channel, since there are several");
        frequency_of(next, given["channel"] ? to_number(given["channel"]) : 0) =
            to_number(given["freq"]);
    }

    cadence current_cadence() const override
    {
        cadence stream{d_decimation, d_hop, d_decimation, true};
        stream.deal_to(d_ports);
        /* A call must hold several chunks, which outputs that outweigh the input make long. */
        if (d_tuned.frequencies_hz.size() * sizeof(gr_complex) >=
            d_decimation * input_signature()->sizeof_stream_item(0) / 2)
            stream.gpu_ring_bytes = 4 * cadence().gpu_ring_bytes;
        return stream;
    }

    /* unlock() drops samples and restarts the counts, so the stream begins again there too. */
    void begin_stream(bool fresh) override
    {
        d_tags.begin(*this);
        apply_retune();
        check(gpufft_downconverter_reset(d_receivers.get()));
        heed_radio(UINT64_MAX);
        d_stale.assign(d_ports, true);
        if (fresh) {
            d_radio_center_hz = d_radio_rate_hz = std::nullopt;
            d_tags.assume_rate(d_rate_hz);
        }
    }

    void apply_retune()
    {
        if (!d_retuning.exchange(false))
            return;
        const tuning next = asked();
        check(gpufft_downconverter_set_frequencies(d_receivers.get(), next.offsets_hz().data()));
        for (size_t channel = 0; channel < next.frequencies_hz.size(); channel++)
            if (next.frequencies_hz[channel] != d_tuned.frequencies_hz[channel] ||
                next.center_hz != d_tuned.center_hz)
                d_stale[channel % d_ports] = true;
        d_tuned = next;
    }

    /** Takes rx_freq and rx_rate out, to be told anew for each channel when their output is made.
     */
    void restate(std::vector<tag_t> &tags)
    {
        d_tags.above.correct_centers(tags);
        d_tags.restate(tags);
        const auto taken = std::stable_partition(tags.begin(), tags.end(), [&](const tag_t &tag) {
            return (tag.key != d_freq_key && tag.key != d_rate_key) || !is_quantity(tag.value);
        });
        d_radio_tags.insert(d_radio_tags.end(), taken, tags.end());
        tags.erase(taken, tags.end());
    }

    /** What the radio says of itself is truer than what the block was told. */
    void heed_radio(uint64_t offset)
    {
        for (; !d_radio_tags.empty() && d_radio_tags[0].offset <= offset;
             d_radio_tags.pop_front()) {
            const tag_t &tag = d_radio_tags[0];
            (tag.key == d_freq_key ? d_radio_center_hz : d_radio_rate_hz) = to_number(tag.value);
            d_stale.assign(d_ports, true);
        }
    }

    void describe(uint64_t offset)
    {
        const double rate_hz = d_radio_rate_hz.value_or(output_rate());
        std::vector<double> centers_hz = d_tuned.offsets_hz();
        for (double &hz : centers_hz)
            hz = d_radio_center_hz.value_or(d_tuned.center_hz) + hz * (rate_hz / output_rate());
        for (int port = 0; port < d_ports; port++) {
            if (!d_stale[port])
                continue;
            add_item_tag(port, offset, d_rate_key, pmt::from_double(rate_hz));
            if (centers_hz.size() == static_cast<size_t>(d_ports))
                add_item_tag(port, offset, d_freq_key, pmt::from_double(centers_hz[port]));
            else
                add_item_tag(port, offset, pmt::intern("channel_freqs"),
                             pmt::init_f64vector(centers_hz.size(), centers_hz));
        }
        d_stale.assign(d_ports, false);
    }

    void tag_outputs(size_t count)
    {
        const uint64_t end = output_offset() + count;
        for (uint64_t at = output_offset(); at < end;
             at = d_radio_tags.empty() ? end : d_radio_tags[0].offset) {
            heed_radio(at);
            if (std::count(d_stale.begin(), d_stale.end(), true) > 0)
                describe(at);
        }
    }

    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        apply_retune();
        gpufft_progress done{};
        check(gpufft_downconverter_process(d_receivers.get(), inputs[0], count, outputs.data(),
                                           room, &done));
        forward_tags(done.consumed, [this](std::vector<tag_t> &tags) { restate(tags); });
        tag_outputs(done.produced);
        return done;
    }

    bool holds_output() const override { return info().held_outputs > 0; }

    size_t flush(gr_vector_void_star &outputs, size_t room) override
    {
        size_t produced = 0;
        check(gpufft_downconverter_flush(d_receivers.get(), outputs.data(), room, &produced));
        tag_outputs(produced);
        return produced;
    }

    const double d_rate_hz;
    const size_t d_decimation;
    const int d_ports;
    const pmt::pmt_t d_freq_key = pmt::intern("rx_freq"), d_rate_key = pmt::intern("rx_rate");
    size_t d_hop = 0;
    handle<gpufft_downconverter, gpufft_downconverter_destroy> d_receivers;

    mutable std::mutex d_mutex; /**< Guards d_asked. */
    tuning d_asked, d_tuned;
    std::atomic<bool> d_retuning = false;

    decimated_tags d_tags{d_decimation, true};
    std::deque<tag_t> d_radio_tags; /**< On outputs that are still to be made. */
    std::optional<double> d_radio_center_hz, d_radio_rate_hz; /**< The rate is the output's. */
    std::vector<bool> d_stale = std::vector<bool>(d_ports);   /**< Ports to be described again. */
};

} // namespace

downconverter::sptr downconverter::make(double sample_rate, const std::vector<double> &frequencies,
                                        int decimation, const std::vector<float> &taps,
                                        const downconverter_options &options)
{
    return gnuradio::make_block_sptr<downconverter_impl>(sample_rate, frequencies, decimation, taps,
                                                         options);
}

} // namespace gr::gpufft
