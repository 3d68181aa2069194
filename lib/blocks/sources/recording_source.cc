/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/recording_source.h>

#include "blocks/scheduler/ring_size.h"
#include "blocks/scheduler/source_base.h"

#include <gpufft/monitor.h>

#include <algorithm>
#include <chrono>
#include <thread>

namespace gr::gpufft
{
namespace
{

using clock = std::chrono::steady_clock;
using seconds = std::chrono::duration<double>;

constexpr seconds longest_sleep{0.05};

/* As open_recording() sizes it. */
constexpr size_t pipe_bytes = mebibyte;

/* For samples that wait to be unpacked. */
constexpr size_t gpu_stage_bytes = 64 * mebibyte, cpu_stage_bytes = 2 * mebibyte;

void check_description(const recording &input)
{
    if (input.captures.empty() || input.captures[0].sample_start != 0 ||
        !std::is_sorted(input.captures.begin(), input.captures.end(),
                        [](auto &a, auto &b) { return a.sample_start < b.sample_start; }))
        throw std::invalid_argument("captures must be in order, with the first at sample 0");
    for (const recording_capture &each : input.captures) {
        const gpufft_retune values{each.center_freq ? &*each.center_freq : nullptr,
                                   &input.sample_rate, each.time ? &*each.time : nullptr};
        check(gpufft_retune_check(&values));
    }
}

class recording_source_impl final : public recording_source, public source_base
{
public:
    recording_source_impl(const recording &input, const recording_source_options &options)
        : gr::block("gpufft_recording_source", io_signature::make(0, 0, 0), any_item()),
          source_base(options, options.nthreads), d_captures(input.captures),
          d_rate_hz(input.sample_rate), d_stored_bytes(gpufft_encoding_bytes(&input.encoding)),
          d_most_stage_bytes(options.ring_bytes ? options.ring_bytes : SIZE_MAX),
          d_is_pipe(input.extents.empty()), d_paces(options.pace),
          d_step(std::max({options.max_wait_s, 0.001, 1 / input.sample_rate}))
    {
        check_description(input);
        const gpufft_unpacker_config unpacking{input.encoding};
        if (choose_format(input, options.output_format))
            d_unpacker =
                create<decltype(d_unpacker)>(gpufft_unpacker_create, c_device(), &unpacking);
        const gpufft_reader_config reading{
            input.descriptor,     input.name.c_str(), d_stored_bytes,   input.extents.data(),
            input.extents.size(), options.repeat,     d_reading_threads};
        d_reader = create<decltype(d_reader)>(gpufft_reader_create, &reading);
        for (const gpufft_extent &each : input.extents)
            d_period += options.repeat ? each.size_bytes : 0;
        d_period /= d_stored_bytes;
        if (options.repeat && d_period == 0)
            throw std::invalid_argument("repeat needs a file, and " + input.name + " is a pipe");
        set_ports({}, {1, 1, {d_unpacker ? gpufft_format_bytes(d_format) : d_stored_bytes}});
    }

    std::string format() const override { return gpufft_format_name(d_format); }
    double sample_rate() const override { return d_rate_hz; }

private:
    /** True if the samples must be unpacked. */
    bool choose_format(const recording &input, const std::string &wanted)
    {
        const bool as_stored = gpufft_encoding_is_format(&input.encoding, &d_format);
        if (wanted == "stored")
            return false;
        if (wanted.empty() || wanted == format())
            return !as_stored;
        const std::string own = format();
        d_format = input.encoding.is_complex ? GPUFFT_FORMAT_CF32 : GPUFFT_FORMAT_F32;
        if (wanted != format())
            throw std::invalid_argument("output_format must be " + format() +
                                        (own == format() ? "" : " or " + own) + " for " +
                                        input.name + ", not " + wanted);
        return true;
    }

    cadence current_cadence() const override
    {
        return d_unpacker ? cadence{} : source_base::current_cadence();
    }

    void begin_stream(bool /*fresh*/) override
    {
        /* What was queued is gone, tags and all, and the readers may be new. */
        d_next_tagged = d_next;
        d_pace_began.reset();
        if (!d_unpacker || d_stage)
            return;
        const size_t bytes = d_uses_gpu ? gpu_stage_bytes : cpu_stage_bytes;
        d_stage_room.ring_items =
            std::max<size_t>(std::min(bytes, d_most_stage_bytes) / d_stored_bytes, 2);
        check(gpufft_pinned_alloc(&d_stage_room.ring, c_device(),
                                  d_stage_room.ring_items * d_stored_bytes));
        d_stage = {d_stage_room.ring,
                   [device = c_device()](void *memory) { gpufft_pinned_free(memory, device); }};
    }

    /** Sleeps until a step's samples are due, and gives those that are. */
    size_t await_due()
    {
        if (!d_pace_began) {
            d_pace_began = clock::now();
            d_pace_first = d_next;
        }
        const auto lead = [this]() -> seconds {
            return seconds(static_cast<double>(d_next - d_pace_first) / d_rate_hz) -
                   (clock::now() - *d_pace_began);
        };
        std::this_thread::sleep_for(std::min(lead() + d_step, longest_sleep));
        return static_cast<size_t>(std::clamp(-lead().count() * d_rate_hz, 0.0, 1e15));
    }

    gpufft_delivery read(size_t most, const gpufft_room &room)
    {
        gpufft_delivery got{};
        check(gpufft_reader_read(d_reader.get(), d_next, most, &room, &got));
        return got;
    }

    /* The stage offers no more room than the ring does, so a slow stream starts no threads. */
    gpufft_delivery read_and_unpack(size_t most, const gpufft_room &room)
    {
        gpufft_room &stage = d_stage_room;
        stage.count = std::min(stage.ring_items, room.count);
        const gpufft_delivery got =
            read(std::min({most, room.ring_items - room.first, stage.ring_items / 2}), stage);
        void *output = static_cast<char *>(room.ring) + room.first * gpufft_format_bytes(d_format);
        check(gpufft_unpacker_process(
            d_unpacker.get(), static_cast<char *>(stage.ring) + stage.first * d_stored_bytes,
            static_cast<float *>(output), got.items));
        stage.first = (stage.first + got.items) % stage.ring_items;
        return got;
    }

    std::optional<size_t> deliver(const gpufft_room &room) override
    {
        const size_t most = d_paces ? await_due() : room.count;
        const gpufft_delivery got = d_unpacker ? read_and_unpack(most, room) : read(most, room);
        if (got.spare_bytes > 0)
            d_logger->warn("the last sample is cut short; leaving out its {:d} byte(s)",
                           got.spare_bytes);
        if (got.ended && got.items == 0)
            return std::nullopt;
        while (d_next_tagged < d_next + got.items)
            d_next_tagged += describe(d_next_tagged);
        d_next += got.items;
        return got.items;
    }

    /** Says what holds at a sample, and returns how far it is to the next that needs tags. */
    uint64_t describe(uint64_t sample)
    {
        const uint64_t at = d_period ? sample % d_period : sample;
        const auto after = std::upper_bound(d_captures.begin(), d_captures.end(), at,
                                            [](uint64_t value, const recording_capture &each) {
                                                return value < each.sample_start;
                                            });
        const recording_capture &capture = *std::prev(after);
        mark said{d_rate_hz, capture.center_freq, {}};
        if (capture.time)
            said.time = gpufft_time_add(*capture.time,
                                        static_cast<double>(at - capture.sample_start) / d_rate_hz);
        tag(sample - d_next, said);
        /* A monitor passes over a time that repeats the last, so each pass tags its end too. */
        const uint64_t last = d_period ? d_period - 1 : INT64_MAX;
        const uint64_t next =
            after == d_captures.end() ? last : std::min(after->sample_start, last);
        return std::max<uint64_t>(next - at, 1);
    }

    uint64_t most_waiting() const override { return d_is_pipe ? pipe_bytes / d_stored_bytes : 0; }

    void rest() override { gpufft_reader_rest(d_reader.get()); }

    const std::vector<recording_capture> d_captures;
    const double d_rate_hz;
    const size_t d_stored_bytes, d_most_stage_bytes;
    const bool d_is_pipe, d_paces;
    const seconds d_step;
    gpufft_format d_format = GPUFFT_FORMAT_CF32;
    uint64_t d_period = 0; /**< The recording's samples, if it repeats. */

    /* These count on through the repeats. */
    uint64_t d_next = 0, d_next_tagged = 0, d_pace_first = 0;
    std::optional<clock::time_point> d_pace_began;

    handle<gpufft_unpacker, gpufft_unpacker_destroy> d_unpacker;
    std::shared_ptr<void> d_stage;
    gpufft_room d_stage_room{};
    handle<gpufft_reader, gpufft_reader_destroy> d_reader;
};

} // namespace

recording_source::sptr recording_source::make(const recording &input,
                                              const recording_source_options &options)
{
    return gnuradio::make_block_sptr<recording_source_impl>(input, options);
}

} // namespace gr::gpufft
