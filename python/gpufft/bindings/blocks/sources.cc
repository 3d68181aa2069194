/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "../recordings.h"
#include "blocks.h"

#include <gnuradio/gpufft/packet_source.h>
#include <gnuradio/gpufft/recording_source.h>

namespace
{

using gr::gpufft::packet_source;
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
    auto options =
        device_options<gr::gpufft::recording_source_options>(device, ring_bytes, max_wait_s);
    options.nthreads = whole(nthreads, "nthreads");
    options.repeat = repeat;
    options.pace = pace;
    options.output_format = output_format;
    return released(recording_source::make, input, options);
}

packet_source::sptr
make_packet_source(const std::string &host, const py::object &port, const std::string &protocol,
                   const std::string &format, const py::object &stream_ids, const py::object &bits,
                   double sample_rate, double center_freq, const std::string &interface,
                   const py::object &buffer_bytes, const std::string &byte_order,
                   const std::vector<std::string> &overrides, bool always_dated, DEVICE_PARAMETERS)
{
    auto options =
        device_options<gr::gpufft::packet_source_options>(device, ring_bytes, max_wait_s);
    options.protocol = protocol;
    options.format = format;
    for (const double id : numbers<double>(stream_ids, "stream_ids"))
        options.stream_ids.push_back(whole<uint32_t>(py::float_(id), "each of stream_ids"));
    options.bits = whole(bits, "bits");
    options.sample_rate = sample_rate;
    options.center_freq = center_freq;
    options.interface = interface;
    options.buffer_bytes = whole<size_t>(buffer_bytes, "buffer_bytes");
    options.byte_order = byte_order;
    options.overrides = overrides;
    options.always_dated = always_dated;
    return released(packet_source::make, host, whole(port, "port"), options);
}

} // namespace

void bind_sources(py::module_ &module)
{
    block_class<recording_source>(module, "_recording_source", "Plays an open recording.")
        .def(py::init(&make_recording_source), py::arg("descriptor"), py::arg("name"),
             py::arg("extents"), py::arg("encoding"), py::arg("sample_rate"), py::arg("stamps"),
             py::kw_only(), py::arg("repeat") = false, py::arg("pace") = false,
             py::arg("output_format") = "", py::arg("nthreads") = 0, DEVICE_KEYWORDS)
        .def("format", &recording_source::format, "The output's format, as a monitor takes it.")
        .def("sample_rate", &recording_source::sample_rate);

    block_class<packet_source>(
        module, "packet_source",
        "Receives VITA 49 or DIFI packets, or those of UDP Sink, on an address of this machine or "
        "a multicast group. Its samples have the tags rx_rate, rx_freq and rx_time.")
        .def(py::init(&make_packet_source), py::arg("host"), py::arg("port"), py::kw_only(),
             py::arg("protocol") = "vita49", py::arg("format") = "cf32",
             py::arg("stream_ids") = py::none(), py::arg("bits") = 0, py::arg("sample_rate") = 0.0,
             py::arg("center_freq") = 0.0, py::arg("interface") = "", py::arg("buffer_bytes") = 0,
             py::arg("byte_order") = "auto", py::arg("overrides") = std::vector<std::string>(),
             py::arg("always_dated") = false, DEVICE_KEYWORDS)
        .def("await_stream", &packet_source::await_stream, py::arg("timeout_s"), without_gil(),
             "Before the block is connected, waits for its first samples, and says whether they "
             "have come. They are kept for the flowgraph.")
        .def("sample_rate", &packet_source::sample_rate,
             "Of the latest samples, or 0 if it is not known.")
        .def("center_freq", &packet_source::center_freq,
             "Of the latest samples, or 0 if it is not known.")
        .def("format", &packet_source::format, "The output's format, as a monitor takes it.")
        .def("port", &packet_source::port, "The port on which it listens.")
        .def("buffer_bytes", &packet_source::buffer_bytes,
             "The receive buffer that the system granted.")
        .def("packets", &packet_source::packets, "Packets whose samples were taken.")
        .def("lost_packets", &packet_source::lost_packets,
             "Packets that had not come when the stream had to go on.")
        .def("lost_samples", &packet_source::lost_samples,
             "Samples that are missing between those that were taken.")
        .def("late_packets", &packet_source::late_packets,
             "Packets that came after they were counted as lost.")
        .def("repeated_packets", &packet_source::repeated_packets,
             "Packets that had been taken before.")
        .def("malformed_packets", &packet_source::malformed_packets,
             "Packets that break the protocol, or whose samples cannot be read.")
        .def("other_packets", &packet_source::other_packets,
             "Packets with the samples of streams that have no output.");
}
