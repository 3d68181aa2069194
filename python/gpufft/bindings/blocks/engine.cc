/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the commands' engine needs beyond the public blocks. Rows never enter Python. */

#include "blocks/engine.h"
#include "../recordings.h"
#include "blocks.h"
#include "blocks/support.h"

#include <gpufft/monitor.h>
#include <gpufft/overview.h>
#include <gpufft/stitcher.h>

#include <map>

namespace
{

using namespace py::literals;
using namespace gr::gpufft;
using traces = std::vector<const float *>;

/** Of a monitor's mean, max and min at each tuning. Read it once its sink has ended. */
class totals
{
public:
    explicit totals(size_t bins) : d_bins(bins) {}

    void add(const gpufft_row &row, const traces &levels)
    {
        auto &tuning = d_tunings[row.center_freq_hz];
        if (!tuning)
            tuning = create<sums>(gpufft_totals_create, d_bins);
        check(gpufft_totals_process(tuning.get(), levels.at(0), levels.at(1), levels.at(2), &row));
        if (stepped_samples == 0 && row.time_known)
            time_at_0 = gpufft_time_between({}, row.time) -
                        static_cast<double>(row.sample_start) / row.sample_rate_hz;
        stepped_samples += row.sample_step;
        sample_end = row.sample_start + row.sample_step;
    }

    /** Of the lowest tuning that is left: its row, and its levels by trace and bin. */
    std::optional<std::pair<gpufft_row, py::array_t<float>>> take()
    {
        if (d_tunings.empty())
            return std::nullopt;
        gpufft_row row{};
        py::array_t<float> levels({size_t{3}, d_bins});
        gpufft_totals_read(d_tunings.extract(d_tunings.begin()).mapped().get(),
                           levels.mutable_data(0), levels.mutable_data(1), levels.mutable_data(2),
                           &row);
        return std::pair{row, levels};
    }

    size_t tunings() const { return d_tunings.size(); }

    std::optional<double> time_at_0;
    uint64_t stepped_samples = 0, sample_end = 0;

private:
    using sums = handle<gpufft_totals, gpufft_totals_destroy>;

    size_t d_bins;
    std::map<double, sums> d_tunings;
};

/** One for each band. Read them once their sink has ended. */
class waterfalls
{
public:
    using band = std::tuple<size_t, double, double>;

    waterfalls(size_t bins, const std::vector<band> &bands, size_t lines, uint64_t line_samples,
               uint64_t first_sample)
        : d_bins(bins), d_first_sample(first_sample)
    {
        for (const auto &[columns, lower_hz, upper_hz] : bands) {
            const gpufft_waterfall_config config{lines, columns, lower_hz, upper_hz, line_samples};
            d_pictures.push_back(create<picture>(gpufft_waterfall_create, &config));
        }
    }

    void add(gpufft_row row, const traces &levels)
    {
        row.sample_start -= d_first_sample;
        for (const picture &each : d_pictures)
            check(gpufft_waterfall_process(each.get(), levels[0], d_bins, &row));
    }

    std::pair<py::array_t<float>, uint64_t> read(size_t index) const
    {
        const gpufft_waterfall_view view = gpufft_waterfall_read(d_pictures.at(index).get());
        return {py::array_t<float>({view.lines, view.columns}, view.cells), view.line_samples};
    }

private:
    using picture = handle<gpufft_waterfall, gpufft_waterfall_destroy>;

    size_t d_bins;
    uint64_t d_first_sample;
    std::vector<picture> d_pictures;
};

template <class Reducer>
std::shared_ptr<block> sink_for(const std::shared_ptr<Reducer> &reducer, int bins)
{
    return internal::make_row_taker(bins, [reducer](const gpufft_row &row, const traces &levels) {
        reducer->add(row, levels);
    });
}

std::shared_ptr<block> make_array_source(const py::array_t<uint8_t, py::array::c_style> &stored,
                                         size_t sample_bytes, double rate_hz,
                                         const stamp_fields &stamp, size_t ring_bytes)
{
    const auto &[sample_start, center_hz, time] = stamp;
    return internal::make_array_source(stored.data(), stored.size() / sample_bytes, sample_bytes,
                                       rate_hz, {sample_start, center_hz, to_time(time)},
                                       ring_bytes);
}

void take_only(block &source, uint64_t skipped_samples, std::optional<uint64_t> samples,
               double seconds, std::optional<double> time_s, bool keeps_rate)
{
    internal::take_only(
        source, {skipped_samples, samples.value_or(INT64_MAX), seconds, time_s, keeps_rate});
}

/* A line may quote a file's name, which need not be UTF-8. */
py::tuple take_log(block &keeper)
{
    const internal::block_log log = internal::take_log(keeper);
    py::list lines;
    for (const auto &[is_warning, text] : log.lines)
        lines.append(py::make_tuple(is_warning, py::bytes(text)));
    return py::make_tuple(lines, py::bytes(log.fault), log.is_file_fault);
}

} // namespace

void bind_engine(py::module_ &blocks)
{
    py::module_ module = blocks.def_submodule("_control");
    module.attr("MAX_SWEEP_BINS") = GPUFFT_MAX_SWEEP_BINS;
    module.attr("MAX_MONITOR_SAMPLE_BYTES") = GPUFFT_MAX_MONITOR_SAMPLE_BYTES;
    module.def("make_array_source", make_array_source, "stored"_a.noconvert(), "sample_bytes"_a,
               "rate_hz"_a, "stamp"_a, "ring_bytes"_a, py::keep_alive<0, 1>());
    module.def("keep_logs", internal::keep_logs, "on"_a)
        .def("take_log", take_log, "block"_a)
        .def("take_only", take_only, "source"_a, "skipped_samples"_a, "samples"_a, "seconds"_a,
             "time_s"_a, "keeps_rate"_a)
        .def("finish", internal::finish, "source"_a)
        .def("lost_samples", internal::lost_samples, "source"_a)
        .def("seconds_reading", internal::seconds_reading, "source"_a)
        .def("number_from", internal::number_from, "monitor"_a, "first_sample"_a)
        .def("fix_calls", internal::fix_calls, "monitor"_a, "samples"_a, "rows"_a)
        .def("ignore_pauses", internal::ignore_pauses, "sink"_a)
        .def("keep_on_host", internal::keep_on_host, "sink"_a)
        .def("make_optional", internal::make_optional, "sink"_a);

    py::class_<gpufft_row>(module, "Row").def_readonly("center_hz", &gpufft_row::center_freq_hz);

    py::class_<totals, std::shared_ptr<totals>>(module, "Totals")
        .def(py::init<size_t>(), "bins"_a)
        .def("sink", sink_for<totals>, "bins"_a)
        .def("take", &totals::take)
        .def("__len__", &totals::tunings)
        .def_readonly("time_at_0", &totals::time_at_0)
        .def_readonly("stepped_samples", &totals::stepped_samples)
        .def_readonly("sample_end", &totals::sample_end);

    py::class_<waterfalls, std::shared_ptr<waterfalls>>(module, "Waterfalls")
        .def(py::init<size_t, const std::vector<waterfalls::band> &, size_t, uint64_t, uint64_t>(),
             "bins"_a, "bands"_a, "lines"_a, "line_samples"_a, "first_sample"_a)
        .def("sink", sink_for<waterfalls>, "bins"_a)
        .def("read", &waterfalls::read, "index"_a);
    refuse_pickling(module);
}
