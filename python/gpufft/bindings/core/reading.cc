/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What a recording is read with by position. */

#include "../recordings.h"
#include "core.h"

using namespace py::literals;

namespace
{

class reader
{
public:
    reader(int descriptor, size_t item_bytes, const std::vector<extent_fields> &fields)
        : d_item_bytes(item_bytes)
    {
        const std::vector<gpufft_extent> extents = to_extents(fields);
        const gpufft_reader_config config{descriptor,     nullptr, item_bytes, extents.data(),
                                          extents.size(), false,   0};
        d_reader = create(gpufft_reader_create, gpufft_reader_destroy, &config);
    }

    void read_at(uint64_t first, bytes &out) const
    {
        void *items = out.mutable_data();
        const size_t count = out.size() / d_item_bytes;
        const released_gil release;
        check(gpufft_reader_read_at(d_reader.get(), first, count, items));
    }

private:
    size_t d_item_bytes;
    owned<gpufft_reader> d_reader{nullptr, gpufft_reader_destroy};
};

class unpacker
{
public:
    explicit unpacker(const encoding_fields &encoding) : d_config{to_encoding(encoding)}
    {
        d_unpacker = create(gpufft_unpacker_create, gpufft_unpacker_destroy,
                            open_device("cpu").get(), &d_config);
    }

    void process(const bytes &stored, py::array_t<float, py::array::c_style> &out)
    {
        const size_t count = stored.size() / gpufft_encoding_bytes(&d_config.encoding);
        if (static_cast<size_t>(out.size()) < count * (d_config.encoding.is_complex ? 2 : 1))
            throw py::value_error("out is too short");
        const void *input = stored.data();
        float *output = out.mutable_data();
        const released_gil release;
        check(gpufft_unpacker_process(d_unpacker.get(), input, output, count));
    }

private:
    gpufft_unpacker_config d_config;
    owned<gpufft_unpacker> d_unpacker{nullptr, gpufft_unpacker_destroy};
};

} // namespace

void bind_reading(py::module_ &module)
{
    py::class_<reader>(module, "Reader")
        .def(py::init<int, size_t, const std::vector<extent_fields> &>(), "descriptor"_a,
             "item_bytes"_a, "extents"_a)
        .def("read_at", &reader::read_at, "first"_a, "out"_a.noconvert());

    py::class_<unpacker>(module, "Unpacker")
        .def(py::init<const encoding_fields &>(), "encoding"_a)
        .def("process", &unpacker::process, "stored"_a.noconvert(), "out"_a.noconvert());
}
