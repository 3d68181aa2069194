/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks.h"

#include <gnuradio/gpufft/radio_source.h>
#include <gnuradio/gpufft/spectrum_stitcher.h>

namespace
{

using gr::gpufft::gain_elements;
using gr::gpufft::radio_source;
using gr::gpufft::spectrum_stitcher;

radio_source::sptr
make_radio_source(const std::string &args, double sample_rate, std::optional<double> center_freq,
                  const py::object &sweep, std::optional<double> gain, double dwell_s,
                  double settle_s, double usable, const py::object &sweeps,
                  const std::optional<std::string> &format, const py::object &channel,
                  const std::optional<gain_elements> &gains, double freq_offset, DEVICE_PARAMETERS)
{
    auto options = device_options<gr::gpufft::radio_source_options>(device, ring_bytes, max_wait_s);
    if (!sweep.is_none()) {
        const std::vector<double> range = numbers<double>(sweep, "sweep");
        if (range.size() != 2)
            throw py::value_error("sweep must be a pair, (low_hz, high_hz)");
        options.sweep = {range[0], range[1]};
    }
    options.center_freq = center_freq;
    options.gain = gain;
    options.gains = gains.value_or(gain_elements{});
    options.freq_offset = freq_offset;
    options.dwell_s = dwell_s;
    options.settle_s = settle_s;
    options.usable = usable;
    options.sweeps = whole<uint64_t>(sweeps, "sweeps");
    options.format = format.value_or("");
    options.channel = whole<size_t>(channel, "channel");
    return released(radio_source::make, args, sample_rate, options);
}

spectrum_stitcher::sptr make_stitcher(const py::object &bins, double low_hz, double high_hz,
                                      double usable, const py::object &output_bins)
{
    return spectrum_stitcher::make(whole(bins, "bins"), low_hz, high_hz,
                                   {usable, whole(output_bins, "output_bins")});
}

} // namespace

void bind_sweeps(py::module_ &module)
{
    const gr::gpufft::radio_source_options defaults;
    block_class<radio_source>(
        module, "radio_source",
        "Receives from a SoapySDR radio, on one tuning or sweeping, with true rx_freq, rx_rate and "
        "rx_time tags. No sample taken before a retune had settled comes out.")
        .def(py::init(&make_radio_source), py::arg("args"), py::arg("sample_rate"), py::kw_only(),
             py::arg("center_freq") = py::none(), py::arg("sweep") = py::none(),
             py::arg("gain") = py::none(), py::arg("dwell_s") = defaults.dwell_s,
             py::arg("settle_s") = defaults.settle_s, py::arg("usable") = defaults.usable,
             py::arg("sweeps") = 0, py::arg("format") = py::none(), py::arg("channel") = 0,
             py::arg("gains") = py::none(), py::arg("freq_offset") = 0.0, DEVICE_KEYWORDS)
        .def(
            "label",
            [](const radio_source &radio) {
                return py::bytes(released(&radio_source::label, radio))
                    .attr("decode")("utf-8", "replace");
            },
            "What the radio calls itself.")
        .def("format", &radio_source::format, without_gil(),
             "The output's format, as a monitor takes it.")
        .def("sample_rate", &radio_source::sample_rate, "The rate that the radio took.")
        .def("center_freq", &radio_source::center_freq, without_gil(),
             "The centre that the radio took last.")
        .def("gain", &radio_source::gain, without_gil(), "The gain that the radio took, in dB.")
        .def("gains", &radio_source::gains, without_gil(),
             "The value of each of its gain elements, by name.")
        .def("bandwidth", &radio_source::bandwidth, without_gil(),
             "What its filter passes, in Hz, or the sample rate if that is less.")
        .def("tunings", &radio_source::tunings, without_gil(), "In a sweep, or 0 on one tuning.")
        .def("overflows", &radio_source::overflows, without_gil(),
             "How often the radio has lost samples.")
        .def("lost_samples", &radio_source::lost_samples, without_gil(),
             "To overflows. It is an estimate if the radio has no time stamps.")
        .def("set_center_freq", &radio_source::set_center_freq, py::arg("hz"), without_gil(),
             "Stays on this centre from here on, which ends a sweep.")
        .def("set_gain", py::overload_cast<double, const gain_elements &>(&radio_source::set_gain),
             py::arg("db"), py::arg("gains") = gain_elements{}, without_gil(),
             "Sets the overall gain, and then the elements that are named. It is a break.")
        .def("set_gain", py::overload_cast<const std::string &, double>(&radio_source::set_gain),
             py::arg("name"), py::arg("db"), without_gil(), "Sets one gain element.");

    block_class<spectrum_stitcher, gr::gpufft::block>(
        module, "spectrum_stitcher",
        "Makes one row of a whole range from each sweep of a spectrum_monitor's trace.")
        .def(py::init(&make_stitcher), py::arg("bins"), py::arg("low_hz"), py::arg("high_hz"),
             py::kw_only(), py::arg("usable") = gr::gpufft::spectrum_stitcher_options().usable,
             py::arg("output_bins") = 0)
        .def("bins", &spectrum_stitcher::bins, "Values in a row that it gives.")
        .def("frequencies", &spectrum_stitcher::frequencies, "The centre of each bin, in Hz.")
        .def("sweeps", &spectrum_stitcher::sweeps, "The rows that it has given.")
        .def("dropped_sweeps", &spectrum_stitcher::dropped_sweeps,
             "Sweeps left out for having fewer tunings than the one before.");
}
