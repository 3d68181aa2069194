/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The cases of each kernel. */

#include "selftest/cases.h"
#include "dsp/sums.h"

#include <string.h>

static bool doubles; /* Without them, a device has no kernels in double precision. */

static void *spectra_with_a_spoiled_one(size_t frames, size_t bins)
{
    float *spectra = complexes(frames * bins), *frame = spectra + 2 * bins * below(frames);
    for (size_t i = 0; i < 2 * bins; i++)
        frame[i] = NAN;
    return spectra;
}

static double *scales(size_t count)
{
    double *values = buffer(DOUBLES, count);
    for (size_t i = 0; i < count; i++)
        values[i] += 1.5;
    return values;
}

static void in_each_format(uint32_t size, gpufft_format format)
{
    for (uint32_t kind = 0; kind < 3; kind++) {
        gpufft_gather_params p = {.frames = 3,
                                  .size = size,
                                  .hop = 1 + below(size),
                                  .folds = 1,
                                  .rotate = below(size),
                                  .format = format,
                                  .real_output = GPUFFT_PARTS(format) == 1 && below(2)};
        if (kind == 2) {
            p.folds = 3;
            p.rotate_step = size - p.hop;
            p.padding = below(size);
            p.silent = below(2 * size);
        }
        const gpufft_gather_buffers b = {samples(format, 2 * p.hop + p.folds * size),
                                         kind ? buffer(FLOATS, p.folds * size) : NULL,
                                         complexes(3 * size)};
        COMPARE(gpufft_gather, p, b);
    }

    const uint32_t hop = 1 + below(size), count = 2 * hop + 1 + below(size);
    const gpufft_overlap_params cut = {3, size, hop, count, below(count), format};
    const gpufft_overlap_buffers framed = {samples(format, count), complexes(3 * size)};
    COMPARE(gpufft_overlap, cut, framed);

    const gpufft_mix_params mix = {0xfedcba9876543210, 0x123456789abcdef1, size, format};
    const gpufft_mix_buffers mixed = {samples(format, size), complexes(size)};
    COMPARE(gpufft_mix, mix, mixed);
}

static void around_transforms(uint32_t length)
{
    for (uint32_t kind = 0; kind <= GPUFFT_OUTPUT_DB; kind++) {
        const gpufft_arrange_params p = {2, {2, 3, length}, {1, 2, below(length)}, 0, kind};
        const gpufft_arrange_buffers b = {(void *)spoiled(24 * length), complexes(12 * length),
                                          NULL};
        COMPARE(gpufft_arrange, p, b);

        uint32_t *map = buffer(BYTES, length * sizeof *map);
        for (size_t i = 0; i < length; i++)
            map[i] = below(7);
        const gpufft_arrange_params mapped = {2, {1, 1, 7}, {0}, length, kind};
        const gpufft_arrange_buffers with_map = {complexes(14), complexes(2 * length), map};
        COMPARE(gpufft_arrange, mapped, with_map);
    }
    for (uint32_t kind = 0; kind < (doubles ? 8 : 4); kind++) {
        const gpufft_recast_params p = {1, {2, 3, length}, kind & 1, kind >> 1 & 1, kind >> 2};
        const contents values = p.double_precision ? DOUBLES : FLOATS;
        const gpufft_recast_buffers b = {buffer(values, 12 * (length + 1)),
                                         buffer(values, 12 * (length + 1))};
        COMPARE(gpufft_recast, p, b);
    }
    for (uint32_t wide = 0; wide < 2; wide++) {
        const gpufft_transpose_params p = {2, length, 3, wide};
        const gpufft_transpose_buffers b = {buffer(BYTES, 96 * length), buffer(BYTES, 96 * length)};
        COMPARE(gpufft_transpose, p, b);
    }
}

static void of_filters(uint32_t hop, uint32_t parts, uint32_t decimation)
{
    const uint32_t taps = 3 + below(40), size = hop + taps - 1,
                   first = below(min_size(decimation, hop));
    const uint32_t outputs = divide_up(3 * hop - below(hop) - first, decimation);
    const gpufft_save_params save = {
        3,          size,    hop, parts, first,
        decimation, outputs, 0,   0,     decimation > 1 && parts == 2 ? 0x123456789abcdef1 : 0};
    const gpufft_save_buffers saved = {buffer(FLOATS, 3 * size * parts),
                                       buffer(FLOATS, outputs * parts)};
    COMPARE(gpufft_save, save, saved);

    const gpufft_spoil_params spoil = {
        2 * hop + size, parts, taps,        taps - 1 + first,      decimation,
        outputs,        3,     below(taps), decimation > 1 ? 2 : 0};
    float *stream = spoiled(spoil.sample_count * parts);
    stream[spoil.first / (spoil.gap + 1) * parts + parts - 1] = NAN;
    const gpufft_spoil_buffers reached = {stream, buffer(FLOATS, 3 * outputs)};
    COMPARE(gpufft_spoil, spoil, reached);

    gpufft_fir_params fir = {.count = hop, .step = parts, .reach = below(GPUFFT_FIR_REACH + 1)};
    for (uint32_t k = 0; k <= fir.reach; k++)
        fir.taps[k] = k % 3 == 2 ? 0 : 1 / (1 + (float)k);
    const gpufft_fir_buffers filtered = {complexes((hop - 1) * fir.step + 2 * fir.reach + 1),
                                         complexes(hop)};
    COMPARE(gpufft_fir, fir, filtered);
}

static gpufft_oscillator *oscillators(size_t channels, uint32_t size)
{
    gpufft_oscillator *each = buffer(BYTES, channels * sizeof *each);
    for (size_t i = 0; i < channels; i++)
        each[i].bin = i < 3 ? i * (size - 1) / 2 : below(size);
    return each;
}

static void of_channels(uint32_t width)
{
    for (uint32_t kind = 0; kind < 8; kind++) {
        const gpufft_slice_params p = {2, 4, 4 * width, width, 1 + kind / 2, kind % 2};
        const gpufft_slice_buffers b = {complexes(2 * p.size), complexes(4 * p.aliases * width),
                                        oscillators(4, p.size), complexes(8 * width)};
        COMPARE(gpufft_slice, p, b);
    }
    const uint32_t hop = width < 100 ? 300 : 2;
    const gpufft_derotate_params p = {1000000000000, 2 * hop - 1, width, hop + 3, 2, hop, 7};
    const gpufft_derotate_buffers b = {complexes(2 * width * p.bins), oscillators(width, 1),
                                       complexes(p.steps * width)};
    COMPARE(gpufft_derotate, p, b);
}

static void of_ports(uint32_t count)
{
    for (uint32_t kind = 0; kind < 8; kind++) {
        const uint32_t ports = kind == 6 ? GPUFFT_DEALT_PORTS : 1 + below(4);
        const gpufft_deal_params p = {count, ports, ports + below(3), 1 + kind % 2 * 2,
                                      1 << kind / 2};
        const size_t bytes = count * p.words * p.word_bytes;
        gpufft_deal_buffers b = {.input = buffer(BYTES, bytes * p.step)};
        for (size_t port = 0; port < ports; port++)
            b.output[port] = buffer(BYTES, bytes);
        COMPARE(gpufft_deal, p, b);
    }
}

/** Three pieces, of which the first has empty segments and the last is left open. */
static gpufft_join_params pieces(uint32_t bins, gpufft_term term, uint32_t traces,
                                 bool double_precision)
{
    const gpufft_sums sums = {.shape.sum = {.segment_frames = 3,
                                            .bins = bins,
                                            .term = term,
                                            .traces = traces,
                                            .double_precision = double_precision}};
    return gpufft_sums_cut(&sums, 13, 5, 7);
}

static void of_sums(uint32_t bins, gpufft_term term, uint32_t traces, bool double_precision)
{
    gpufft_join_params p = pieces(bins, term, traces, double_precision);
    const contents values = double_precision ? DOUBLES : FLOATS,
                   partial = term >= GPUFFT_TERM_POWER ? DOUBLES : FLOATS;
    const size_t segments = p.sum.pieces * p.sum.segments, points = p.sum.frames * bins;
    const size_t columns = GPUFFT_SUM_COLUMNS(&p.sum),
                 wanted = gpufft_trace_rank(&p.sum, GPUFFT_MAX_TRACES);
    const gpufft_sum_buffers summed = {
        term == GPUFFT_TERM_TRACES ? spectra_with_a_spoiled_one(p.sum.frames, bins)
        : double_precision         ? buffer(DOUBLES, 2 * points)
                                   : spoiled(2 * points),
        buffer(values, 2 * points), uniform(bins, 0, 1),
        buffer(partial, wanted * segments * columns), buffer(BYTES, 4 * segments)};
    COMPARE(gpufft_sum, p.sum, summed);

    p.rows = 2;
    p.resume = below(2);
    if (below(3) == 0) { /* Or one piece goes on with a row, and leaves it open. */
        p.rows = 0;
        p.resume = p.sum.pieces = 1;
        p.sum.segments = below(3);
    }
    p.db = below(2);
    p.doubled = below(bins);
    uint32_t *good = buffer(BYTES, 4 * segments);
    for (size_t segment = 0; segment < segments; segment++)
        good[segment] = segment < p.sum.segments ? 0 : below(4);
    gpufft_join_buffers joined = {.partial = partial == DOUBLES
                                                 ? buffer(DOUBLES, segments * columns)
                                                 : uniform(wanted * segments * columns, 0, 9),
                                  .good = good,
                                  .before = scales(wanted * columns + 1),
                                  .after = buffer(DOUBLES, wanted * columns + 1),
                                  .scale = scales(bins),
                                  .row_good = buffer(BYTES, 8 * p.rows)};
    for (size_t trace = 0; trace < GPUFFT_MAX_TRACES; trace++)
        joined.output[trace] = buffer(values, p.rows * columns);
    COMPARE(gpufft_join, p, joined);
}

static void of_welch(uint32_t size, gpufft_format format, uint32_t traces)
{
    const gpufft_sum_params sum = pieces(size, GPUFFT_TERM_TRACES, traces, false).sum;
    const gpufft_welch_params p = {{.frames = sum.frames,
                                    .size = size,
                                    .hop = size - below(size / 2),
                                    .folds = 1,
                                    .format = format},
                                   sum};
    /* Transforms differ in their last digits, so no threshold is near a level. */
    float *threshold = buffer(FLOATS, size);
    for (size_t bin = 0; bin < size; bin++)
        threshold[bin] = threshold[bin] > 0 ? 1e9F : -1;
    const size_t segments = sum.pieces * sum.segments,
                 bytes = sizeof(gpufft_complex) * sum.frames * size;
    const gpufft_welch_buffers b = {
        .gather = {samples(format, sum.frames * size), below(4) ? buffer(FLOATS, size) : NULL,
                   buffer(SCRATCH, bytes)},
        .sum = {.x = buffer(SCRATCH, bytes),
                .threshold = threshold,
                .partial =
                    buffer(FLOATS, gpufft_trace_rank(&sum, GPUFFT_MAX_TRACES) * segments * size),
                .good = buffer(BYTES, 4 * segments)}};
    COMPARE(gpufft_welch, p, b);
}

static void of_screens(uint32_t bins, bool db, uint32_t rows, uint32_t line_rows, bool bounded)
{
    const gpufft_screen_params p = {.weight = 3,
                                    .rows = rows,
                                    .bins = bins,
                                    .db = db,
                                    .first_summed = below(rows),
                                    .line_rows = line_rows};
    const size_t flag_bytes = sizeof(uint32_t) * rows * (GPUFFT_FLAG_WORDS(bins) + 1);
    float *levels = db ? uniform(rows * bins, -20, 0) : uniform(rows * bins, 0.01F, 1);
    levels[below(rows * bins)] = NAN;
    levels[below(rows * bins)] = db ? GPUFFT_FLOOR_DB : 0;
    const gpufft_screen_buffers b = {levels,
                                     bounded ? uniform(bins, 0.9F, 1.3F) : NULL,
                                     uniform(bins, 0, 0.0101F),
                                     uniform(bins, 0.99F, 9),
                                     memset(buffer(BYTES, flag_bytes), 0, flag_bytes),
                                     buffer(FLOATS, rows * bins),
                                     buffer(LONG_SUMS, 2 * bins)};
    COMPARE(gpufft_screen, p, b);
}

static void of_rows(uint32_t bins, bool flag)
{
    const uint32_t groups = 1 + below(flag ? bins : min_size(bins, 40));
    /* Only wide groups take the faster form. */
    const uint32_t counts[] = {groups, 1 + bins / 70, 1};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        const gpufft_condense_params condense = {3, bins, counts[i], flag};
        const gpufft_condense_buffers condensed = {buffer(FLOATS, 3 * bins),
                                                   buffer(FLOATS, 3 * counts[i])};
        COMPARE(gpufft_condense, condense, condensed);
    }

    const uint32_t frames = bins < 1000 ? GPUFFT_HISTOGRAM_FRAMES + 3 : 3;
    const gpufft_histogram_params histogram = {frames, bins, groups, 17, -20, 0.75F};
    const gpufft_histogram_buffers counted = {spectra_with_a_spoiled_one(frames, bins),
                                              scales(bins), buffer(COUNTS, 17 * groups)};
    COMPARE(gpufft_histogram, histogram, counted);

    of_screens(bins, flag, 19, 0, false);
    of_screens(bins, flag, 3, 2, true);
    /* A line of more rows than a group of threads takes at a time, and a short one. */
    of_screens(bins, flag, bins < 1000 ? 150 : 37, 140, true);
}

static void of_tapers(uint32_t size)
{
    for (uint32_t kind = 0; kind < 18; kind++) {
        const gpufft_taper_params p = {.frames = 5,
                                       .size = size,
                                       .fft_size = size + below(3),
                                       .first = 1,
                                       .hop = size / 2 + 1,
                                       .lead = 1,
                                       .series_frames = 3,
                                       .last_hop = size + 2,
                                       .detrend = kind % 3,
                                       .double_precision = kind / 3 % 2,
                                       .real = kind >= 6,
                                       .real_output = kind >= 12};
        if (p.double_precision && !doubles)
            continue;
        const contents values = p.double_precision ? DOUBLES : FLOATS;
        const size_t parts = p.real ? 1 : 2;
        void *stream = buffer(values, parts * (gpufft_frame_start(&p, 4) + size));
        gpufft_store_wide(p.double_precision, stream, parts, NAN);
        const gpufft_taper_buffers b = {
            stream, buffer(DOUBLES, size), buffer(values, 10 * p.fft_size),
            buffer(SCRATCH, 5 * divide_up(size, GPUFFT_TAPER_TILE) * sizeof(gpufft_trend))};
        COMPARE(gpufft_taper, p, b);
    }
}

static void of_items(uint32_t count)
{
    for (uint32_t kind = 0; kind < 8; kind++) {
        const uint32_t from = kind % 2 ? below(3) : 1, to = kind % 2 ? 1 + below(2) : 1;
        const gpufft_pick_params p = {
            3, count, 1 << kind / 2, count * from + 2, from, count * to + 1, to, kind % 3};
        uint32_t *starts = kind % 4 == 0 ? buffer(BYTES, 4 * p.lines) : NULL;
        for (size_t i = 0; starts && i < p.lines; i++)
            starts[i] = below(2 * p.from_line);
        const gpufft_pick_buffers b = {buffer(BYTES, p.lines * p.from_line * p.word_bytes),
                                       buffer(BYTES, p.lines * p.to_line * p.word_bytes), starts};
        COMPARE(gpufft_pick, p, b);
    }
    for (uint32_t kind = 0; kind < 3 * 8 * 2; kind++) {
        gpufft_unpack_params p = {.zero = 1.5,
                                  .scale = 0.25,
                                  .count = count,
                                  .parts = 1 + below(2),
                                  .part_bytes = 1 + kind % 8,
                                  .number = kind / 8 % 3,
                                  .big_endian = kind / 24};
        p.stride_bytes = p.parts * p.part_bytes * (1 + below(2));
        if (!gpufft_can_unpack(p.number, p.part_bytes))
            continue;
        const gpufft_unpack_buffers b = {buffer(BYTES, count * p.stride_bytes), complexes(count)};
        COMPARE(gpufft_unpack, p, b);
    }
}

void gpufft_try_kernels(const gpufft_trial *trial, const uint32_t *widths, size_t width_count)
{
    const gpufft_device *device = trial->device;
    doubles = device->capabilities.doubles;
    begin_comparing(trial);
    for (size_t i = 0; i < width_count; i++) {
        const uint32_t width = widths[i];
        for (gpufft_format format = 0; gpufft_format_bytes(format); format++)
            in_each_format(width, format);
        around_transforms(width);
        of_resamplers(width);
        of_channels(width);
        of_ports(width);
        of_tapers(width);
        of_items(width);
        of_sums(width, GPUFFT_TERM_VALUE, 1, false);
        of_running_sums(width);
        for (uint32_t traces = 1; traces < 16; traces++)
            of_sums(width, GPUFFT_TERM_TRACES, traces, false);
        for (uint32_t flag = 0; flag < 2; flag++) {
            of_medians(width, flag && doubles);
            of_sums(width, GPUFFT_TERM_POWER, 1, flag && doubles);
            of_sums(width, GPUFFT_TERM_CROSS, 1, flag && doubles);
            of_filters(width, 1 + flag, 1);
            of_filters(width, 1 + flag, 5);
            of_rows(width, flag);
        }
        of_values(width);
        of_finding(width);
    }
    of_running_sums(2);
    of_long_resamplers();
    of_tapers(1000);
    of_tapers(GPUFFT_TAPER_TILE + 6);
    for (uint32_t size = device->capabilities.smallest_welch; gpufft_device_has_welch(device, size);
         size *= 2)
        for (gpufft_format format = 0; format <= GPUFFT_FORMAT_CU8; format++)
            of_welch(size, format, 1 + below(15));
    if (device->capabilities.spectrograms)
        of_spectrograms();
    end_comparing();
}
