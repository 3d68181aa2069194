/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What packets are read with, from the network or from a capture. */

#include "core.h"

#include <gpufft/packets.h>

#include <pybind11/stl.h>

#include <utility>
#include <vector>

using namespace py::literals;

namespace
{

/** Keeps what a read tells, until it returns. _core.pyi names the fields. */
class listener
{
public:
    using mark = std::tuple<size_t, bool, uint64_t, std::pair<uint64_t, double>, double, double>;
    using outcome = std::tuple<size_t, std::vector<mark>, std::vector<std::string>>;

    listener(const listener &) = delete;
    listener &operator=(const listener &) = delete;

protected:
    listener(const std::string &format, const py::dict &stated)
    {
        check(gpufft_format_parse(format.c_str(), &d_config.format));
        d_config.bits = stated["bits"].cast<size_t>();
        d_config.sample_rate_hz = stated["sample_rate"].cast<double>();
        d_config.center_freq_hz = stated["center_freq"].cast<double>();
        check(gpufft_byte_order_parse(stated["byte_order"].cast<std::string>().c_str(),
                                      &d_config.byte_order));
        for (const auto &name : stated["overrides"].cast<std::vector<std::string>>()) {
            gpufft_override which{};
            check(gpufft_override_parse(name.c_str(), &which));
            d_config.overrides |= which;
        }
        d_config.always_dated = true;
        d_config.context = this;
        d_config.on_mark = [](void *self, const gpufft_packet_mark *told) {
            static_cast<listener *>(self)->d_marks.emplace_back(
                told->offset, told->is_break, told->lost_samples,
                std::pair(told->time.seconds, told->time.fraction), told->sample_rate_hz,
                told->center_freq_hz);
        };
        d_config.on_warning = [](void *self, const char *text) {
            static_cast<listener *>(self)->d_warnings.emplace_back(text);
        };
    }

    template <class Read>
    outcome listen(bytes &out, Read read)
    {
        void *samples = out.mutable_data();
        const size_t room = out.size() / gpufft_format_bytes(d_config.format);
        const released_gil release;
        size_t written = 0;
        check(read(samples, room, &written));
        return {written, std::exchange(d_marks, {}), std::exchange(d_warnings, {})};
    }

    gpufft_packet_config d_config{};
    std::vector<std::string> d_warnings;

private:
    std::vector<mark> d_marks;
};

class receiver : listener
{
public:
    receiver(const std::string &host, uint16_t port, const std::string &format,
             const py::dict &stated, const std::string &protocol, std::optional<uint32_t> stream_id,
             const std::string &interface, size_t buffer_bytes)
        : listener(format, stated)
    {
        gpufft_packet_receiver_config config{host.c_str(), port, interface.c_str(), buffer_bytes,
                                             d_config};
        check(gpufft_protocol_parse(protocol.c_str(), &config.packets.protocol));
        config.packets.stream_ids = stream_id ? &*stream_id : nullptr;
        config.packets.stream_count = stream_id.has_value();
        d_receiver = create(gpufft_packet_receiver_create, gpufft_packet_receiver_destroy, &config);
    }

    outcome read(bytes &out)
    {
        return listen(out, [this](void *samples, size_t room, size_t *written) {
            return gpufft_packet_receiver_read(d_receiver.get(), &samples, room, written);
        });
    }

    std::vector<std::string> await_stream()
    {
        check(gpufft_packet_receiver_await_stream(d_receiver.get()));
        return std::exchange(d_warnings, {});
    }

    void set_format(const std::string &format)
    {
        gpufft_format parsed{};
        check(gpufft_format_parse(format.c_str(), &parsed));
        check(gpufft_packet_receiver_set_format(d_receiver.get(), parsed));
        d_config.format = parsed;
    }

    auto info() const { return gpufft_packet_receiver_read_info(d_receiver.get()); }
    bool skip_backlog() { return gpufft_packet_receiver_skip_backlog(d_receiver.get()); }
    void close() { d_receiver.reset(); }

private:
    owned<gpufft_packet_receiver> d_receiver{nullptr, gpufft_packet_receiver_destroy};
};

class file : listener
{
public:
    file(int descriptor, const gpufft_packet_stream &stream, const std::string &format,
         const py::dict &stated)
        : listener(format, stated)
    {
        const gpufft_packet_file_config config{descriptor, stream, d_config};
        d_file = create(gpufft_packet_file_create, gpufft_packet_file_destroy, &config);
    }

    outcome read(bytes &out)
    {
        return listen(out, [this](void *samples, size_t room, size_t *written) {
            return gpufft_packet_file_read(d_file.get(), samples, room, written);
        });
    }

    auto counts() const { return gpufft_packet_file_read_counts(d_file.get()); }

private:
    owned<gpufft_packet_file> d_file{nullptr, gpufft_packet_file_destroy};
};

std::vector<gpufft_packet_stream> survey(int descriptor)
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
    using counts = gpufft_packet_counts;
    py::class_<counts>(module, "PacketCounts")
        .def_readonly("lost_samples", &counts::lost_samples)
        .def_readonly("lost", &counts::lost_packets)
        .def_readonly("late", &counts::late_packets)
        .def_readonly("repeated", &counts::repeated_packets)
        .def_readonly("malformed", &counts::malformed_packets);

    using info = gpufft_packet_receiver_info;
    py::class_<info>(module, "PacketInfo")
        .def_readonly("port", &info::port)
        .def_readonly("counts", &info::counts)
        .def_readonly("has_begun", &info::has_begun)
        .def_readonly("bits", &info::bits)
        .def_readonly("sample_rate", &info::sample_rate_hz)
        .def_readonly("center_freq", &info::center_freq_hz);

    py::class_<receiver>(module, "PacketReceiver")
        .def(py::init<const std::string &, uint16_t, const std::string &, const py::dict &,
                      const std::string &, std::optional<uint32_t>, const std::string &, size_t>(),
             "host"_a, "port"_a, "format"_a, "stated"_a, py::kw_only(), "protocol"_a = "vita49",
             "stream_id"_a = py::none(), "interface"_a = "", "buffer_bytes"_a = 0)
        .def("read", &receiver::read, "out"_a.noconvert())
        .def("skip_backlog", &receiver::skip_backlog, without_gil())
        .def("close", &receiver::close, without_gil())
        .def("await_stream", &receiver::await_stream, without_gil())
        .def("set_format", &receiver::set_format, "format"_a)
        .def_property_readonly("info", &receiver::info);

    using stream = gpufft_packet_stream;
    py::class_<stream>(module, "PacketStream")
        .def_readonly("stream_id", &stream::stream_id)
        .def_readonly("address", &stream::address)
        .def_readonly("port", &stream::port)
        .def_readonly("bits", &stream::bits)
        .def_readonly("most_bits", &stream::most_bits)
        .def_readonly("seems_floats", &stream::seems_floats)
        .def_readonly("refusal", &stream::refusal)
        .def_readonly("sample_rate", &stream::sample_rate_hz);
    module.def("survey_packets", &survey, "descriptor"_a, without_gil());

    py::class_<file>(module, "PacketFile")
        .def(py::init<int, const stream &, const std::string &, const py::dict &>(), "descriptor"_a,
             "stream"_a, "format"_a, "stated"_a)
        .def("read", &file::read, "out"_a.noconvert())
        .def_property_readonly("counts", &file::counts);
}
