/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks.h"

#include <gnuradio/gpufft/channelizer.h>
#include <gnuradio/gpufft/fft_filter.h>

namespace
{

using gr::gpufft::channelizer;

template <class Sample, class Tap>
void bind_filter(py::module_ &module, const char *name)
{
    using Block = gr::gpufft::fft_filter<Sample, Tap>;
    auto type = block_class<Block>(
        module, name, "A drop-in for gr-filter's block: convolve(x, taps)[::decimation].");
    bind_fixed_ratio(type, "decimation", &Block::decimation);
    type.def(py::init([](const py::object &decimation, const py::object &taps,
                         const py::object &nthreads, DEVICE_PARAMETERS) {
                 return released(Block::make, whole(decimation, "decimation"),
                                 numbers<Tap>(taps, "taps"), whole(nthreads, "nthreads"),
                                 device_options(device, ring_bytes, max_wait_s));
             }),
             py::arg("decimation"), py::arg("taps"), py::arg("nthreads") = 1, py::kw_only(),
             DEVICE_KEYWORDS)
        .def(
            "set_taps",
            [](Block &block, const py::object &taps) {
                released(&Block::set_taps, block, numbers<Tap>(taps, "taps"));
            },
            py::arg("taps"), "Safe from any thread while running; the output has no gap.")
        .def("taps", &Block::taps, without_gil())
        .def("set_nthreads", &Block::set_nthreads, py::arg("n"), without_gil())
        .def("nthreads", &Block::nthreads);
}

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

} // namespace

void bind_filters(py::module_ &module)
{
    bind_filter<gr_complex, gr_complex>(module, "fft_filter_ccc");
    bind_filter<gr_complex, float>(module, "fft_filter_ccf");
    bind_filter<float, float>(module, "fft_filter_fff");

    const gr::gpufft::channelizer_options defaults;
    block_class<channelizer>(module, "channelizer",
                             "A polyphase filter bank: one vector of channels per step.")
        .def(py::init(&make_channelizer), py::arg("channels"), py::arg("taps"), py::kw_only(),
             py::arg("oversample_rate") = defaults.oversample_rate,
             py::arg("format") = defaults.format, py::arg("channel_map") = py::list(),
             py::arg("nthreads") = 1, DEVICE_KEYWORDS);
}
