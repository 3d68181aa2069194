/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Sets up what does not change while a radio streams. */

#include "io/soapy/soapy.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#define MOST_BLOCK_SAMPLES ((size_t)1 << 24)
/* The clock of an RTL-SDR's converter, which samples the antenna itself when its tuner is off. */
#define DIRECT_SAMPLING_HZ 28.8e6

/* In the order of gpufft_format. */
static const struct {
    const char *name;
    double full_scale;
} formats[] = {{"CF32", 1}, {"CS16", 32768}, {"CS8", 128}, {"CU8", 128}};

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

/* As they are at the antenna. */
static void list_centers(gpufft_tuner *tuner, const SoapySDRKwargs *args)
{
    tuner->centers = SoapySDRDevice_getFrequencyRange(CHANNEL(tuner), &tuner->center_count);
    /* The driver goes on listing its tuner's range. */
    if (tuner->center_count && strtol(gpufft_soapy_value(args, "direct_samp", ""), NULL, 10)) {
        tuner->centers[0] = (SoapySDRRange){0, DIRECT_SAMPLING_HZ, 0};
        tuner->center_count = 1;
    }
    for (size_t i = 0; i < tuner->center_count; i++) {
        tuner->centers[i].minimum -= tuner->offset_hz;
        tuner->centers[i].maximum -= tuner->offset_hz;
    }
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
    tuner->offset_hz = config->freq_offset_hz;
    tuner->channel = config->channel;
    TRY(gpufft_soapy_find(tuner, config->args, args));
    TRY(gpufft_soapy_own(tuner));
    const size_t channels = SoapySDRDevice_getNumChannels(tuner->device, SOAPY_SDR_RX);
    REQUIRE(tuner->channel < channels, "channel must be below %zu, the number that %s has",
            channels, tuner->name);

    TRY(write_settings(tuner, args));
    TRY(gpufft_soapy_set_rate(tuner, config->sample_rate_hz, &info->sample_rate_hz));
    const char *antenna = SoapySDRKwargs_get(args, "antenna");
    if (antenna)
        SOAPY_TRY(SoapySDRDevice_setAntenna(CHANNEL(tuner), antenna), GPUFFT_ERROR_ARGUMENT, tuner,
                  "take that antenna");
    TRY(gpufft_soapy_set_filter(tuner, bandwidth_hz, info));
    TRY(gpufft_soapy_fix_gain(tuner, info));
    list_centers(tuner, args);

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
