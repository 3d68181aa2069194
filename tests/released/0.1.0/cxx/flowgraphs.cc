/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Every C++ block in a flowgraph. It writes cxx.csv and cxx.sigmf-meta where it runs. */
#include <gnuradio/gpufft/annotation_sink.h>
#include <gnuradio/gpufft/block.h>
#include <gnuradio/gpufft/burst_detector.h>
#include <gnuradio/gpufft/channelizer.h>
#include <gnuradio/gpufft/fft.h>
#include <gnuradio/gpufft/fft_filter.h>
#include <gnuradio/gpufft/fft_nd.h>
#include <gnuradio/gpufft/spectrum_csv_sink.h>
#include <gnuradio/gpufft/spectrum_monitor.h>
#include <gnuradio/gpufft/stream_fft.h>

#include <gnuradio/blocks/message_debug.h>
#include <gnuradio/blocks/vector_sink.h>
#include <gnuradio/blocks/vector_source.h>
#include <gnuradio/top_block.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <random>

#define CHECK(...)                                                                                 \
    do {                                                                                           \
        if (!(__VA_ARGS__)) {                                                                      \
            std::fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #__VA_ARGS__);                 \
            std::exit(1);                                                                          \
        }                                                                                          \
    } while (0)

namespace gr::gpufft
{
/* A program may declare a class again. */
class GR_GPUFFT_API stream_fft;
} // namespace gr::gpufft

namespace
{

using namespace gr::gpufft;
using complexes = std::vector<gr_complex>;
using floats = std::vector<float>;

constexpr gr_complex j(0, 1);

template <class T>
bool near(const std::vector<T> &values, const std::vector<T> &wanted)
{
    return std::equal(values.begin(), values.end(), wanted.begin(), wanted.end(),
                      [](T a, T b) { return std::abs(a - b) < 1e-4; });
}

template <class Output, class Input>
std::vector<Output> through(const std::shared_ptr<device_block> &tested,
                            const std::vector<Input> &input)
{
    const auto source = gr::blocks::vector_source<Input>::make(
        input, false, tested->input_signature()->sizeof_stream_item(0) / sizeof(Input));
    const auto sink = gr::blocks::vector_sink<Output>::make(
        tested->output_signature()->sizeof_stream_item(0) / sizeof(Output));
    const auto graph = gr::make_top_block("through");
    graph->connect(source, 0, tested, 0);
    graph->connect(tested, 0, sink, 0);
    graph->run();
    const block &common = *tested;
    CHECK(common.error().empty());
    const bool on_cpu = tested->device() == "cpu";
    CHECK((tested->bytes_uploaded() == 0) == on_cpu && (tested->bytes_downloaded() == 0) == on_cpu);
    return sink->data();
}

template <class Error, class Action>
bool throws(Action action)
{
    try {
        action();
    } catch (const Error &) {
        return true;
    }
    return false;
}

void transforms()
{
    device_options options;
    options.device = "cpu";
    options.ring_bytes = 1 << 20;
    options.max_wait_s = 0.001;
    const fft_vcc::sptr forward = fft_vcc::make(4, true, {}, true, 2, options);
    CHECK(forward->device() == "cpu" && forward->nthreads() == 2);
    forward->set_nthreads(1);
    CHECK(!forward->set_window({1}) && forward->set_window({1, 2, 1, 1}));
    CHECK(near(through<gr_complex>(forward, complexes{0, 1, 0, 0}), {-2, 2.F * j, 2, -2.F * j}));

    const fft_v<float>::sptr reverse = fft_vfc::make(4, false, {});
    CHECK(near(through<gr_complex>(reverse, floats{0, 1, 0, 0}), {1, j, -1, -j}));

    const complexes square{1, 2, 3, 4};
    const fft_nd::sptr plain = fft_nd::make({2, 2}, true);
    CHECK(near(through<gr_complex>(plain, square), {10, -2, -4, 0}));
    const auto shifted = fft_nd::make({2, 2}, true, true, 2, {"auto", 0, 0.0});
    CHECK(near(through<gr_complex>(shifted, square), {0, -4, -2, 10}));

    CHECK(throws<std::invalid_argument>([] { fft_vcc::make(0, true, {}); }));
    CHECK(throws<std::runtime_error>([] { fft_nd::make({2}, true, false, 1, {"cuda:999"}); }));
}

void streams()
{
    const stream_fft::sptr plain = stream_fft::make(4);
    plain->set_window(floats{1, 2, 1, 1});
    CHECK(near(through<gr_complex>(plain, complexes{0, 1, 0, 0, 9}), {-2, 2.F * j, 2, -2.F * j}));

    stream_fft_options options;
    options.format = "s16";
    options.overlap = 0.5;
    options.window = window_spec("hann");
    options.shift = false;
    options.output = "power";
    options.nthreads = 2;
    const auto power = stream_fft::make(4, options);
    CHECK(power->bins() == 3);
    CHECK(near(through<float>(power, std::vector<int16_t>(6, 16384)), {1, 0.25, 0, 1, 0.25, 0}));
}

void filters()
{
    const complexes x{1, 2, 3, 4, 5};
    const fft_filter_ccc::sptr ccc = fft_filter_ccc::make(2, {1, j}, 2, device_options());
    CHECK(ccc->nthreads() == 2 && ccc->taps() == complexes{1, j});
    CHECK(near(through<gr_complex>(ccc, x), {1, {3, 2}, {5, 4}}));

    const fft_filter<gr_complex, float>::sptr ccf = fft_filter_ccf::make(1, {1});
    ccf->set_taps({1, -1});
    ccf->set_nthreads(2);
    CHECK(near(through<gr_complex>(ccf, x), complexes(5, 1)));
    CHECK(near(through<float>(fft_filter_fff::make(1, {1, 1}), floats{1, 2, 3}), {1, 3, 5}));

    const channelizer::sptr all = channelizer::make(2, {1, 1});
    CHECK(near(through<gr_complex>(all, x), {3, 1, 7, 1}));
    channelizer_options options;
    options.oversample_rate = 2;
    options.format = "cs16";
    options.channel_map = {0};
    options.nthreads = 2;
    const std::vector<int16_t> pairs{8192, 0, 0, 16384};
    CHECK(near(through<gr_complex>(channelizer::make(2, {1, 1}, options), pairs),
               {0.25, {0.25, 0.5}}));
}

/* Noise, and a burst of -6 dBFS at 2 kHz from row 60 to row 65. */
constexpr int bins = 64, row_samples = 8 * bins, row_count = 100, burst_bin = 42;
constexpr double rate_hz = 12800, center_hz = 100e6;

complexes scene()
{
    std::mt19937 random(1);
    const auto uniform = [&] { return static_cast<float>(random() / 0x1p32 - 0.5); };
    complexes x(row_count * row_samples);
    for (int n = 0; n < row_count * row_samples; n++) {
        x[n] = 0.01F * gr_complex{uniform(), uniform()};
        if (n >= 60 * row_samples && n < 65 * row_samples)
            x[n] += std::polar(0.5F, 6.2831853F * static_cast<float>(10 * n % bins) / bins);
    }
    return x;
}

double number(const pmt::pmt_t &dictionary, const char *key)
{
    const pmt::pmt_t value = pmt::dict_ref(dictionary, pmt::intern(key), pmt::PMT_NIL);
    return pmt::is_uint64(value) ? static_cast<double>(pmt::to_uint64(value))
                                 : pmt::to_double(value);
}

std::string text_of(const char *path)
{
    std::string text;
    std::getline(std::ifstream(path), text, '\0');
    return text;
}

spectrum_monitor::sptr make_monitor()
{
    spectrum_monitor_options options;
    options.device = "auto";
    options.format = "cf32";
    options.center_freq = 1;
    options.window = "hann";
    options.overlap = 0;
    options.average = 2;
    options.traces = {"mean", "occupancy"};
    options.unit = "dBFS";
    options.calibration_db = {10};
    options.threshold = {100};
    options.settle = 0;
    options.display_bins = bins;
    options.persistence_rate_hz = 1;
    options.persistence_decay_s = 0;
    options.persistence_min_db = -100;
    options.persistence_max_db = 10;
    options.persistence_levels = 11;
    options.persistence_bins = 16;
    options.nthreads = 2;
    const auto monitor = spectrum_monitor::make(bins, 1, options);
    monitor->set_center_freq(center_hz);
    monitor->set_sample_rate(rate_hz);
    monitor->set_time(1.7e9);
    monitor->set_average(8);
    monitor->set_threshold({0});
    return monitor;
}

burst_detector::sptr make_detector()
{
    burst_detector_options options;
    options.false_alarm_rate = 1e-10;
    options.min_snr_db = 10;
    options.mask = {-30};
    options.hysteresis_db = 3;
    options.max_gap_s = 0.05;
    options.max_gap_hz = 200;
    options.min_duration_s = 0.1;
    options.max_duration_s = 2;
    options.floor_time_s = 20;
    options.floor_width = 0.25;
    options.report_interval_s = 100;
    options.max_peaks = 1;
    options.channels = {{center_hz + 2000, 1000}};
    return burst_detector::make(bins, options);
}

void monitoring()
{
    CHECK(spectrum_monitor::make(8, 1.0)->average() == 64 && burst_detector::make(8));
    const auto monitor = make_monitor();
    const auto detector = make_detector();

    spectrum_csv_sink_options log_options;
    log_options.overwrite = true;
    log_options.append = false;
    log_options.interval_s = 2;
    const spectrum_csv_sink::sptr log = spectrum_csv_sink::make(bins, "cxx.csv", log_options);
    CHECK(throws<std::exception>([] { spectrum_csv_sink::make(bins, "cxx.csv"); }));
    annotation_sink_options notes_options;
    notes_options.overwrite = true;
    notes_options.format = "cs16";
    notes_options.description = "A made scene";
    const annotation_sink::sptr notes = annotation_sink::make("cxx.sigmf-meta", notes_options);
    CHECK(throws<std::exception>([] { annotation_sink::make("cxx.sigmf-meta"); }));

    const auto mean = gr::blocks::vector_sink_f::make(bins);
    const auto share = gr::blocks::vector_sink_f::make(bins);
    const auto events = gr::blocks::message_debug::make();
    const auto graph = gr::make_top_block("monitoring");
    graph->connect(gr::blocks::vector_source_c::make(scene()), 0, monitor, 0);
    for (const auto &reader : std::vector<gr::basic_block_sptr>{mean, detector, log})
        graph->connect(monitor, 0, reader, 0);
    graph->connect(monitor, 1, share, 0);
    graph->msg_connect(detector, "events", notes, "events");
    graph->msg_connect(detector, "events", events, "store");
    graph->run();

    CHECK(monitor->bins() == bins && monitor->average() == 8);
    CHECK(monitor->center_freq() == center_hz && monitor->sample_rate() == rate_hz);
    CHECK(monitor->frequencies().at(burst_bin) == center_hz + 2000);
    CHECK(std::abs(monitor->rbw_hz() - 300) < 1e-3);
    CHECK(std::abs(monitor->min_burst_s() - 127 / rate_hz) < 1e-9);
    CHECK(monitor->frames() == 800 && monitor->rows() == row_count);
    CHECK(monitor->spoiled_frames() == 0 && monitor->breaks() == 0);
    CHECK(std::abs(mean->data().at(62 * bins + burst_bin) - 3.98) < 0.05);
    CHECK(share->data().at(62 * bins + burst_bin) == 1 && share->data().at(burst_bin) == 0);

    /* The scheduler may end a block before it has read its last messages. */
    const pmt::pmt_t event = events->num_messages()
                                 ? events->get_message(0)
                                 : events->delete_head_nowait(pmt::intern("store"));
    CHECK(event && number(event, "sample_start") == 60 * row_samples);
    CHECK(number(event, "sample_count") == 5 * row_samples);
    CHECK(number(event, "peak_freq_hz") == center_hz + 2000);

    CHECK(detector->error().empty() && log->error().empty() && notes->error().empty());
    const std::string lines = text_of("cxx.csv"), metadata = text_of("cxx.sigmf-meta");
    CHECK(lines.rfind("2023-11-14, 22:13:20, 99993600, 100006400, ", 0) == 0);
    CHECK(std::count(lines.begin(), lines.end(), '\n') == 2);
    for (const char *word : {"\"ci16_le\"", "\"A made scene\"", "30720"})
        CHECK(metadata.find(word) != std::string::npos);
}

} // namespace

int main()
{
    transforms();
    streams();
    filters();
    monitoring();
}
