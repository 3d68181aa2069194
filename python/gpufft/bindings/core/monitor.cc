/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The monitor of analyze(). Each call's work is queued before the last one's is waited for. */

#include "../recordings.h"
#include "rows.h"

#include <gpufft/flight.h>

#include <algorithm>
#include <utility>

using namespace py::literals;

namespace
{

class monitor
{
public:
    monitor(size_t fft_size, double sample_rate, const encoding_fields &encoding,
            const std::string &window, double overlap, uint64_t average, const std::string &unit,
            size_t nthreads, const std::string &device, bool detect_stalls)
        : d_device(open_device(device))
    {
        gpufft_monitor_config config{};
        config.fft_size = fft_size;
        config.sample_rate_hz = sample_rate;
        config.encoding = to_encoding(encoding);
        config.window.name = window.c_str();
        config.overlap = overlap;
        config.average = average;
        config.traces = all_traces.data();
        config.trace_count = all_traces.size();
        check(gpufft_unit_parse(unit.c_str(), &config.unit));
        config.threads = nthreads;
        config.detect_stalls = detect_stalls;
        d_sample_bytes = gpufft_encoding_bytes(&config.encoding);
        d_monitor = create(gpufft_monitor_create, gpufft_monitor_destroy, d_device.get(), &config);
        for (owned<gpufft_flight> *flight : {&d_last, &d_next})
            *flight = create(gpufft_flight_create, gpufft_flight_destroy, d_device.get(), true);
    }

    void begin(std::optional<double> time_s, const std::vector<stamp_fields> &stamps)
    {
        const gpufft_time time = gpufft_time_add({}, time_s.value_or(0));
        const gpufft_retune change{nullptr, nullptr, time_s ? &time : nullptr};
        check(gpufft_monitor_retune(d_monitor.get(), &change));
        const std::vector<gpufft_tag> later = std::exchange(d_tags, {});
        add_stamps(stamps);
        d_tags.insert(d_tags.end(), later.begin(), later.end());
    }

    void add_stamps(const std::vector<stamp_fields> &stamps)
    {
        d_tags.erase(d_tags.begin(),
                     d_tags.begin() + static_cast<ptrdiff_t>(tags_before(info().samples)));
        for (const auto &[sample, center_hz, stamp] : stamps) {
            if (center_hz)
                d_tags.push_back({sample, GPUFFT_TAG_CENTER_FREQ, *center_hz, {}});
            if (const std::optional<gpufft_time> stamped = to_time(stamp))
                d_tags.push_back({sample, GPUFFT_TAG_TIME, 0, *stamped});
        }
    }

    size_t process(const bytes &samples, rows &out)
    {
        const uint8_t *data = samples.data();
        const size_t count = static_cast<size_t>(samples.size()) / d_sample_bytes;
        const released_gil release;
        const gpufft_monitor_info before = info();
        out.require_bins(before.bins);
        const gpufft_monitor_output output = out.output();
        const size_t first_tag = tags_before(before.samples);
        gpufft_progress done{};
        gpufft_flight_board(d_next.get());
        const gpufft_status status = gpufft_monitor_process_tagged(
            d_monitor.get(), data, count, d_tags.data() + first_tag,
            tags_before(before.samples + count) - first_tag, &output, &done);
        gpufft_flight_board(nullptr);
        check(status);
        out.count += done.produced;
        d_last.swap(d_next);
        check(gpufft_flight_wait(d_next.get()));
        return done.consumed;
    }

    void wait() { check(gpufft_flight_wait(d_last.get())); }

    void flush(rows &out)
    {
        out.require_bins(info().bins);
        const gpufft_monitor_output output = out.output();
        size_t produced = 0;
        check(gpufft_monitor_flush(d_monitor.get(), &output, &produced));
        out.count += produced;
    }

    gpufft_monitor_info info() const { return gpufft_monitor_read_info(d_monitor.get()); }
    const char *device() const { return gpufft_device_name(d_device.get()); }

private:
    size_t tags_before(uint64_t sample) const
    {
        return std::partition_point(d_tags.begin(), d_tags.end(),
                                    [=](const gpufft_tag &tag) { return tag.sample < sample; }) -
               d_tags.begin();
    }

    device_handle d_device;
    owned<gpufft_monitor> d_monitor{nullptr, gpufft_monitor_destroy};
    owned<gpufft_flight> d_last{nullptr, gpufft_flight_destroy},
        d_next{nullptr, gpufft_flight_destroy};
    size_t d_sample_bytes;
    std::vector<gpufft_tag> d_tags;
};

template <class Field>
auto info_field(Field gpufft_monitor_info::*field)
{
    return [field](const monitor &self) { return self.info().*field; };
}

} // namespace

void bind_monitor(py::module_ &module)
{
    module.attr("MAX_MONITOR_SAMPLE_BYTES") = GPUFFT_MAX_MONITOR_SAMPLE_BYTES;

    py::class_<rows>(module, "Rows")
        .def(py::init<size_t, size_t, const std::string &>(), "bins"_a, "capacity"_a, "device"_a)
        .def("__len__", [](const rows &self) { return self.count; })
        .def("clear", [](rows &self) { self.count = 0; })
        .def("traces", [](const rows &self) {
            return py::array_t<float>({all_traces.size(), self.facts.size(), self.bins},
                                      self.trace(GPUFFT_TRACE_MEAN));
        });

    py::class_<monitor>(module, "Monitor")
        .def(py::init<size_t, double, const encoding_fields &, const std::string &, double,
                      uint64_t, const std::string &, size_t, const std::string &, bool>(),
             "fft_size"_a, "sample_rate"_a, py::kw_only(), "encoding"_a, "window"_a, "overlap"_a,
             "average"_a, "unit"_a, "nthreads"_a, "device"_a, "detect_stalls"_a)
        .def("begin", &monitor::begin, "time_s"_a, "stamps"_a, without_gil())
        .def("add_stamps", &monitor::add_stamps, "stamps"_a, without_gil())
        .def("process", &monitor::process, "samples"_a.noconvert(), "rows"_a)
        .def("wait", &monitor::wait, without_gil())
        .def("flush", &monitor::flush, "rows"_a, without_gil())
        .def_property_readonly("device", &monitor::device)
        .def_property_readonly("bins", info_field(&gpufft_monitor_info::bins))
        .def_property_readonly("hop", info_field(&gpufft_monitor_info::hop))
        .def_property_readonly("first_bin_hz", info_field(&gpufft_monitor_info::first_bin_hz))
        .def_property_readonly("bin_hz", info_field(&gpufft_monitor_info::bin_hz))
        .def_property_readonly("rbw_hz", info_field(&gpufft_monitor_info::rbw_hz))
        .def_property_readonly("row_open", info_field(&gpufft_monitor_info::row_open))
        .def_property_readonly("spoiled_frames", info_field(&gpufft_monitor_info::spoiled_frames));
}
