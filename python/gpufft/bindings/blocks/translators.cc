/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/compute/translators.h"
#include "blocks.h"

void bind_translators(py::module_ &module)
{
    using namespace gr::gpufft::internal;
    module.def(
        "_fft_translator",
        [](const py::object &decim, const py::object &taps, double hz, double rate_hz,
           DEVICE_PARAMETERS) {
            return released(make_fft_translator, whole(decim, "decim"),
                            numbers<gr_complex>(taps, "taps"), hz, rate_hz,
                            to_options(device, ring_bytes, max_wait_s));
        },
        py::arg("decim"), py::arg("taps"), py::arg("center_freq"), py::arg("samp_rate"),
        py::kw_only(), DEVICE_KEYWORDS);
    module.def(
        "_polyphase_translator",
        [](const py::object &decim, const py::object &taps, double channel, DEVICE_PARAMETERS) {
            return released(make_polyphase_translator, whole(decim, "decim"),
                            numbers<float>(taps, "taps"), channel,
                            to_options(device, ring_bytes, max_wait_s));
        },
        py::arg("decim"), py::arg("taps"), py::arg("channel"), py::kw_only(), DEVICE_KEYWORDS);
}
