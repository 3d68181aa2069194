/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/spectrum_csv_sink.h>

#include "blocks/scheduler/row_sink.h"

#include <gpufft/csv_log.h>

#include <filesystem>
#include <utility>

namespace gr::gpufft
{
namespace
{

class spectrum_csv_sink_impl final : public spectrum_csv_sink, public row_sink
{
public:
    spectrum_csv_sink_impl(int bins, const std::string &path,
                           const spectrum_csv_sink_options &options)
        : gr::block("gpufft_spectrum_csv_sink", input_signature(bins), io_signature::make(0, 0, 0))
    {
        d_config.path = path.c_str();
        d_config.bins = static_cast<size_t>(bins);
        d_config.interval_s = keep_zero(options.interval_s);
        d_config.overwrite = options.overwrite;
        d_config.append = options.append;
        open();

        /* Only the rows say which trace they are, so the log may have to be opened again. */
        d_path = std::filesystem::absolute(path);
        d_config.path = d_path.c_str();
        d_may_recover = std::filesystem::is_regular_file(d_path);
        d_config.overwrite = !options.append;
    }

private:
    void open() { d_log = create<decltype(d_log)>(gpufft_csv_log_create, &d_config); }

    void take(const float *levels, const std::vector<gpufft_row> &rows, gpufft_trace trace) override
    {
        if (trace != d_config.trace) {
            flush();
            d_config.trace = trace;
            open();
        }
        d_config.overwrite = false;
        d_config.append = true;
        for (size_t i = 0; i < rows.size(); i++)
            note(gpufft_csv_log_process(d_log.get(), levels + i * d_config.bins, &rows[i]));
    }

    void flush() override { note(gpufft_csv_log_flush(d_log.get())); }

    /* A disk may have room again, but a pipe's reader does not come back. */
    void note(gpufft_status status)
    {
        const bool failing = status == GPUFFT_ERROR_FILE && d_may_recover;
        if (!failing)
            check(status);
        if (std::exchange(d_failing, failing) || failing)
            set_passing_fault(failing ? gpufft_last_error() : "");
    }

    bool d_may_recover = false, d_failing = false;
    std::filesystem::path d_path;
    gpufft_csv_log_config d_config{};
    handle<gpufft_csv_log, gpufft_csv_log_destroy> d_log;
};

} // namespace

spectrum_csv_sink::sptr spectrum_csv_sink::make(int bins, const std::string &path,
                                                const spectrum_csv_sink_options &options)
{
    return gnuradio::make_block_sptr<spectrum_csv_sink_impl>(bins, path, options);
}

} // namespace gr::gpufft
