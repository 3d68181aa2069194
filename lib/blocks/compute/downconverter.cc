/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/downconverter.h>

#include "blocks/compute/arguments.h"
#include "blocks/compute/decimated_tags.h"
#include "blocks/row_tags.h"
#include "blocks/scheduler/device_base.h"

#include <gpufft/downconverter.h>

#include <algorithm>
#include <cmath>
#include <map>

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

/** What the input's tags have said of the radio, which is truer than what the block was told. */
struct radio {
    std::optional<double> center_hz, output_rate_hz;

    void update(const radio &said)
    {
        center_hz = said.center_hz ? said.center_hz : center_hz;
        output_rate_hz = said.output_rate_hz ? said.output_rate_hz : output_rate_hz;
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
        for (const double hz : frequencies)
            if (sample_rate > 0 && !is_in_band(hz, options.center_freq))
                throw std::invalid_argument(
                    "each of frequencies must be within half the sample_rate of center_freq (" +
                    std::to_string(options.center_freq) + "), and " + std::to_string(hz) +
                    " is not");
        d_tags.above.tell_center(options.center_freq);
        d_receivers =
            create<decltype(d_receivers)>(gpufft_downconverter_create, c_device(), &config);
        d_hop = info().hop;
        set_item_bytes(gpufft_format_bytes(config.format),
                       config.channels / d_ports * sizeof(gr_complex), d_ports);
        set_tag_propagation_policy(TPP_CUSTOM);
        message_port_register_in(pmt::intern("cmd"));
        set_msg_handler(pmt::intern("cmd"), [this](const pmt::pmt_t &message) { obey(message); });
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

    bool is_in_band(double hz, double center_hz) const
    {
        return std::abs(hz - center_hz) <= d_rate_hz / 2;
    }

    void warn_of_muting(const tuning &next) const
    {
        for (size_t channel = 0; channel < next.frequencies_hz.size(); channel++)
            if (is_in_band(d_asked.frequencies_hz[channel], d_asked.center_hz) &&
                !is_in_band(next.frequencies_hz[channel], next.center_hz))
                d_logger->warn("channel {:d}, at {:.12g} Hz, is silent until it is in the band "
                               "again, which is {:.12g} Hz wide around {:.12g} Hz",
                               channel, next.frequencies_hz[channel], d_rate_hz, next.center_hz);
    }

    /** The next call applies it, and so knows which output to tag. */
    void ask(const std::function<void(tuning &)> &change)
    {
        const std::lock_guard<std::mutex> guard(d_mutex);
        try_to_set("frequencies", [&] {
            tuning next = d_asked;
            change(next);
            if (next.frequencies_hz.size() != d_asked.frequencies_hz.size())
                throw std::invalid_argument("they must number " +
                                            std::to_string(d_asked.frequencies_hz.size()) +
                                            ", not " + std::to_string(next.frequencies_hz.size()));
            for (const double hz : next.offsets_hz())
                if (!(std::abs(hz) <= 1e15))
                    throw std::invalid_argument("each must be within 1e15 of center_freq");
            warn_of_muting(next);
            if (next.center_hz != d_asked.center_hz)
                d_tags.above.tell_center(next.center_hz);
            d_asked = std::move(next);
            d_retuning = true;
        });
    }

    static void read_command(tuning &next, const pmt::pmt_t &dictionary)
    {
        const auto entry = [&](const char *key) {
            return pmt::dict_ref(dictionary, pmt::intern(key), pmt::PMT_NIL);
        };
        const pmt::pmt_t all = entry("freqs"), one = entry("freq"), center = entry("center_freq");
        if (pmt::is_null(all) && pmt::is_null(one) && pmt::is_null(center))
            throw std::invalid_argument("it has none of freq, freqs and center_freq");
        if (!pmt::is_null(center))
            next.center_hz = to_number(center);
        if (!pmt::is_null(all))
            next.frequencies_hz = to_numbers(all);
        if (pmt::is_null(one))
            return;
        if (pmt::is_null(entry("channel")) && next.frequencies_hz.size() != 1)
            throw std::invalid_argument("freq needs a channel, since there are several");
        frequency_of(next, pmt::is_null(entry("channel")) ? 0 : to_number(entry("channel"))) =
            to_number(one);
    }

    void obey(const pmt::pmt_t &message)
    {
        const bool single = pmt::is_pair(message) && pmt::is_symbol(pmt::car(message));
        ask([&](tuning &next) {
            read_command(
                next, single ? pmt::dict_add(pmt::make_dict(), pmt::car(message), pmt::cdr(message))
                             : message);
        });
    }

    cadence current_cadence() const override
    {
        cadence stream{d_decimation, d_hop, d_decimation, true};
        stream.writes_mirror = stream.returns_early = d_ports == 1;
        stream.writes_by_host = d_ports > 1;
        return stream;
    }

    /* unlock() drops samples and restarts the counts, so the stream begins again there too. */
    void begin_stream(bool fresh) override
    {
        d_tags.begin(*this);
        apply_retune();
        check(gpufft_downconverter_reset(d_receivers.get()));
        for (const auto &change : d_radio_changes)
            d_radio.update(change.second);
        d_radio_changes = {{0, {}}};
        if (fresh) {
            d_radio = {};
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
        const auto taken = [this](const tag_t &tag) {
            const bool center = pmt::eq(tag.key, d_freq_key);
            if ((!center && !pmt::eq(tag.key, d_rate_key)) || !is_quantity(tag.value))
                return false;
            radio &said = d_radio_changes[tag.offset];
            (center ? said.center_hz : said.output_rate_hz) = to_number(tag.value);
            return true;
        };
        tags.erase(std::remove_if(tags.begin(), tags.end(), taken), tags.end());
    }

    void describe(uint64_t offset)
    {
        const double rate_hz = d_radio.output_rate_hz.value_or(output_rate());
        std::vector<double> centers_hz = d_tuned.offsets_hz();
        for (double &hz : centers_hz)
            hz = d_radio.center_hz.value_or(d_tuned.center_hz) + hz * (rate_hz / output_rate());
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
        const uint64_t first = output_offset();
        if (count > 0 && std::count(d_stale.begin(), d_stale.end(), true) > 0 &&
            d_radio_changes.count(first) == 0)
            describe(first);
        for (auto next = d_radio_changes.begin();
             next != d_radio_changes.end() && next->first < first + count;
             next = d_radio_changes.erase(next)) {
            d_radio.update(next->second);
            d_stale.assign(d_ports, true);
            describe(next->first);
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
    radio d_radio;
    std::map<uint64_t, radio> d_radio_changes; /**< By the output that each falls on. */
    std::vector<bool> d_stale = std::vector<bool>(d_ports); /**< Ports to be described again. */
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
