/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What cuts bursts out of a file by their positions, to which a flowgraph cannot seek. */

#include "core.h"

#include <gpufft/burst_writer.h>

#include <pybind11/stl.h>

#include <vector>

using namespace py::literals;

namespace
{

struct burst_writer {
    burst_writer(const std::string &folder, uint64_t max_bytes, std::string level_unit)
        : unit(std::move(level_unit))
    {
        const gpufft_burst_writer_config config{folder.c_str(), max_bytes, nullptr};
        writer = create(gpufft_burst_writer_create, gpufft_burst_writer_destroy, &config);
    }

    owned<gpufft_burst_writer> writer{nullptr, gpufft_burst_writer_destroy};
    std::string unit;
};

class extractor
{
public:
    extractor(double sample_rate, const std::string &format, double history_s, double pad_s,
              double min_width_hz, size_t nthreads, const std::string &device)
    {
        gpufft_extractor_config config{sample_rate, {}, history_s, pad_s, min_width_hz, nthreads};
        check(gpufft_format_parse(format.c_str(), &config.format));
        d_sample_bytes = gpufft_format_bytes(config.format);
        d_extractor = create(gpufft_extractor_create, gpufft_extractor_destroy,
                             open_device(device).get(), &config);
    }

    void reset(uint64_t next_sample)
    {
        check(gpufft_extractor_reset(d_extractor.get(), next_sample));
    }

    void process(const bytes &samples)
    {
        const uint8_t *data = samples.data();
        const size_t count = static_cast<size_t>(samples.size()) / d_sample_bytes;
        const released_gil release;
        check(gpufft_extractor_process(d_extractor.get(), data, count));
    }

    void end() { check(gpufft_extractor_end(d_extractor.get())); }

    size_t reach(const py::dict &fields, double center_hz)
    {
        return GPUFFT_BURST_REACH * plan(fields, center_hz).second.decimation;
    }

    std::pair<const char *, const char *> save(const py::dict &fields, double center_hz,
                                               const burst_writer &out)
    {
        auto [event, burst] = plan(fields, center_hz);
        const char *name = nullptr;
        if (burst.state == GPUFFT_BURST_READY) {
            const released_gil release;
            std::vector<float> samples(2 * burst.sample_count);
            check(gpufft_extractor_cut(d_extractor.get(), &event, samples.data(),
                                       burst.sample_count));
            check(gpufft_burst_writer_write(out.writer.get(), &event, out.unit.c_str(), &burst,
                                            samples.data(), &name));
        }
        return std::pair{name, burst.loss};
    }

private:
    std::pair<gpufft_event, gpufft_burst> plan(const py::dict &fields, double center_hz)
    {
        gpufft_event event = to_event(fields);
        event.span.center_freq_hz = center_hz;
        gpufft_burst burst{};
        check(gpufft_extractor_plan(d_extractor.get(), &event, &burst));
        return {event, burst};
    }

    owned<gpufft_extractor> d_extractor{nullptr, gpufft_extractor_destroy};
    size_t d_sample_bytes;
};

} // namespace

void bind_extraction(py::module_ &module)
{
    py::class_<burst_writer>(module, "BurstWriter")
        .def(py::init<const std::string &, uint64_t, std::string>(), "folder"_a, "max_bytes"_a,
             "unit"_a);

    py::class_<extractor>(module, "Extractor")
        .def(py::init<double, const std::string &, double, double, double, size_t,
                      const std::string &>(),
             "sample_rate"_a, py::kw_only(), "format"_a, "history_s"_a, "pad_s"_a, "min_width_hz"_a,
             "nthreads"_a, "device"_a)
        .def("reset", &extractor::reset, "next_sample"_a)
        .def("process", &extractor::process, "samples"_a.noconvert())
        .def("end", &extractor::end)
        .def("reach", &extractor::reach, "event"_a, "center_hz"_a)
        .def("save", &extractor::save, "event"_a, "center_hz"_a, "writer"_a);
}
