/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What analyze() is built from. Rows pass between these objects without entering Python. */

#include "core.h"

#include <gpufft/csv_log.h>
#include <gpufft/detector.h>
#include <gpufft/monitor.h>
#include <gpufft/overview.h>

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <array>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

using namespace py::literals;

namespace
{

constexpr std::array all_traces{GPUFFT_TRACE_MEAN, GPUFFT_TRACE_MAX, GPUFFT_TRACE_MIN};

/** Room for some rows, each with its mean, max and min. */
struct rows {
    rows(size_t row_bins, size_t capacity)
        : bins(row_bins), facts(capacity), levels(all_traces.size() * capacity * row_bins)
    {
    }

    float *trace(gpufft_trace which, size_t row = 0)
    {
        return &levels.at(((which * facts.size()) + row) * bins);
    }

    void require_bins(size_t wanted) const
    {
        if (bins != wanted)
            throw py::value_error("rows must have " + std::to_string(wanted) + " bins");
    }

    gpufft_monitor_output output()
    {
        return {{trace(GPUFFT_TRACE_MEAN), trace(GPUFFT_TRACE_MAX), trace(GPUFFT_TRACE_MIN)},
                facts.data(),
                facts.size()};
    }

    size_t bins;
    size_t count = 0;
    std::vector<gpufft_row> facts;
    std::vector<float> levels;
};

class monitor
{
public:
    monitor(size_t fft_size, double sample_rate, const std::string &format,
            const std::string &window, double overlap, uint64_t average, const std::string &unit,
            size_t nthreads, const std::string &device, bool detect_stalls)
        : d_device(open_device(device))
    {
        gpufft_monitor_config config{};
        config.fft_size = fft_size;
        config.sample_rate_hz = sample_rate;
        check(gpufft_format_parse(format.c_str(), &config.format));
        config.window.name = window.c_str();
        config.overlap = overlap;
        config.average = average;
        config.traces = all_traces.data();
        config.trace_count = all_traces.size();
        check(gpufft_unit_parse(unit.c_str(), &config.unit));
        config.threads = nthreads;
        config.detect_stalls = detect_stalls;
        d_sample_bytes = gpufft_format_bytes(config.format);
        d_monitor = create(gpufft_monitor_create, gpufft_monitor_destroy, d_device.get(), &config);
    }

    size_t process(const py::array_t<uint8_t, py::array::c_style> &samples, rows &out)
    {
        const uint8_t *data = samples.data();
        const size_t count = static_cast<size_t>(samples.size()) / d_sample_bytes;
        const released_gil release;
        out.require_bins(info().bins);
        const gpufft_monitor_output output = out.output();
        gpufft_progress done{};
        check(gpufft_monitor_process(d_monitor.get(), data, count, &output, &done));
        out.count = done.produced;
        return done.consumed;
    }

    void flush(rows &out)
    {
        out.require_bins(info().bins);
        const gpufft_monitor_output output = out.output();
        check(gpufft_monitor_flush(d_monitor.get(), &output, &out.count));
    }

    void retune(double center_freq, std::optional<double> time_s)
    {
        const gpufft_time time = gpufft_time_add({}, time_s.value_or(0));
        const gpufft_retune change{&center_freq, nullptr, time_s ? &time : nullptr};
        check(gpufft_monitor_retune(d_monitor.get(), &change));
    }

    gpufft_monitor_info info() const { return gpufft_monitor_read_info(d_monitor.get()); }
    const char *device() const { return gpufft_device_name(d_device.get()); }

private:
    device_handle d_device;
    owned<gpufft_monitor> d_monitor{nullptr, gpufft_monitor_destroy};
    size_t d_sample_bytes;
};

/** Keeps each signal as one event however long, the latest peaks, and the floor's mean. */
class detector
{
public:
    using peak = std::pair<double, double>;

    detector(size_t bins, size_t max_peaks) : d_bins(bins)
    {
        gpufft_detector_config config{};
        config.bins = bins;
        config.max_duration_s = INFINITY;
        config.max_peaks = max_peaks;
        config.on_event = on_event;
        config.on_report = on_report;
        config.context = this;
        d_detector = create(gpufft_detector_create, gpufft_detector_destroy, &config);
    }

    void process(rows &in)
    {
        in.require_bins(d_bins);
        for (size_t row = 0; row < in.count; row++)
            check(gpufft_detector_process(d_detector.get(), in.trace(GPUFFT_TRACE_MEAN, row),
                                          &in.facts[row]));
    }

    void flush() { gpufft_detector_flush(d_detector.get()); }
    std::vector<event_fields> take_events() { return std::exchange(d_events, {}); }
    const std::vector<peak> &peaks() const { return d_peaks; }
    double noise_floor() const { return d_floor_sum / d_reported_samples; }

private:
    static void on_event(void *self, const gpufft_event *found)
    {
        const gpufft_span &span = found->span;
        const double time_s = static_cast<double>(span.time.seconds) + span.time.fraction;
        static_cast<detector *>(self)->d_events.emplace_back(
            span.sample_start, span.sample_count, found->freq_lower_hz, found->freq_upper_hz,
            found->peak_freq_hz, found->level, found->snr_db, span.time_known ? time_s : NAN);
    }

    static void on_report(void *context, const gpufft_report *report)
    {
        auto *self = static_cast<detector *>(context);
        const auto samples = static_cast<double>(report->span.sample_count);
        self->d_floor_sum += samples * report->noise_floor;
        self->d_reported_samples += samples;
        self->d_peaks.clear();
        for (size_t index = 0; index < report->peak_count; index++)
            self->d_peaks.emplace_back(report->peaks[index].freq_hz, report->peaks[index].level);
    }

    size_t d_bins;
    std::vector<event_fields> d_events;
    std::vector<peak> d_peaks;
    double d_floor_sum = 0;
    double d_reported_samples = 0;
    owned<gpufft_detector> d_detector{nullptr, gpufft_detector_destroy};
};

class csv_log
{
public:
    csv_log(const std::string &path, size_t bins, bool append, double interval_s) : d_bins(bins)
    {
        gpufft_csv_log_config config{};
        config.path = path.c_str();
        config.bins = bins;
        config.interval_s = interval_s;
        config.overwrite = !append;
        config.append = append;
        d_log = create(gpufft_csv_log_create, gpufft_csv_log_destroy, &config);
    }

    void process(rows &in)
    {
        in.require_bins(d_bins);
        for (size_t row = 0; row < in.count; row++)
            check(gpufft_csv_log_process(d_log.get(), in.trace(GPUFFT_TRACE_MEAN, row),
                                         &in.facts[row]));
    }

    void flush() { check(gpufft_csv_log_flush(d_log.get())); }

private:
    size_t d_bins;
    owned<gpufft_csv_log> d_log{nullptr, gpufft_csv_log_destroy};
};

class totals
{
public:
    explicit totals(size_t bins)
        : d_bins(bins), d_totals(create(gpufft_totals_create, gpufft_totals_destroy, bins))
    {
    }

    void process(rows &in)
    {
        in.require_bins(d_bins);
        for (size_t row = 0; row < in.count; row++)
            check(gpufft_totals_process(d_totals.get(), in.trace(GPUFFT_TRACE_MEAN, row),
                                        in.trace(GPUFFT_TRACE_MAX, row),
                                        in.trace(GPUFFT_TRACE_MIN, row), &in.facts[row]));
    }

    rows read() const
    {
        rows out(d_bins, 1);
        if (gpufft_totals_read(d_totals.get(), out.trace(GPUFFT_TRACE_MEAN),
                               out.trace(GPUFFT_TRACE_MAX), out.trace(GPUFFT_TRACE_MIN),
                               out.facts.data()))
            out.count = 1;
        return out;
    }

private:
    size_t d_bins;
    owned<gpufft_totals> d_totals;
};

class waterfall
{
public:
    waterfall(size_t lines, size_t columns, double lower_hz, double upper_hz, uint64_t line_samples)
    {
        const gpufft_waterfall_config config{lines, columns, lower_hz, upper_hz, line_samples};
        d_waterfall = create(gpufft_waterfall_create, gpufft_waterfall_destroy, &config);
    }

    void process(rows &in)
    {
        for (size_t row = 0; row < in.count; row++)
            check(gpufft_waterfall_process(d_waterfall.get(), in.trace(GPUFFT_TRACE_MAX, row),
                                           in.bins, &in.facts[row]));
    }

    py::tuple read() const
    {
        const gpufft_waterfall_view view = gpufft_waterfall_read(d_waterfall.get());
        return py::make_tuple(py::array_t<float>({view.lines, view.columns}, view.cells),
                              view.line_samples);
    }

private:
    owned<gpufft_waterfall> d_waterfall{nullptr, gpufft_waterfall_destroy};
};

template <class Field>
auto info_field(Field gpufft_monitor_info::*field)
{
    return [field](const monitor &self) { return self.info().*field; };
}

} // namespace

void bind_analysis(py::module_ &module)
{
    py::class_<rows>(module, "Rows")
        .def(py::init<size_t, size_t>(), "bins"_a, "capacity"_a)
        .def("__len__", [](const rows &self) { return self.count; })
        .def("traces", [](const rows &self) {
            return py::array_t<float>({all_traces.size(), self.facts.size(), self.bins},
                                      self.levels.data());
        });

    py::class_<monitor>(module, "Monitor")
        .def(py::init<size_t, double, const std::string &, const std::string &, double, uint64_t,
                      const std::string &, size_t, const std::string &, bool>(),
             "fft_size"_a, "sample_rate"_a, py::kw_only(), "format"_a, "window"_a, "overlap"_a,
             "average"_a, "unit"_a, "nthreads"_a, "device"_a, "detect_stalls"_a)
        .def("process", &monitor::process, "samples"_a.noconvert(), "rows"_a)
        .def("flush", &monitor::flush, "rows"_a, without_gil())
        .def("retune", &monitor::retune, "center_freq"_a, "time_s"_a, without_gil())
        .def_property_readonly("device", &monitor::device)
        .def_property_readonly("bins", info_field(&gpufft_monitor_info::bins))
        .def_property_readonly("hop", info_field(&gpufft_monitor_info::hop))
        .def_property_readonly("first_bin_hz", info_field(&gpufft_monitor_info::first_bin_hz))
        .def_property_readonly("bin_hz", info_field(&gpufft_monitor_info::bin_hz))
        .def_property_readonly("rbw_hz", info_field(&gpufft_monitor_info::rbw_hz))
        .def_property_readonly("row_open", info_field(&gpufft_monitor_info::row_open))
        .def_property_readonly("spoiled_frames", info_field(&gpufft_monitor_info::spoiled_frames));

    py::class_<detector>(module, "Detector")
        .def(py::init<size_t, size_t>(), "bins"_a, "max_peaks"_a)
        .def("process", &detector::process, "rows"_a, without_gil())
        .def("flush", &detector::flush, without_gil())
        .def("take_events", &detector::take_events)
        .def_property_readonly("peaks", &detector::peaks)
        .def_property_readonly("noise_floor", &detector::noise_floor);

    py::class_<csv_log>(module, "CsvLog")
        .def(py::init<const std::string &, size_t, bool, double>(), "path"_a, "bins"_a, "append"_a,
             "interval_s"_a)
        .def("process", &csv_log::process, "rows"_a, without_gil())
        .def("flush", &csv_log::flush, without_gil());

    py::class_<totals>(module, "Totals")
        .def(py::init<size_t>(), "bins"_a)
        .def("process", &totals::process, "rows"_a, without_gil())
        .def("read", &totals::read);

    py::class_<waterfall>(module, "Waterfall")
        .def(py::init<size_t, size_t, double, double, uint64_t>(), "lines"_a, "columns"_a,
             "lower_hz"_a, "upper_hz"_a, "line_samples"_a)
        .def("process", &waterfall::process, "rows"_a, without_gil())
        .def("read", &waterfall::read);
}
