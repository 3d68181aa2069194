/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Reduces the rows of a survey to the spectra of a store. */

#include "rows.h"

#include <gpufft/summary.h>

#include <utility>
#include <vector>

using namespace py::literals;

namespace
{

/** Of the rows that start from `first_sample` up to `end_sample`. Earlier ones teach the floor. */
class summary
{
public:
    summary(size_t bins, double step_s, uint64_t first_sample, uint64_t end_sample)
        : d_bins(bins), d_first_sample(first_sample), d_end_sample(end_sample)
    {
        const gpufft_summary_config config{bins, step_s, on_spectrum, this, 0, 0};
        d_summary = create(gpufft_summary_create, gpufft_summary_destroy, &config);
    }

    void process(rows &in)
    {
        in.require_bins(d_bins);
        for (size_t row = 0; row < in.count && in.facts[row].sample_start < d_end_sample; row++) {
            if (!d_keeping && in.facts[row].sample_start >= d_first_sample) {
                flush();
                d_keeping = true;
            }
            check(gpufft_summary_process(d_summary.get(), in.trace(GPUFFT_TRACE_MEAN, row),
                                         in.trace(GPUFFT_TRACE_MAX, row), nullptr, &in.facts[row]));
        }
    }

    void flush() { gpufft_summary_flush(d_summary.get()); }

    py::tuple take() { return py::make_tuple(drained(d_spectra), drained(d_levels)); }

private:
    template <class T>
    static py::array_t<T> drained(std::vector<T> &values)
    {
        const std::vector<T> taken = std::exchange(values, {});
        return py::array_t<T>(static_cast<py::ssize_t>(taken.size()), taken.data());
    }

    static void on_spectrum(void *context, const gpufft_spectrum *made)
    {
        auto *self = static_cast<summary *>(context);
        if (!self->d_keeping)
            return;
        const double time_s = static_cast<double>(made->time.seconds) + made->time.fraction;
        self->d_spectra.insert(self->d_spectra.end(),
                               {time_s, time_s + made->duration_s, made->observed_s,
                                made->first_bin_hz, made->bin_hz, made->rbw_hz});
        for (const float *trace : {made->mean, made->max, made->occupancy})
            self->d_levels.insert(self->d_levels.end(), trace, trace + self->d_bins);
    }

    size_t d_bins;
    uint64_t d_first_sample;
    uint64_t d_end_sample;
    bool d_keeping = false;
    std::vector<double> d_spectra;
    std::vector<float> d_levels;
    owned<gpufft_summary> d_summary{nullptr, gpufft_summary_destroy};
};

} // namespace

void bind_summary(py::module_ &module)
{
    py::class_<summary>(module, "Summary")
        .def(py::init<size_t, double, uint64_t, uint64_t>(), "bins"_a, "step_s"_a, "first_sample"_a,
             "end_sample"_a)
        .def("process", &summary::process, "rows"_a, without_gil())
        .def("flush", &summary::flush, without_gil())
        .def("take", &summary::take);
}
