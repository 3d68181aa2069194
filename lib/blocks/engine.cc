/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/engine.h"

#include "blocks/scheduler/row_sink.h"
#include "blocks/scheduler/source_base.h"

#include <spdlog/sinks/base_sink.h>

namespace gr::gpufft
{

class kept_log final : public spdlog::sinks::base_sink<std::mutex>
{
public:
    static inline thread_local bool is_asked_for = false;

    void keep_fault(const std::exception &fault)
    {
        const std::lock_guard<std::mutex> guard(mutex_);
        d_log.fault = fault.what();
        d_log.is_file_fault = dynamic_cast<const file_error *>(&fault) != nullptr;
    }

    internal::block_log take()
    {
        const std::lock_guard<std::mutex> guard(mutex_);
        return {std::exchange(d_log.lines, {}), d_log.fault, d_log.is_file_fault};
    }

private:
    void sink_it_(const spdlog::details::log_msg &line) override
    {
        d_log.lines.emplace_back(line.level >= spdlog::level::warn,
                                 std::string(line.payload.data(), line.payload.size()));
    }

    void flush_() override {}

    internal::block_log d_log;
};

std::shared_ptr<kept_log> keep_log_if_asked(gr::logger &logger)
{
    if (!kept_log::is_asked_for)
        return nullptr;
    auto log = std::make_shared<kept_log>();
    logger.d_logger->sinks() = {log};
    logger.set_level(spdlog::level::info);
    return log;
}

void keep_fault(kept_log &log, const std::exception &fault)
{
    log.keep_fault(fault);
}

namespace internal
{
namespace
{

class array_source final : public source_base
{
public:
    array_source(const void *samples, size_t sample_bytes, const mark &first, size_t ring_bytes)
        : gr::block("gpufft_array_source", io_signature::make(0, 0, 0), any_item()),
          source_base({"cpu", ring_bytes, 0}, 0), d_first(first)
    {
        set_ports({}, {1, 1, {sample_bytes}});
        plan.lent = static_cast<const char *>(samples);
    }

    using source_base::mark;

private:
    std::optional<size_t> deliver(const gpufft_room &room) override
    {
        if (nitems_written(0) == 0)
            tag(0, d_first);
        return room.count;
    }

    void rest() override {}

    const mark d_first;
};

class row_taker final : public row_sink
{
public:
    row_taker(int bins, row_function take)
        : gr::block("gpufft_row_taker", input_signature(bins, GPUFFT_MAX_TRACES),
                    io_signature::make(0, 0, 0)),
          d_bins(static_cast<size_t>(bins)), d_take(std::move(take))
    {
    }

private:
    void take(const float *levels, const std::vector<gpufft_row> &rows,
              gpufft_trace /*trace*/) override
    {
        std::vector<const float *> traces{levels};
        for (const further_input &each : further_inputs())
            traces.push_back(each.levels);
        for (const gpufft_row &row : rows) {
            d_take(row, traces);
            for (const float *&trace : traces)
                trace += d_bins;
        }
    }

    void flush() override {}

    const size_t d_bins;
    const row_function d_take;
};

} // namespace

void keep_logs(bool on)
{
    kept_log::is_asked_for = on;
}

block_log take_log(block &keeper)
{
    const std::shared_ptr<kept_log> log = dynamic_cast<fallible_block &>(keeper).own_log;
    if (!log)
        throw std::logic_error(keeper.name() + " was not made to keep its log");
    return log->take();
}

void take_only(block &source, const stream_part &part)
{
    dynamic_cast<source_base &>(source).take_only(part);
}

void finish(block &source)
{
    dynamic_cast<source_base &>(source).finish();
}

uint64_t lost_samples(block &source)
{
    return dynamic_cast<source_base &>(source).lost_in_part();
}

double seconds_reading(block &source)
{
    return dynamic_cast<source_base &>(source).seconds_in_part();
}

void number_from(block &monitor, uint64_t first_sample)
{
    dynamic_cast<counts_samples &>(monitor).origin = first_sample;
}

void fix_calls(block &monitor, size_t samples, int rows)
{
    dynamic_cast<planned &>(monitor).plan.fixed_call_items = samples;
    monitor.set_min_noutput_items(rows);
}

void ignore_pauses(block &sink)
{
    dynamic_cast<followed_sink &>(sink).heeds_pauses = false;
}

void keep_on_host(block &sink)
{
    dynamic_cast<row_sink &>(sink).reads_on_device = false;
}

void make_optional(block &sink)
{
    dynamic_cast<row_sink &>(sink).ends_at_fault = false;
}

std::shared_ptr<block> make_array_source(const void *samples, uint64_t count, size_t sample_bytes,
                                         double rate_hz, const recording_capture &capture,
                                         size_t ring_bytes)
{
    const array_source::mark first{rate_hz, capture.center_freq, capture.time};
    auto source = gnuradio::make_block_sptr<array_source>(samples, sample_bytes, first, ring_bytes);
    source->take_only({0, count, INFINITY, {}, false});
    return source;
}

std::shared_ptr<block> make_row_taker(int bins, row_function take)
{
    return gnuradio::make_block_sptr<row_taker>(bins, std::move(take));
}

} // namespace internal
} // namespace gr::gpufft
