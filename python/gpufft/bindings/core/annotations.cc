/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "core.h"

#include <gpufft/annotation_log.h>

using namespace py::literals;

namespace
{

/** For a recording that brings its own metadata. */
class annotation_log
{
public:
    annotation_log(const std::string &path, const std::string &metadata)
    {
        gpufft_annotation_log_config config{};
        config.path = path.c_str();
        config.metadata = metadata.c_str();
        d_log = create(gpufft_annotation_log_create, gpufft_annotation_log_destroy, &config);
    }

    void add(const py::dict &fields, const std::string &unit)
    {
        const gpufft_event event = to_event(fields);
        check(gpufft_annotation_log_add(d_log.get(), &event, unit.c_str()));
    }

    void add_json(uint64_t sample_start, const std::string &members)
    {
        check(gpufft_annotation_log_add_json(d_log.get(), sample_start, members.c_str()));
    }

    void flush()
    {
        check(gpufft_annotation_log_flush(d_log.get()));
        gpufft_annotation_log_tidy(d_log.get());
    }

private:
    owned<gpufft_annotation_log> d_log{nullptr, gpufft_annotation_log_destroy};
};

} // namespace

void bind_annotations(py::module_ &module)
{
    module.def("sigmf_extension", [] { return GPUFFT_SIGMF_EXTENSION; });
    py::class_<annotation_log>(module, "AnnotationLog")
        .def(py::init<const std::string &, const std::string &>(), "path"_a, "metadata"_a)
        .def("add", &annotation_log::add, "event"_a, "unit"_a)
        .def("add_json", &annotation_log::add_json, "sample_start"_a, "members"_a)
        .def("flush", &annotation_log::flush, without_gil());
}
