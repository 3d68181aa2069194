/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks.h"

#include <gnuradio/gpufft/fft_nd.h>
#include <gnuradio/gpufft/stream_fft.h>

namespace
{

using gr::gpufft::fft_nd;
using gr::gpufft::stream_fft;

stream_fft::sptr make_stream_fft(const py::object &fft_size, const std::string &format,
                                 double overlap, const py::object &window, bool shift,
                                 const std::string &output, const py::object &nthreads,
                                 const py::object &taps_per_bin, DEVICE_PARAMETERS)
{
    auto options = device_options<gr::gpufft::stream_fft_options>(device, ring_bytes, max_wait_s);
    options.format = format;
    options.overlap = overlap;
    options.window = to_window(window);
    options.shift = shift;
    options.output = output;
    options.nthreads = whole(nthreads, "nthreads");
    options.taps_per_bin = whole(taps_per_bin, "taps_per_bin");
    return released(stream_fft::make, whole(fft_size, "fft_size"), options);
}

fft_nd::sptr make_fft_nd(const py::object &shape, bool forward, bool shift,
                         const py::object &nthreads, DEVICE_PARAMETERS)
{
    return released(fft_nd::make, wholes(shape, "shape"), forward, shift,
                    whole(nthreads, "nthreads"), device_options(device, ring_bytes, max_wait_s));
}

} // namespace

void bind_transforms(py::module_ &module)
{
    const gr::gpufft::stream_fft_options defaults;
    block_class<stream_fft>(module, "stream_fft",
                            "Samples in, one unscaled forward FFT per frame out.")
        .def(py::init(&make_stream_fft), py::arg("fft_size"), py::kw_only(),
             py::arg("format") = defaults.format, py::arg("overlap") = defaults.overlap,
             py::arg("window") = py::list(), py::arg("shift") = defaults.shift,
             py::arg("output") = defaults.output, py::arg("nthreads") = 1,
             py::arg("taps_per_bin") = 1, DEVICE_KEYWORDS)
        .def("bins", &stream_fft::bins, "The output's vector length.")
        .def(
            "set_window",
            [](stream_fft &block, const py::object &window) {
                released(&stream_fft::set_window, block, to_window(window));
            },
            py::arg("window"));

    block_class<fft_nd>(module, "fft_nd", "A 2-D or 3-D transform of each row-major vector.")
        .def(py::init(&make_fft_nd), py::arg("shape"), py::arg("forward"), py::kw_only(),
             py::arg("shift") = false, py::arg("nthreads") = 1, DEVICE_KEYWORDS);
}
