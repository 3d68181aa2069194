/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds a radio, and sets up what does not change while it streams. */

#include "io/soapy/soapy.h"

#include <dlfcn.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SIMULATOR "gpufft_sim"
#define USUAL_RATE_HZ 10e6
#define MOST_BLOCK_SAMPLES ((size_t)1 << 24)

#define APPEND(text, ...) snprintf((text) + strlen(text), sizeof(text) - strlen(text), __VA_ARGS__)

/* In the order of gpufft_format. */
static const struct {
    const char *name;
    double full_scale;
} formats[] = {{"CF32", 1}, {"CS16", 32768}, {"CS8", 128}, {"CU8", 128}};

static double distance_to(double value, SoapySDRRange range)
{
    return fmax(fmax(range.minimum - value, value - range.maximum), 0);
}

/* Radios round, also at the ends of their ranges. */
static bool is_within(double value, const SoapySDRRange *ranges, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (distance_to(value, ranges[i]) <= 1e-4 * fabs(value))
            return true;
    return count == 0;
}

gpufft_status gpufft_soapy_require_within(const gpufft_tuner *tuner, const char *what, double value,
                                          const SoapySDRRange *ranges, size_t count)
{
    REQUIRE(isfinite(value), "a %s must be finite, not %g", what, value);
    if (is_within(value, ranges, count))
        return GPUFFT_OK;
    char list[GPUFFT_ERROR_BYTES] = "";
    for (size_t i = 0; i < count; i++) {
        APPEND(list, "%s%.12g", i ? ", " : "", ranges[i].minimum);
        if (ranges[i].maximum != ranges[i].minimum)
            APPEND(list, " to %.12g", ranges[i].maximum);
    }
    return FAIL(GPUFFT_ERROR_ARGUMENT, "%s has no %s of %.12g: it takes %s", tuner->name, what,
                value, list);
}

static const char *value_or(const SoapySDRKwargs *args, const char *key, const char *otherwise)
{
    const char *value = SoapySDRKwargs_get(args, key);
    return value ? value : otherwise;
}

static gpufft_status report_missing(const char *asked, const char *cause)
{
    char list[GPUFFT_ERROR_BYTES] = "";
    /* The next call overwrites SoapySDR's error. */
    APPEND(list, "(%.160s). ", cause);
    size_t count = 0;
    SoapySDRKwargs *radios = SoapySDRDevice_enumerateStrArgs("", &count);
    for (size_t i = 0; i < count; i++) {
        APPEND(list, "%sdriver=%s", i ? "; " : "SoapySDR finds ",
               value_or(&radios[i], "driver", ""));
        if (SoapySDRKwargs_get(&radios[i], "serial"))
            APPEND(list, ",serial=%s", SoapySDRKwargs_get(&radios[i], "serial"));
        APPEND(list, " (%s)", value_or(&radios[i], "label", "no label"));
    }
    SoapySDRKwargsList_clear(radios, count);
    if (count == 0)
        APPEND(list, "SoapySDR finds none: plug one in, and install its driver, such as "
                     "soapysdr-module-rtlsdr. driver=" SIMULATOR " needs no radio");
    return FAIL(GPUFFT_ERROR_NO_DEVICE, "the radio \"%.100s\" cannot be opened %s", asked, list);
}

static gpufft_status find(gpufft_tuner *tuner, const char *asked, const SoapySDRKwargs *args)
{
    const char *driver = SoapySDRKwargs_get(args, "driver");
    if (driver && strcmp(driver, SIMULATOR) == 0 && !dlopen("libgpufft-simulator.so", RTLD_NOW))
        return FAIL(GPUFFT_ERROR_NO_DEVICE, "the simulated radio did not load: %s", dlerror());
    size_t count = 0;
    SoapySDRKwargs *found = SoapySDRDevice_enumerate(args, &count);
    APPEND(tuner->name, "%s",
           value_or(count ? found : args, "label", value_or(count ? found : args, "driver", "")));
    SoapySDRKwargsList_clear(found, count);
    /* With nothing found and no driver named, SoapySDR would try one at random. */
    if (count == 0 && !driver)
        return report_missing(asked, "no match");
    tuner->device = SoapySDRDevice_make(args);
    return tuner->device ? GPUFFT_OK : report_missing(asked, SoapySDRDevice_lastError());
}

/* Leaves `*number` as it is if the key is missing. */
static gpufft_status read_number(const SoapySDRKwargs *args, const char *key, double least,
                                 double most, double *number)
{
    const char *text = SoapySDRKwargs_get(args, key);
    if (!text)
        return GPUFFT_OK;
    /* The program's own locale may have a decimal comma. */
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), usual = uselocale(plain);
    char *end = NULL;
    *number = strtod(text, &end);
    (void)uselocale(usual);
    if (plain)
        freelocale(plain);
    REQUIRE(end != text && !*end && *number >= least && *number <= most,
            "%s must be a plain number from %g to %g, not \"%.40s\"", key, least, most, text);
    return GPUFFT_OK;
}

static gpufft_status write_settings(const gpufft_tuner *tuner, const SoapySDRKwargs *args)
{
    size_t count = 0;
    SoapySDRArgInfo *settings = SoapySDRDevice_getSettingInfo(tuner->device, &count);
    gpufft_status status = GPUFFT_OK;
    for (size_t i = 0; i < count && status == GPUFFT_OK; i++) {
        const char *key = settings[i].key, *value = SoapySDRKwargs_get(args, key);
        if (value && SoapySDRDevice_writeSetting(tuner->device, key, value) != 0)
            status = FAIL(GPUFFT_ERROR_ARGUMENT, "%s did not take %s=%s: %s", tuner->name, key,
                          value, SoapySDRDevice_lastError());
    }
    SoapySDRArgInfoList_clear(settings, count);
    return status;
}

/* The driver's own rate, unless it starts with one that the radio lacks. */
static double choose_rate(const gpufft_tuner *tuner, const SoapySDRRange *rates, size_t count)
{
    const double own_hz = SoapySDRDevice_getSampleRate(CHANNEL(tuner));
    if (own_hz > 0 && is_within(own_hz, rates, count))
        return own_hz;
    SoapySDRRange best = count ? rates[0] : (SoapySDRRange){0, USUAL_RATE_HZ, 0};
    for (size_t i = 1; i < count; i++)
        if (distance_to(USUAL_RATE_HZ, rates[i]) < distance_to(USUAL_RATE_HZ, best))
            best = rates[i];
    return fmin(fmax(USUAL_RATE_HZ, best.minimum), best.maximum);
}

/* Some drivers report whatever rate they are given, so it must also be one that they list. */
static gpufft_status set_rate(const gpufft_tuner *tuner, double asked_hz, double *taken_hz)
{
    size_t count = 0;
    SoapySDRRange *rates = SoapySDRDevice_getSampleRateRange(CHANNEL(tuner), &count);
    if (asked_hz == 0)
        asked_hz = choose_rate(tuner, rates, count);
    gpufft_status status = GPUFFT_OK;
    if (SoapySDRDevice_setSampleRate(CHANNEL(tuner), asked_hz) == 0) {
        *taken_hz = SoapySDRDevice_getSampleRate(CHANNEL(tuner));
    } else {
        *taken_hz = asked_hz;
        status = FAIL(GPUFFT_ERROR_ARGUMENT, "%s did not take a sample rate of %.12g: %s",
                      tuner->name, asked_hz, SoapySDRDevice_lastError());
    }
    if (!is_within(*taken_hz, rates, count) &&
        gpufft_soapy_require_within(tuner, "sample rate", asked_hz, rates, count) != GPUFFT_OK)
        status = GPUFFT_ERROR_ARGUMENT;
    SoapySDR_free(rates);
    TRY(status);
    REQUIRE(*taken_hz >= 1, "%s reports a sample rate of %g", tuner->name, *taken_hz);
    return GPUFFT_OK;
}

/* COUNT_OF(formats) if it is none of them. */
static size_t find_format(const char *name)
{
    size_t index = 0;
    while (index < COUNT_OF(formats) && strcasecmp(name, formats[index].name) != 0)
        index++;
    return index;
}

/* Levels in dBFS would be wrong in a native format that does not fill its integers. */
static gpufft_status choose_format(const gpufft_tuner *tuner, const char *asked,
                                   gpufft_format *format)
{
    double full_scale = 0;
    char *name = SoapySDRDevice_getNativeStreamFormat(CHANNEL(tuner), &full_scale);
    const size_t native = find_format(name ? name : "");
    SoapySDR_free(name);
    const bool fills =
        native < COUNT_OF(formats) && fabs(full_scale / formats[native].full_scale - 1) < 0.01;
    const size_t chosen = asked && *asked ? find_format(asked)
                          : fills         ? native
                                          : GPUFFT_FORMAT_CF32;
    REQUIRE(chosen < COUNT_OF(formats),
            "a radio's format must be cf32, cs16, cs8 or cu8, not \"%.40s\"", asked);
    REQUIRE(chosen != native || fills || chosen == GPUFFT_FORMAT_CF32,
            "%s has a full scale of %g in %s, so levels would be wrong: use cf32", tuner->name,
            full_scale, asked);
    *format = (gpufft_format)chosen;
    return GPUFFT_OK;
}

static gpufft_status set_up(gpufft_tuner *tuner, const gpufft_radio_config *config,
                            const SoapySDRKwargs *args, gpufft_radio_info *info)
{
    double ppm = 0, bandwidth_hz = 0;
    TRY(read_number(args, "ppm", -1000, 1000, &ppm));
    TRY(read_number(args, "bandwidth", 1, 1e12, &bandwidth_hz));
    tuner->crystal = 1 + 1e-6 * ppm;
    tuner->channel = config->channel;
    TRY(find(tuner, config->args, args));
    TRY(gpufft_soapy_own(tuner));
    const size_t channels = SoapySDRDevice_getNumChannels(tuner->device, SOAPY_SDR_RX);
    REQUIRE(tuner->channel < channels, "channel must be below %zu, the number that %s has",
            channels, tuner->name);

    TRY(write_settings(tuner, args));
    TRY(set_rate(tuner, config->sample_rate_hz, &info->sample_rate_hz));
    const char *antenna = SoapySDRKwargs_get(args, "antenna");
    if (antenna)
        SOAPY_TRY(SoapySDRDevice_setAntenna(CHANNEL(tuner), antenna), GPUFFT_ERROR_ARGUMENT, tuner,
                  "take that antenna");
    if (bandwidth_hz > 0)
        SOAPY_TRY(SoapySDRDevice_setBandwidth(CHANNEL(tuner), bandwidth_hz), GPUFFT_ERROR_ARGUMENT,
                  tuner, "take that bandwidth");
    /* Under automatic gain, no two levels could be compared. */
    if (SoapySDRDevice_hasGainMode(CHANNEL(tuner)))
        SOAPY_TRY(SoapySDRDevice_setGainMode(CHANNEL(tuner), false), GPUFFT_ERROR_DEVICE, tuner,
                  "fix its gain");
    const SoapySDRRange gains = SoapySDRDevice_getGainRange(CHANNEL(tuner));
    SOAPY_TRY(SoapySDRDevice_setGain(CHANNEL(tuner), (gains.minimum + gains.maximum) / 2),
              GPUFFT_ERROR_DEVICE, tuner, "set its gain");
    info->gain_db = SoapySDRDevice_getGain(CHANNEL(tuner));
    tuner->centers = SoapySDRDevice_getFrequencyRange(CHANNEL(tuner), &tuner->center_count);

    TRY(choose_format(tuner, config->format, &info->format));
    tuner->stream = SoapySDRDevice_setupStream(
        tuner->device, SOAPY_SDR_RX, formats[info->format].name, &tuner->channel, 1, args);
    SOAPY_TRY(SoapySDRDevice_lastStatus(), GPUFFT_ERROR_DEVICE, tuner, "set up its stream");
    const size_t block = SoapySDRDevice_getStreamMTU(tuner->device, tuner->stream);
    info->block_samples = block >= 1 && block <= MOST_BLOCK_SAMPLES ? block : MOST_BLOCK_SAMPLES;
    info->name = tuner->name;
    return GPUFFT_OK;
}

gpufft_status gpufft_soapy_open(gpufft_tuner **tuner, const gpufft_radio_config *config,
                                gpufft_radio_info *info)
{
    CALLOC(*tuner, 1);
    SoapySDRKwargs args = SoapySDRKwargs_fromString(config->args);
    const gpufft_status status = set_up(*tuner, config, &args, info);
    SoapySDRKwargs_clear(&args);
    return status;
}
