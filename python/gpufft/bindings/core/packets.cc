/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What a capture of packets is read with. */

#include "core.h"

#include <gpufft/packets.h>

#include <pybind11/stl.h>

#include <utility>
#include <vector>

using namespace py::literals;

namespace
{

/** _core.pyi names the fields of what a read gives. */
class packet_file
{
public:
    using mark = std::tuple<size_t, bool, uint64_t, std::pair<uint64_t, double>, double, double>;

    packet_file(int descriptor, const gpufft_packet_stream &stream, const std::string &format,
                const py::dict &stated)
    {
        gpufft_packet_file_config config{descriptor, stream, {}};
        gpufft_packet_config &packets = config.packets;
        check(gpufft_format_parse(format.c_str(), &packets.format));
        packets.bits = stated["bits"].cast<size_t>();
        packets.sample_rate_hz = stated["sample_rate"].cast<double>();
        packets.center_freq_hz = stated["center_freq"].cast<double>();
        check(gpufft_byte_order_parse(stated["byte_order"].cast<std::string>().c_str(),
                                      &packets.byte_order));
        for (const auto &name : stated["overrides"].cast<std::vector<std::string>>()) {
            gpufft_override which{};
            check(gpufft_override_parse(name.c_str(), &which));
            packets.overrides |= which;
        }
        packets.always_dated = true;
        packets.context = this;
        packets.on_mark = [](void *self, const gpufft_packet_mark *told) {
            static_cast<packet_file *>(self)->d_marks.emplace_back(
                told->offset, told->is_break, told->lost_samples,
                std::pair(told->time.seconds, told->time.fraction), told->sample_rate_hz,
                told->center_freq_hz);
        };
        packets.on_warning = [](void *self, const char *text) {
            static_cast<packet_file *>(self)->d_warnings.emplace_back(text);
        };
        d_sample_bytes = gpufft_format_bytes(packets.format);
        d_file = create(gpufft_packet_file_create, gpufft_packet_file_destroy, &config);
    }

    packet_file(const packet_file &) = delete;
    packet_file &operator=(const packet_file &) = delete;

    std::tuple<size_t, std::vector<mark>, std::vector<std::string>> read(bytes &out)
    {
        void *samples = out.mutable_data();
        const size_t room = out.size() / d_sample_bytes;
        const released_gil release;
        size_t written = 0;
        check(gpufft_packet_file_read(d_file.get(), samples, room, &written));
        return {written, std::exchange(d_marks, {}), std::exchange(d_warnings, {})};
    }

    std::tuple<uint64_t, uint64_t, uint64_t, uint64_t, uint64_t> counts() const
    {
        const gpufft_packet_counts all = gpufft_packet_file_read_counts(d_file.get());
        return {all.lost_packets, all.late_packets, all.repeated_packets, all.malformed_packets,
                all.lost_samples};
    }

private:
    size_t d_sample_bytes;
    std::vector<mark> d_marks;
    std::vector<std::string> d_warnings;
    owned<gpufft_packet_file> d_file{nullptr, gpufft_packet_file_destroy};
};

std::vector<gpufft_packet_stream> packet_streams(int descriptor)
{
    std::vector<gpufft_packet_stream> streams(GPUFFT_MAX_PACKET_STREAMS);
    size_t count = 0;
    check(gpufft_packet_file_survey(descriptor, streams.data(), &count));
    streams.resize(count);
    return streams;
}

} // namespace

void bind_packets(py::module_ &module)
{
    using stream = gpufft_packet_stream;
    py::class_<stream>(module, "PacketStream")
        .def_readonly("stream_id", &stream::stream_id)
        .def_readonly("address", &stream::address)
        .def_readonly("port", &stream::port)
        .def_readonly("bits", &stream::bits)
        .def_readonly("most_bits", &stream::most_bits)
        .def_readonly("seems_floats", &stream::seems_floats)
        .def_readonly("refusal", &stream::refusal)
        .def_readonly("bandwidth", &stream::bandwidth_hz)
        .def_readonly("sample_rate", &stream::sample_rate_hz);
    module.def("packet_streams", &packet_streams, "descriptor"_a, without_gil());

    py::class_<packet_file>(module, "PacketFile")
        .def(py::init<int, const stream &, const std::string &, const py::dict &>(), "descriptor"_a,
             "stream"_a, "format"_a, "stated"_a)
        .def("read", &packet_file::read, "out"_a.noconvert())
        .def("counts", &packet_file::counts);
}
