/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "../recordings.h"
#include "blocks.h"

#include <gnuradio/gpufft/recording_source.h>

namespace
{

using gr::gpufft::recording_source;

recording_source::sptr make_recording_source(int descriptor, const std::string &name,
                                             const std::vector<extent_fields> &extents,
                                             const encoding_fields &encoding, double sample_rate,
                                             const std::vector<stamp_fields> &stamps, bool repeat,
                                             bool pace, const std::string &output_format,
                                             const py::object &nthreads, DEVICE_PARAMETERS)
{
    gr::gpufft::recording input{descriptor,  name, to_extents(extents), to_encoding(encoding),
                                sample_rate, {}};
    for (const auto &[sample_start, center_freq, time] : stamps)
        input.captures.push_back({sample_start, center_freq, to_time(time)});
    auto options = to_options<gr::gpufft::recording_source_options>(device, ring_bytes, max_wait_s);
    options.nthreads = whole(nthreads, "nthreads");
    options.repeat = repeat;
    options.pace = pace;
    options.output_format = output_format;
    return released(recording_source::make, input, options);
}

} // namespace

void bind_recording_source(py::module_ &module)
{
    block_class<recording_source>(module, "_recording_source", "Plays an open recording.")
        .def(py::init(&make_recording_source), py::arg("descriptor"), py::arg("name"),
             py::arg("extents"), py::arg("encoding"), py::arg("sample_rate"), py::arg("stamps"),
             py::kw_only(), py::arg("repeat") = false, py::arg("pace") = false,
             py::arg("output_format") = "", py::arg("nthreads") = 0, DEVICE_KEYWORDS)
        .def("format", &recording_source::format, "The output's format, as a monitor takes it.")
        .def("sample_rate", &recording_source::sample_rate);
}
