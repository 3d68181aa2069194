/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks.h"
#include "blocks/sinks/store_feed.h"
#include "callback.h"

#include <gpufft/summary.h>

namespace
{

using gr::gpufft::internal::store_batch;
using gr::gpufft::internal::store_feed;

template <class Record>
py::bytes packed(const std::vector<Record> &records)
{
    return {reinterpret_cast<const char *>(records.data()), records.size() * sizeof(Record)};
}

/** The arguments of Batch.unpack() in _store/batch.py. */
py::tuple to_python(const store_batch &batch)
{
    py::list recordings;
    for (const store_batch::recording &each : batch.recordings)
        recordings.append(py::make_tuple(each.time, each.freq_lower_hz, py::bytes(each.path)));
    return py::make_tuple(packed(batch.spectra), packed(batch.levels), packed(batch.events),
                          packed(batch.readings), recordings, batch.stopped);
}

store_feed::sptr make_store_feed(int bins, double step_s, const py::function &function)
{
    const auto write = [held = callback(function)](const std::function<store_batch()> &take) {
        held.call([&](const py::function &store) {
            store(py::cpp_function([&take] { return to_python(released(take)); }));
        });
    };
    return store_feed::make(bins, step_s, write);
}

} // namespace

void bind_store(py::module_ &module)
{
    block_class<store_feed, gr::gpufft::block>(module, "_store_feed", "Gathers what a store keeps.")
        .def(py::init(&make_store_feed), py::arg("bins"), py::arg("step_s"), py::arg("write"));
    module.attr("_GAP_S") = GPUFFT_SUMMARY_GAP_S;
}
