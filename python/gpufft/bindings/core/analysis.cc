/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What takes the rows of analyze(), which never enter Python. */

#include "rows.h"

#include <gpufft/csv_log.h>
#include <gpufft/overview.h>

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <map>
#include <utility>
#include <vector>

using namespace py::literals;

namespace
{

class csv_log
{
public:
    csv_log(const std::string &path, size_t bins, bool append, double interval_s) : d_bins(bins)
    {
        gpufft_csv_log_config config{};
        config.path = path.c_str();
        config.bins = bins;
        config.interval_s = interval_s;
        config.overwrite = !append;
        config.append = append;
        d_log = create(gpufft_csv_log_create, gpufft_csv_log_destroy, &config);
    }

    void process(rows &in)
    {
        in.require_bins(d_bins);
        /* The log takes rows even while it cannot write. */
        gpufft_status status = GPUFFT_OK;
        for (size_t row = 0; row < in.count; row++) {
            status = gpufft_csv_log_process(d_log.get(), in.trace(GPUFFT_TRACE_MEAN, row),
                                            &in.facts[row]);
            if (status != GPUFFT_ERROR_FILE)
                check(status);
        }
        check(status);
    }

    void flush() { check(gpufft_csv_log_flush(d_log.get())); }

private:
    size_t d_bins;
    owned<gpufft_csv_log> d_log{nullptr, gpufft_csv_log_destroy};
};

/** Those of each tuning. */
class totals
{
public:
    explicit totals(size_t bins) : d_bins(bins) {}
    totals(const totals &) = delete;
    totals &operator=(const totals &) = delete;

    void process(rows &in)
    {
        in.require_bins(d_bins);
        for (size_t row = 0; row < in.count; row++)
            check(gpufft_totals_process(
                at(in.facts[row].center_freq_hz), in.trace(GPUFFT_TRACE_MEAN, row),
                in.trace(GPUFFT_TRACE_MAX, row), in.trace(GPUFFT_TRACE_MIN, row), &in.facts[row]));
    }

    std::vector<double> centers_hz() const
    {
        std::vector<double> found;
        for (const auto &tuning : d_totals)
            found.push_back(tuning.first);
        return found;
    }

    rows take(double center_hz)
    {
        rows out(d_bins, 1, "cpu");
        if (gpufft_totals_read(at(center_hz), out.trace(GPUFFT_TRACE_MEAN),
                               out.trace(GPUFFT_TRACE_MAX), out.trace(GPUFFT_TRACE_MIN),
                               out.facts.data()))
            out.count = 1;
        d_totals.erase(center_hz);
        return out;
    }

private:
    gpufft_totals *at(double center_hz)
    {
        if (d_totals.count(center_hz) == 0)
            d_totals.emplace(center_hz,
                             create(gpufft_totals_create, gpufft_totals_destroy, d_bins));
        return d_totals.at(center_hz).get();
    }

    size_t d_bins;
    std::map<double, owned<gpufft_totals>> d_totals;
};

class waterfall
{
public:
    waterfall(size_t lines, size_t columns, double lower_hz, double upper_hz, uint64_t line_samples)
    {
        const gpufft_waterfall_config config{lines, columns, lower_hz, upper_hz, line_samples};
        d_waterfall = create(gpufft_waterfall_create, gpufft_waterfall_destroy, &config);
    }

    void process(rows &in)
    {
        for (size_t row = 0; row < in.count; row++)
            check(gpufft_waterfall_process(d_waterfall.get(), in.trace(GPUFFT_TRACE_MAX, row),
                                           in.bins, &in.facts[row]));
    }

    py::tuple read() const
    {
        const gpufft_waterfall_view view = gpufft_waterfall_read(d_waterfall.get());
        return py::make_tuple(py::array_t<float>({view.lines, view.columns}, view.cells),
                              view.line_samples);
    }

private:
    owned<gpufft_waterfall> d_waterfall{nullptr, gpufft_waterfall_destroy};
};

} // namespace

void bind_analysis(py::module_ &module)
{
    py::class_<csv_log>(module, "CsvLog")
        .def(py::init<const std::string &, size_t, bool, double>(), "path"_a, "bins"_a, "append"_a,
             "interval_s"_a)
        .def("process", &csv_log::process, "rows"_a, without_gil())
        .def("flush", &csv_log::flush, without_gil());

    py::class_<totals>(module, "Totals")
        .def(py::init<size_t>(), "bins"_a)
        .def("process", &totals::process, "rows"_a, without_gil())
        .def("centers_hz", &totals::centers_hz)
        .def("take", &totals::take, "center_hz"_a);

    py::class_<waterfall>(module, "Waterfall")
        .def(py::init<size_t, size_t, double, double, uint64_t>(), "lines"_a, "columns"_a,
             "lower_hz"_a, "upper_hz"_a, "line_samples"_a)
        .def("process", &waterfall::process, "rows"_a, without_gil())
        .def("read", &waterfall::read);
}
