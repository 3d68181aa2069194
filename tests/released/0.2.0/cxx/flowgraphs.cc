/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/blocks/vector_sink.h>
#include <gnuradio/gpufft/array_block.h>
#include <gnuradio/gpufft/averaging.h>
#include <gnuradio/gpufft/burst_detector.h>
#include <gnuradio/gpufft/burst_extractor.h>
#include <gnuradio/gpufft/burst_sigmf_sink.h>
#include <gnuradio/gpufft/downconverter.h>
#include <gnuradio/gpufft/elementwise.h>
#include <gnuradio/gpufft/file_source.h>
#include <gnuradio/gpufft/packet_source.h>
#include <gnuradio/gpufft/radio_source.h>
#include <gnuradio/gpufft/recording_source.h>
#include <gnuradio/gpufft/shape.h>
#include <gnuradio/gpufft/spectrum_monitor.h>
#include <gnuradio/gpufft/spectrum_stitcher.h>
#include <gnuradio/top_block.h>

#include <cstdio>
#include <cstdlib>
#include <fcntl.h>

#define CHECK(condition)                                                                           \
    ((condition) ? void()                                                                          \
                 : (std::fprintf(stderr, "line %d: " #condition "\n", __LINE__), std::exit(1)))

using namespace gr::gpufft;

/* As in scene.py. */
constexpr double rate = 16384, center = 433.92e6;
constexpr size_t samples = 6 * 16384;

static void chain(const gr::top_block_sptr &graph, const std::vector<gr::basic_block_sptr> &blocks)
{
    for (size_t i = 1; i < blocks.size(); i++)
        graph->connect(blocks[i - 1], 0, blocks[i], 0);
}

static gr::basic_block_sptr scene(const gr::top_block_sptr &graph)
{
    source_options options;
    options.nthreads = 1;
    const auto file = file_source::make(2, "scene.sigmf-data", false, 0, 0, options);
    CHECK(file->seek(0, SEEK_SET));
    const auto floats = interleaved_char_to_complex::make(true, 1);
    floats->set_scale_factor(128);
    chain(graph, {file, floats});
    return floats;
}

/* The tone has an amplitude of 1/4, so each step's result is known. */
static void twins()
{
    const auto graph = gr::make_top_block("twins");
    const auto tuner = freq_xlating_fir_filter_ccf::make(8, {1}, 0, rate);
    tuner->set_taps(std::vector<float>(256, 1.0F / 256));
    tuner->set_center_freq(2048);
    const auto gain = multiply_const_cc::make(1);
    gain->set_k({0, 4});
    const auto square = multiply_conjugate_cc::make();
    const auto sum = add_ff::make();
    const auto real = complex_to_real::make();
    const auto thinned = keep_one_in_n::make(4, 1);
    thinned->set_n(2);
    const auto smooth = single_pole_iir_filter_ff::make(1);
    smooth->set_taps(0.5);
    device_options on_cpu;
    on_cpu.device = "cpu";
    const auto negate = array_block::make(
        [](const gr_vector_const_void_star &in, const gr_vector_void_star &out, size_t items) {
            for (size_t i = 0; i < items; i++)
                static_cast<float *>(out[0])[i] = -static_cast<const float *>(in[0])[i];
        },
        {4}, {4}, on_cpu);
    const auto sink = gr::blocks::vector_sink_f::make();
    chain(graph, {scene(graph), tuner, conjugate_cc::make(), gain, square, real, sum,
                  stream_to_vector::make(4, 2), multiply_const_vff::make({5, 5}),
                  integrate_ff::make(10, 2), vector_to_stream::make(4, 2), thinned, smooth,
                  nlog10_ff::make(10, 1, 3), delay::make(4, 1), head::make(4, 100), negate, sink});
    graph->connect(gain, 0, square, 1);
    graph->connect(real, 0, sum, 1);
    graph->run();
    CHECK(sink->data().size() == 100 && sink->data()[0] == 0);
    CHECK(std::abs(sink->data()[99] + 23) < 0.3);

    CHECK(interleaved_short_to_complex::make(false, true, 2)->decimation() == 2);
    CHECK(multiply_const_ff::make(2)->k() == 2 &&
          multiply_const_vcc::make({1, 2})->k().size() == 2);
    CHECK(integrate_cc::make(3)->decimation() == 3 && delay::make(8, 3)->dly() == 3);
    CHECK(complex_to_mag::make() && complex_to_mag_squared::make() && add_cc::make());
    CHECK(multiply_cc::make() && multiply_ff::make());
    CHECK(freq_xlating_fir_filter_ccc::make(1, {1}, 5, rate)->center_freq() == 5);
    CHECK(freq_xlating_fir_filter_fcc::make(1, {1}, 0, rate)->taps().size() == 1);
    CHECK(freq_xlating_fir_filter_fcf::make(2, {1}, 0, rate)->decimation() == 2);
}

static void channels()
{
    const auto graph = gr::make_top_block("channels");
    downconverter_options options;
    options.center_freq = center;
    options.split = true;
    const auto tuner = downconverter::make(rate, {center}, 16, {}, options);
    tuner->set_frequency(0, center + 2048);
    const auto sink = gr::blocks::vector_sink_c::make();
    chain(graph, {scene(graph), tuner, sink});
    graph->run();
    CHECK(tuner->output_rate() == rate / 16 && sink->data().size() == samples / 16);
    CHECK(std::abs(std::abs(sink->data()[500]) - 0.25) < 0.03);
}

static void bursts()
{
    recording input;
    input.descriptor = open("scene.sigmf-data", O_RDONLY);
    input.name = "scene";
    input.extents = {{0, 2 * samples}};
    input.encoding.is_complex = true;
    input.encoding.bits = 8;
    input.sample_rate = rate;
    input.captures[0].center_freq = center;
    input.captures[0].time = gpufft_time{1700000000, 0};
    const auto source = recording_source::make(input, recording_source_options{});

    spectrum_monitor_options measuring;
    measuring.format = source->format();
    measuring.average = 8;
    measuring.taps_per_bin = 1;
    measuring.ignore_tags = {"rx_rate"};
    const auto monitor = spectrum_monitor::make(128, source->sample_rate(), measuring);
    burst_detector_options detecting;
    detecting.exclude = {{center + 1000, center + 3000}};
    detecting.exclude_dc_hz = 200;
    const auto detector = burst_detector::make(128, detecting);
    detector->set_mask_points({{center, -30}});
    burst_extractor_options cutting;
    cutting.format = source->format();
    cutting.history_s = 10;
    cutting.pad_s = 0.02;
    cutting.min_width_hz = 1000;
    const auto extractor = burst_extractor::make(rate, cutting);
    burst_sigmf_sink_options keeping;
    keeping.max_bytes = 1000000;
    keeping.description = "A made scene";
    const auto recorder = burst_sigmf_sink::make("kept", keeping);

    const auto graph = gr::make_top_block("bursts");
    chain(graph, {source, monitor, detector});
    chain(graph, {source, extractor});
    graph->msg_connect(detector, "events", extractor, "events");
    graph->msg_connect(extractor, "bursts", recorder, "bursts");
    graph->run();
    CHECK(extractor->bursts() == recorder->recordings() && extractor->lost_bursts() == 0);
    CHECK(recorder->skipped_bursts() == 0 && recorder->error().empty());
}

static void receivers()
{
    packet_source_options packets;
    packets.protocol = "sequence";
    packets.format = "cs16";
    packets.sample_rate = rate;
    const auto source = packet_source::make("127.0.0.1", 0, packets);
    CHECK(source->port() > 0 && source->format() == "cs16" && source->packets() == 0);

    spectrum_stitcher_options joining;
    joining.output_bins = 300;
    CHECK(spectrum_stitcher::make(1024, 99e6, 102e6, joining)->frequencies()[0] == 99.005e6);
}

/* This is only compiled and linked, since a radio needs SoapySDR. */
size_t tunings()
{
    radio_source_options options;
    options.sweep = {99e6, 102e6};
    options.gain = 20;
    options.dwell_s = 0.02;
    const radio_source::sptr radio = radio_source::make("driver=gpufft_sim", 2.4e6, options);
    radio->set_gain(10);
    return radio->tunings();
}

int main()
{
    twins();
    channels();
    bursts();
    receivers();
}
