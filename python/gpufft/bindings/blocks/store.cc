/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks.h"
#include "blocks/sinks/store_feed.h"
#include "callback.h"

#include <gpufft/summary.h>

namespace
{

using namespace gr::gpufft::internal;

py::dtype dtype_of(const gpufft_table &table)
{
    py::list columns;
    for (const gpufft_table &part : {gpufft_record_head, table})
        for (const gpufft_field &field : part)
            columns.append(py::make_tuple(field.name, gpufft_field_is_real(&field) ? "f8" : "i8"));
    return py::dtype::from_args(columns);
}

template <class Item>
py::array to_array(const py::dtype &type, const std::vector<Item> &items)
{
    const auto count = static_cast<py::ssize_t>(items.size() * sizeof(Item)) / type.itemsize();
    return {type, count, items.data()};
}

py::array to_array(const records &list)
{
    return to_array(dtype_of(*list.table), list.cells);
}

template <records findings::*list, bool clear>
py::array read_list(findings &found)
{
    std::unique_lock<std::mutex> guard(found.mutex);
    const records copy = clear ? std::exchange(found.*list, {(found.*list).table}) : found.*list;
    guard.unlock();
    return to_array(copy);
}

py::dtype spectrum_dtype()
{
    py::list columns;
    for (const char *name :
         {"time", "end_time", "observed_s", "first_bin_hz", "bin_hz", "rbw_hz", "clipped_samples"})
        columns.append(py::make_tuple(name, "f8"));
    return py::dtype::from_args(columns);
}

/** The arguments of Batch in _store/batch.py. */
py::tuple to_python(const store_batch &batch)
{
    const py::object decode = py::module_::import("os").attr("fsdecode");
    py::list recordings;
    for (const store_batch::recording &each : batch.recordings)
        recordings.append(
            py::make_tuple(each.time, each.freq_lower_hz, decode(py::bytes(each.path))));
    return py::make_tuple(to_array(spectrum_dtype(), batch.spectra),
                          to_array(py::dtype::of<float>(), batch.levels), to_array(batch.events),
                          to_array(batch.readings), recordings, batch.stopped);
}

store_feed::sptr make_store_feed(int bins, double step_s, const py::function &function,
                                 uint64_t first_sample, uint64_t end_sample)
{
    const auto write = [held = callback(function)](const std::function<store_batch()> &take) {
        held.call([&](const py::function &store) {
            store(py::cpp_function([&take] { return to_python(released(take)); }));
        });
    };
    return store_feed::make(bins, step_s, write, first_sample, end_sample);
}

} // namespace

void bind_store(py::module_ &module)
{
    block_class<store_feed, gr::gpufft::block>(module, "_store_feed", "Gathers what a store keeps.")
        .def(py::init(&make_store_feed), py::arg("bins"), py::arg("step_s"), py::arg("write"),
             py::arg("first_sample") = 0, py::arg("end_sample") = UINT64_MAX);
    module.attr("_GAP_S") = GPUFFT_SUMMARY_GAP_S;
    module.attr("_SPECTRUM") = spectrum_dtype();
    module.attr("_EVENT") = dtype_of(gpufft_event_fields);
    py::list kinds;
    for (uint64_t kind = 0; *gpufft_event_kind_word(kind); kind++)
        kinds.append(gpufft_event_kind_word(kind));
    module.attr("_KINDS") = kinds;
    module.attr("_READING") = dtype_of(gpufft_reading_fields);
    module.attr("_PEAK") = dtype_of(gpufft_peak_fields);
    module.def("_peaks_in", [](gr::gpufft::block &detector, const py::object &mean,
                               const gpufft_row &row) {
        return to_array(released(&finds_events::peaks_in, dynamic_cast<finds_events &>(detector),
                                 numbers<float>(mean, "mean"), row));
    });
    py::class_<findings, std::shared_ptr<findings>>(module, "_Findings")
        .def(py::init([](gr::gpufft::block &detector) {
                 return dynamic_cast<finds_events &>(detector).keep_findings();
             }),
             py::arg("detector"))
        .def("take_events", read_list<&findings::events, true>)
        .def("take_readings", read_list<&findings::readings, true>)
        .def("peaks", read_list<&findings::peaks, false>)
        .def("noise_floor", [](findings &found) {
            const std::lock_guard<std::mutex> guard(found.mutex);
            return found.floor.level;
        });
}
