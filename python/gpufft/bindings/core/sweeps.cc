/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The radio and the stitcher of the command. */

#include "../recordings.h"
#include "rows.h"

#include <gpufft/radio.h>

using namespace py::literals;

namespace
{

class radio
{
public:
    radio(const std::string &args, double sample_rate, const std::string &format, size_t channel,
          double settle_s, double freq_offset)
    {
        const gpufft_radio_config config{args.c_str(), sample_rate, format.c_str(),
                                         channel,      settle_s,    freq_offset};
        const released_gil release;
        d_radio = create(gpufft_radio_create, gpufft_radio_destroy, &config);
    }

    void tune(double hz) { check(gpufft_radio_tune(d_radio.get(), hz)); }
    void stop() { check(gpufft_radio_stop(d_radio.get())); }
    gpufft_radio_info info() const { return gpufft_radio_read_info(d_radio.get()); }

    void set_gain(const std::string &name, double db)
    {
        check(name.empty() ? gpufft_radio_set_gain(d_radio.get(), db)
                           : gpufft_radio_set_gain_element(d_radio.get(), name.c_str(), db));
    }

    void sweep(double low_hz, double high_hz, double dwell_s, double usable, uint64_t sweeps)
    {
        const gpufft_sweep wanted{low_hz, high_hz, dwell_s, usable, sweeps};
        check(gpufft_radio_sweep(d_radio.get(), &wanted));
    }

    std::tuple<size_t, bool, double, time_fields> read(bytes &out)
    {
        uint8_t *samples = out.mutable_data();
        const auto size_bytes = static_cast<size_t>(out.size());
        const released_gil release;
        gpufft_radio_delivery got{};
        check(gpufft_radio_read(d_radio.get(), samples,
                                size_bytes / gpufft_format_bytes(info().format), &got));
        return {got.samples, got.ended, got.center_freq_hz,
                got.after_break ? time_fields({got.time.seconds, got.time.fraction})
                                : std::nullopt};
    }

private:
    owned<gpufft_radio> d_radio{nullptr, gpufft_radio_destroy};
};

/** One for each trace. */
class stitcher
{
public:
    stitcher(size_t bins, double low_hz, double high_hz, double usable, size_t output_bins)
        : d_bins(bins)
    {
        for (const gpufft_trace trace : all_traces) {
            const gpufft_stitcher_config config{bins, low_hz, high_hz, usable, output_bins, trace};
            d_stitchers.push_back(create(gpufft_stitcher_create, gpufft_stitcher_destroy, &config));
        }
    }

    stitcher(const stitcher &) = delete;
    stitcher &operator=(const stitcher &) = delete;

    void process(rows &in, rows &out)
    {
        in.require_bins(d_bins);
        for (size_t row = 0; row < in.count; row++)
            each_trace(out, [&](gpufft_trace trace, auto... output) {
                return gpufft_stitcher_process(d_stitchers[trace].get(), in.trace(trace, row),
                                               &in.facts[row], output...);
            });
    }

    void flush(rows &out)
    {
        each_trace(out, [&](gpufft_trace trace, auto... output) {
            return gpufft_stitcher_flush(d_stitchers[trace].get(), output...);
        });
    }

    gpufft_stitcher_info info() const { return gpufft_stitcher_read_info(d_stitchers[0].get()); }

    /** Of the sweeps given: the samples in them, and where the last one ends. */
    uint64_t samples = 0, sample_end = 0;

private:
    template <class Call>
    void each_trace(rows &out, Call call)
    {
        out.require_bins(info().bins);
        if (out.count == out.facts.size())
            throw py::value_error("rows must have room for a sweep");
        size_t produced = 0;
        for (const gpufft_trace trace : all_traces)
            check(call(trace, out.trace(trace, out.count), &out.facts[out.count], &produced));
        if (produced == 0)
            return;
        const gpufft_row &sweep = out.facts[out.count++];
        samples += sweep.sample_step;
        sample_end = sweep.sample_start + sweep.sample_step;
    }

    size_t d_bins;
    std::vector<owned<gpufft_stitcher>> d_stitchers;
};

} // namespace

void bind_sweeps(py::module_ &module)
{
    module.attr("MAX_SWEEP_BINS") = GPUFFT_MAX_SWEEP_BINS;

    py::class_<gpufft_radio_info>(module, "RadioInfo")
        .def_property_readonly("name",
                               [](const gpufft_radio_info &self) { return py::bytes(self.name); })
        .def_property_readonly(
            "format", [](const gpufft_radio_info &self) { return gpufft_format_name(self.format); })
        .def_readonly("sample_rate_hz", &gpufft_radio_info::sample_rate_hz)
        .def_readonly("center_freq_hz", &gpufft_radio_info::center_freq_hz)
        .def_readonly("gain_db", &gpufft_radio_info::gain_db)
        .def_readonly("bandwidth_hz", &gpufft_radio_info::bandwidth_hz)
        .def_readonly("tunings", &gpufft_radio_info::tunings)
        .def_readonly("overflows", &gpufft_radio_info::overflows)
        .def_readonly("lost_samples", &gpufft_radio_info::lost_samples);

    py::class_<radio>(module, "Radio")
        .def(py::init<const std::string &, double, const std::string &, size_t, double, double>(),
             "args"_a, "sample_rate"_a, "format"_a, "channel"_a, "settle_s"_a, "freq_offset"_a)
        .def("info", &radio::info, py::keep_alive<0, 1>())
        .def("tune", &radio::tune, "hz"_a, without_gil())
        .def("set_gain", &radio::set_gain, "name"_a, "db"_a, without_gil())
        .def("sweep", &radio::sweep, "low_hz"_a, "high_hz"_a, "dwell_s"_a, "usable"_a, "sweeps"_a,
             without_gil())
        .def("read", &radio::read, "out"_a.noconvert())
        .def("stop", &radio::stop, without_gil());

    py::class_<gpufft_stitcher_info>(module, "StitcherInfo")
        .def_readonly("bins", &gpufft_stitcher_info::bins)
        .def_readonly("bin_hz", &gpufft_stitcher_info::bin_hz)
        .def_readonly("sweeps", &gpufft_stitcher_info::sweeps)
        .def_readonly("unseen_bins", &gpufft_stitcher_info::unseen_bins);

    py::class_<stitcher>(module, "Stitcher")
        .def(py::init<size_t, double, double, double, size_t>(), "bins"_a, "low_hz"_a, "high_hz"_a,
             "usable"_a, "output_bins"_a)
        .def("info", &stitcher::info)
        .def("process", &stitcher::process, "rows"_a, "out"_a, without_gil())
        .def("flush", &stitcher::flush, "out"_a, without_gil())
        .def_readonly("samples", &stitcher::samples)
        .def_readonly("sample_end", &stitcher::sample_end);
}
