/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks.h"

#include <gnuradio/gpufft/channelizer.h>
#include <gnuradio/gpufft/downconverter.h>

namespace
{

using gr::gpufft::channelizer;
using gr::gpufft::downconverter;

channelizer::sptr make_channelizer(const py::object &channels, const py::object &taps,
                                   double oversample_rate, const std::string &format,
                                   const py::object &channel_map, const py::object &nthreads,
                                   DEVICE_PARAMETERS)
{
    auto options = device_options<gr::gpufft::channelizer_options>(device, ring_bytes, max_wait_s);
    options.oversample_rate = oversample_rate;
    options.format = format;
    options.channel_map = wholes(channel_map, "channel_map");
    options.nthreads = whole(nthreads, "nthreads");
    return released(channelizer::make, whole(channels, "channels"), numbers<float>(taps, "taps"),
                    options);
}

downconverter::sptr make_downconverter(double sample_rate, const py::object &frequencies,
                                       const py::object &decimation, const py::object &taps,
                                       const std::string &format, double center_freq, bool split,
                                       const py::object &nthreads, DEVICE_PARAMETERS)
{
    auto options =
        device_options<gr::gpufft::downconverter_options>(device, ring_bytes, max_wait_s);
    options.format = format;
    options.center_freq = center_freq;
    options.split = split;
    options.nthreads = whole(nthreads, "nthreads");
    return released(downconverter::make, sample_rate, numbers<double>(frequencies, "frequencies"),
                    whole(decimation, "decimation"), numbers<float>(taps, "taps"), options);
}

void bind_downconverter(py::module_ &module)
{
    block_class<downconverter>(
        module, "downconverter",
        "Many receivers on one stream: each channel is mixed to 0 Hz, filtered and decimated.")
        .def(py::init(&make_downconverter), py::arg("sample_rate"), py::arg("frequencies"),
             py::arg("decimation"), py::arg("taps") = py::none(), py::kw_only(),
             py::arg("format") = "cf32", py::arg("center_freq") = 0.0, py::arg("split") = false,
             py::arg("nthreads") = 1, DEVICE_KEYWORDS)
        .def("frequencies", &downconverter::frequencies)
        .def("center_freq", &downconverter::center_freq)
        .def("output_rate", &downconverter::output_rate)
        .def(
            "taps",
            [](const downconverter &block) { return released(&downconverter::taps, block); },
            "Those that were given, or designed.")
        .def("set_frequency", &downconverter::set_frequency, py::arg("channel"),
             py::arg("frequency"),
             "Keeps the channel's phase continuous, and does not touch the others.")
        .def(
            "set_frequencies",
            [](downconverter &block, const py::object &frequencies,
               std::optional<double> center_freq) {
                block.set_frequencies(numbers<double>(frequencies, "frequencies"), center_freq);
            },
            py::arg("frequencies"), py::arg("center_freq") = py::none(),
            "As many as there are. The centre may move with them, in one step.")
        .def("set_center_freq", &downconverter::set_center_freq, py::arg("center_freq"),
             "For a radio that has been retuned: the channels stay on their frequencies.");
}

} // namespace

void bind_filters(py::module_ &module)
{
    bind_downconverter(module);

    const gr::gpufft::channelizer_options defaults;
    block_class<channelizer>(module, "channelizer",
                             "A polyphase filter bank: one vector of channels per step.")
        .def(py::init(&make_channelizer), py::arg("channels"), py::arg("taps"), py::kw_only(),
             py::arg("oversample_rate") = defaults.oversample_rate,
             py::arg("format") = defaults.format, py::arg("channel_map") = py::list(),
             py::arg("nthreads") = 1, DEVICE_KEYWORDS);
}
