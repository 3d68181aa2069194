/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finder/teller.h"

#include "detector/background.h"
#include "monitor/row_input.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_TOLD = MOST_SIGHTINGS + MOST_STEPS, MOST_REPORT_BINS = 8192 };

/* The noise has risen from this ratio up, until it falls under the second. */
#define RISE 1.8
#define FALL 1.35
/* A drift slower than this is no rise. */
#define DRIFT_S 30.0

static gpufft_span span_of(const teller *self, extent time)
{
    gpufft_span span = self->clock;
    const uint64_t first = (uint64_t)llround(time.lo);
    span.sample_start = self->origin + first;
    span.sample_count = max_size((uint64_t)llround(time.hi), first + 1) - first;
    span.time =
        gpufft_time_add(span.time, (double)(int64_t)(span.sample_start - self->clock.sample_start) /
                                       span.sample_rate_hz);
    span.unit = self->config->unit;
    return span;
}

static double hz_of(const teller *self, double frequency)
{
    return self->clock.center_freq_hz +
           (self->real ? bounded(frequency, 0, 0.5) : frequency) * self->clock.sample_rate_hz;
}

/** What turns a density into the config's unit, before any logarithm, for a bandwidth. */
static double unit_scale(const teller *self, double share)
{
    return (self->real ? 2 : 1) *
           (gpufft_unit_is_density(self->config->unit) ? 1 / self->clock.sample_rate_hz : share);
}

static bool is_excluded(const teller *self, double frequency)
{
    const gpufft_detector_config *config = &self->config->events;
    const double rate_hz = self->clock.sample_rate_hz,
                 offset = fabs(frequency + turns_to(frequency, 0));
    const double hz = hz_of(self, frequency),
                 inside = self->real ? lesser(offset, 0.5 - offset) : 0.5 - offset;
    bool excluded =
        offset * rate_hz < config->exclude_dc_hz || inside * rate_hz < config->exclude_edge_hz;
    for (size_t i = 0; i < config->exclude_count && !excluded; i++)
        excluded = hz >= config->exclude[i].lower_hz && hz <= config->exclude[i].upper_hz;
    return excluded;
}

static bool is_wanted(const teller *self, const sighting *seen)
{
    return 10 * log10(seen->level / seen->noise) >= self->config->events.min_snr_db &&
           !(is_excluded(self, seen->peak) &&
             is_excluded(self, middle_of(seen->core) - width_of(seen->core) / 4) &&
             is_excluded(self, middle_of(seen->core) + width_of(seen->core) / 4));
}

static void tell(void *context, void (*listener)(void *, const gpufft_event *),
                 const sighting *told, bool unfinished)
{
    const teller *self = context;
    if (!listener)
        return;
    sighting seen = *told;
    gpufft_sighting_center(&seen);
    const gpufft_unit unit = self->config->unit;
    const double width = lesser(width_of(seen.band), 1);
    /* A decoder needs the edges of a packet's pulses, even where noise hides their spectrum. */
    const double edges =
        seen.pause > 0 && seen.pulse_length > 0 ? lesser(5 / seen.pulse_length, 4 * width) : 0;
    const double half = lesser(greater(width, edges), 1) / 2;
    const gpufft_event event = {
        .span = span_of(self, seen.time),
        .freq_lower_hz = hz_of(self, middle_of(seen.band) - half),
        .freq_upper_hz = hz_of(self, middle_of(seen.band) + half),
        .peak_freq_hz = hz_of(self, bounded(seen.peak, seen.band.lo, seen.band.hi)),
        .level = gpufft_to_level(seen.level * unit_scale(self, seen.level_share), unit),
        .snr_db = 10 * log10(seen.level / seen.noise),
        .unfinished = unfinished,
        .occupied_bandwidth_hz =
            sqrt(greater(width * width - seen.blur * seen.blur, width * width / 9)) *
            self->clock.sample_rate_hz,
        .power = gpufft_to_level(seen.power * (self->real ? 2 : 1), unit),
        .center_hz = hz_of(self, middle_of(seen.band)),
        .kind = seen.kind,
        .overloaded = seen.overloaded};
    listener(self->config->events.context, &event);
}

gpufft_status gpufft_teller_init(teller *self, const gpufft_finder_config *config, bool real)
{
    self->config = config;
    self->real = real;
    self->trails = (trails){.config = &config->events, .tell = tell, .context = self};
    CALLOC(self->sightings, MOST_TOLD);
    CALLOC(self->presences, MOST_TOLD);
    CALLOC(self->floor, MOST_REPORT_BINS);
    CALLOC(self->starts, MOST_REPORT_BINS);
    return gpufft_trails_init(&self->trails);
}

void gpufft_teller_free(teller *self)
{
    gpufft_trails_free(&self->trails);
    gpufft_reporter_free(&self->reporter);
    free(self->sightings);
    free(self->presences);
    free(self->floor);
    free(self->starts);
}

/** Whether a strong signal starts at this time, or clips, and so lifts the floor by itself. */
static bool comes_with_a_signal(const scene *window, double time, double rise)
{
    const double slack = 2 * (double)window->model.noise.step_samples;
    const extent after = {time, lesser(time + slack, (double)window->planes.length)};
    const bool clips = 4 * gpufft_clipped_within(&window->model, after) > width_of(after);
    for (size_t i = 0; i < window->known.times.count; i++) {
        const sighting *seen = &window->known.each[i].seen;
        if ((seen->open_start ? clips : fabs(seen->time.lo - time) < slack) &&
            seen->power > 10 * rise)
            return true;
    }
    return false;
}

/** Writes the times within a core in which the noise stands over its usual level. */
static size_t watch_noise(teller *self, const scene *window, extent core, sighting *rises)
{
    const noise_levels *noise = &window->model.noise;
    noise_watch *watch = &self->noise;
    const double step = (double)noise->step_samples;
    watch->usual = watch->usual > 0 ? watch->usual : noise->level;
    size_t count = 0;
    for (size_t i = min_size((size_t)(core.lo / step), noise->count - 1); i < noise->count; i++) {
        const bool is_last = i + 1 == noise->count;
        const extent time =
            meet_of(core, (extent){(double)i * step, is_last ? core.hi : (double)(i + 1) * step});
        const double level = noise->level * noise->gain[i], rise = level - watch->usual;
        if (width_of(time) <= 0)
            break;
        const bool was_risen = watch->risen;
        watch->risen = level > (was_risen ? FALL : RISE) * watch->usual;
        if (watch->risen && !was_risen)
            watch->explained = comes_with_a_signal(window, time.lo, rise);
        if (!watch->risen && level > 0)
            watch->usual += rise * (level * FALL < watch->usual
                                        ? 1
                                        : lesser(step / self->clock.sample_rate_hz / DRIFT_S, 1));
        if (!watch->risen || watch->explained)
            continue;
        const extent band = {self->real ? 0 : -0.5, 0.5};
        const sighting part = {.time = time,
                               .band = band,
                               .core = band,
                               .slack = step,
                               .power = rise * width_of(band),
                               .peak = middle_of(band),
                               .density = rise,
                               .noise = watch->usual,
                               .level = level,
                               .level_share = window->rbw_share,
                               .kind = GPUFFT_EVENT_NOISE,
                               .overloaded = gpufft_clipped_within(&window->model, time) > 0,
                               .open_end = time.hi == core.hi};
        if (was_risen && count > 0)
            gpufft_sighting_join(&rises[count - 1], &part);
        else
            rises[count++] = part;
    }
    return count;
}

void gpufft_teller_report(teller *self)
{
    reporter *gathered = &self->reporter;
    if (gathered->frames == 0)
        return;
    const gpufft_row *row = &gathered->first;
    const double first = (double)(row->sample_start - self->origin);
    gpufft_report report = {.span = span_of(self, (extent){first, first + gathered->frames})};
    const double share = row->rbw_hz / row->sample_rate_hz;
    for (size_t k = 0; k < gathered->bins; k++) {
        const double hz = row->first_bin_hz + (double)k * row->bin_hz - row->center_freq_hz;
        self->starts[k] = is_excluded(self, hz / row->sample_rate_hz) ? EXCLUDED : 0;
        self->floor[k] /= (float)gathered->frames;
    }
    const double freedom = freedom_of(greater(self->report_rows, 1), 1);
    const double sigmas = sqrt(-2 * log(self->config->events.false_alarm_rate));
    const cells levels = {.noise = self->floor, .start = self->starts};
    gpufft_reporter_close(gathered, &levels, greater(level_passed(freedom, sigmas), 1.26),
                          greater(2, exp(6 / sqrt(freedom))), &report);
    const double scale = unit_scale(self, self->config->rbw_share) / unit_scale(self, share);
    report.noise_floor = gpufft_to_level(
        scale * gpufft_ranked(self->floor, gathered->bins, gathered->bins / 2), row->unit);
    if (self->config->events.on_report)
        self->config->events.on_report(self->config->events.context, &report);
    memset(self->floor, 0, MOST_REPORT_BINS * sizeof *self->floor);
    self->report_rows = 0;
}

/** The samples of a span in which a presence lay on a channel. They are in order of their starts.
 */
static double busy_samples(const gpufft_activity *activity, const gpufft_row *row,
                           gpufft_range channel)
{
    const double rate_hz = row->sample_rate_hz;
    const uint64_t end = row->sample_start + row->sample_count;
    uint64_t busy = 0, until = row->sample_start;
    for (size_t i = 0; i < activity->presence_count; i++) {
        const gpufft_presence *each = &activity->presences[i];
        const uint64_t from = max_size(until, each->sample_start);
        const uint64_t to = min_size(end, each->sample_start + each->sample_count);
        const extent band = {each->band.lower_hz, each->band.upper_hz},
                     own = {channel.lower_hz, channel.upper_hz};
        const double turn = middle_of(own) > middle_of(band) ? rate_hz : -rate_hz;
        if (to > from && (overlap_of(band, own) > 0 ||
                          (!row->one_sided && overlap_of(shifted(band, turn), own) > 0))) {
            busy += to - from;
            until = to;
        }
    }
    return (double)busy;
}

static gpufft_status add_to_report(teller *self, const search *done, size_t part, double start,
                                   const gpufft_activity *activity)
{
    const size_t p = done->order.report_plane, size = plane_size(p);
    gpufft_detector_config wanted = self->config->events;
    wanted.bins = self->real ? size / 2 + 1 : size;
    reporter *gathered = &self->reporter;
    if (gathered->bins != wanted.bins || !gpufft_reporter_is_for(gathered, &wanted)) {
        gpufft_teller_report(self);
        gpufft_reporter_free(gathered);
        *gathered = (reporter){0};
        TRY(gpufft_reporter_init(gathered, &wanted));
    }
    const extent time = {done->order.cuts[part], done->order.cuts[part + 1]};
    const gpufft_span span = span_of(self, shifted(time, start));
    const double rate_hz = span.sample_rate_hz;
    const gpufft_row row = {.sample_start = span.sample_start,
                            .sample_count = span.sample_count,
                            .frames = span.sample_count,
                            .center_freq_hz = span.center_freq_hz,
                            .sample_rate_hz = rate_hz,
                            .first_bin_hz = hz_of(self, -0.5),
                            .bin_hz = rate_hz / (double)size,
                            .rbw_hz = 1.5 * rate_hz / (double)size,
                            .unit = span.unit,
                            .one_sided = self->real};
    gpufft_reporter_count(gathered, &row);
    const receiver *model = &done->window.model;
    const double scale = unit_scale(self, 1.5 / (double)size) * width_of(time);
    const double each_row = scale / (double)done->part_rows[part];
    const float gain = model->shape.known ? (float)(scale * gpufft_mean_gain(model, time)) : 0;
    for (size_t k = 0, first = self->real ? 0 : size / 2; k < wanted.bins; k++) {
        gathered->sum[k] += done->parts[part][(first + k) & (size - 1)] * each_row;
        self->floor[k] += model->planes[p].floor[(first + k) & (size - 1)] * gain;
    }
    self->report_rows += (double)done->part_rows[part];
    for (size_t i = 0; i < gathered->channel_count; i++)
        if (gathered->channel_bins[i].end > 0)
            gathered->busy_frames[i] +=
                busy_samples(activity, &row, gpufft_range_of(gathered->channels[i]));
    return GPUFFT_OK;
}

double gpufft_report_samples(const teller *self, size_t window_samples)
{
    const double wanted = self->config->events.report_interval_s * self->clock.sample_rate_hz;
    return round(bounded(wanted, ceil((double)window_samples / (MOST_PARTS - 2)), 0x1p60));
}

static int by_first_sample(const void *first, const void *second)
{
    const gpufft_presence *a = first, *b = second;
    return (a->sample_start > b->sample_start) - (a->sample_start < b->sample_start);
}

static gpufft_activity activity_of(teller *self, size_t count, extent core)
{
    gpufft_activity activity = {.span = span_of(self, core), .presences = self->presences};
    for (const sighting *seen = self->sightings; seen < self->sightings + count; seen++) {
        const gpufft_span span = span_of(self, meet_of(seen->time, core));
        if (seen->kind != GPUFFT_EVENT_SPUR)
            self->presences[activity.presence_count++] =
                (gpufft_presence){span.sample_start,
                                  span.sample_count,
                                  {hz_of(self, seen->band.lo), hz_of(self, seen->band.hi)}};
    }
    qsort(self->presences, activity.presence_count, sizeof *self->presences, by_first_sample);
    return activity;
}

gpufft_status gpufft_teller_take(teller *self, const search *done, double start,
                                 size_t window_samples)
{
    const search_order *order = &done->order;
    const scene *window = &done->window;
    const extent core = {order->cuts[0], order->cuts[order->part_count]};
    size_t count = 0;
    for (const emitter *each = window->known.each;
         each < window->known.each + window->known.times.count; each++)
        if (!each->gone && overlap_of(each->seen.time, core) > 0 && is_wanted(self, &each->seen))
            self->sightings[count++] = each->seen;
    count += watch_noise(self, window, core, self->sightings + count);
    for (sighting *seen = self->sightings; seen < self->sightings + count; seen++) {
        gpufft_sighting_center(seen);
        seen->time = shifted(seen->time, start);
    }

    gpufft_activity activity = activity_of(self, count, shifted(core, start));
    const extent runs = {ceil(core.lo / GPUFFT_TALLY_RUN) * GPUFFT_TALLY_RUN, core.hi};
    activity.clipped_samples = gpufft_clipped_within(&window->model, runs);
    self->clipped_samples += activity.clipped_samples;
    self->crowded_samples += window->crowded ? activity.span.sample_count : 0;
    if (self->config->on_activity)
        self->config->on_activity(self->config->events.context, &activity);

    self->trails.sample_rate_hz = self->clock.sample_rate_hz;
    gpufft_trails_add(&self->trails, self->sightings, count, shifted(core, start),
                      (double)order->margin);
    gpufft_trails_settle(&self->trails, start + core.hi, END_SETTLED);
    for (size_t part = 0; part < order->part_count; part++) {
        TRY(add_to_report(self, done, part, start, &activity));
        if (fmod(start + order->cuts[part + 1], gpufft_report_samples(self, window_samples)) == 0)
            gpufft_teller_report(self);
    }
    return GPUFFT_OK;
}
