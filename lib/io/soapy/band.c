/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A radio's sample rate, and the filter before its converter. */

#include "io/soapy/soapy.h"

#include <SoapySDR/Formats.h>

#include <math.h>

/* Nothing tells what a radio's link carries. USB 2 is sure to carry this. */
#define LINK_BYTES_PER_S 20e6

static double usual_rate_hz(const gpufft_tuner *tuner)
{
    if (tuner->habits.usual_rate_hz > 0)
        return tuner->habits.usual_rate_hz;
    double full_scale = 0;
    char *format = SoapySDRDevice_getNativeStreamFormat(CHANNEL(tuner), &full_scale);
    const size_t sample_bytes = format ? SoapySDR_formatToSize(format) : 0;
    SoapySDR_free(format);
    return LINK_BYTES_PER_S / fmax((double)sample_bytes, 2);
}

/* The driver's own rate, unless the radio lacks it or its link may not carry it. */
static double choose_rate(const gpufft_tuner *tuner, const SoapySDRRange *rates, size_t count)
{
    const double own_hz = SoapySDRDevice_getSampleRate(CHANNEL(tuner));
    const double usual_hz = usual_rate_hz(tuner);
    if (own_hz >= 1 && own_hz <= usual_hz && gpufft_soapy_is_within(own_hz, rates, count))
        return own_hz;
    const double below_hz = gpufft_soapy_at_most(usual_hz, rates, count);
    return below_hz >= 1 ? below_hz : gpufft_soapy_at_least(usual_hz, rates, count);
}

/* Free the list. */
static SoapySDRRange *list_rates(const gpufft_tuner *tuner, size_t *count)
{
    SoapySDRRange *rates = SoapySDRDevice_getSampleRateRange(CHANNEL(tuner), count);
    if (tuner->habits.takes_any_rate && *count > 1) {
        rates[0].maximum = rates[*count - 1].maximum;
        *count = 1;
    }
    return rates;
}

/* A USRP lists its master clock's fractions, and moves that clock to suit the rate. */
static bool suits_new_clock(const gpufft_tuner *tuner, double rate_hz)
{
    size_t count = 0;
    SoapySDRRange *rates = list_rates(tuner, &count);
    const bool listed = count > 0 && gpufft_soapy_is_within(rate_hz, rates, count);
    SoapySDR_free(rates);
    return listed;
}

/* Some drivers report whatever rate they are given, so it must also be one that they list. */
gpufft_status gpufft_soapy_set_rate(const gpufft_tuner *tuner, double asked_hz, double *taken_hz)
{
    size_t count = 0;
    SoapySDRRange *rates = list_rates(tuner, &count);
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
    if (!gpufft_soapy_is_within(*taken_hz, rates, count) && !suits_new_clock(tuner, *taken_hz) &&
        gpufft_soapy_require_within(tuner, "sample rate", asked_hz, rates, count) != GPUFFT_OK)
        status = GPUFFT_ERROR_ARGUMENT;
    SoapySDR_free(rates);
    TRY(status);
    REQUIRE(*taken_hz >= 1, "%s reports a sample rate of %g", tuner->name, *taken_hz);
    return GPUFFT_OK;
}

/*
 * Some drivers leave the filter as it was, whatever the rate. A wide one lets stations fold into
 * the band, and a narrow one wastes it. Those that state none look after it themselves.
 */
static double suited_filter_hz(const gpufft_tuner *tuner, double own_hz, double rate_hz,
                               const SoapySDRRange *widths, size_t count)
{
    if (own_hz > rate_hz)
        return fmin(gpufft_soapy_at_least(rate_hz, widths, count), own_hz);
    if (own_hz > 0)
        return fmax(gpufft_soapy_at_most(rate_hz, widths, count), own_hz);
    const double chosen_hz = tuner->habits.filter_share * rate_hz;
    return chosen_hz > 0 ? fmax(gpufft_soapy_at_most(chosen_hz, widths, count), widths->minimum)
                         : 0;
}

static void suit_filter(const gpufft_tuner *tuner, double rate_hz)
{
    const double own_hz = SoapySDRDevice_getBandwidth(CHANNEL(tuner));
    size_t count = 0;
    SoapySDRRange *widths = SoapySDRDevice_getBandwidthRange(CHANNEL(tuner), &count);
    /* A radio's rate is seldom quite the round number that its filters have. */
    const double suited_hz =
        count ? suited_filter_hz(tuner, own_hz, 1e3 * round(rate_hz / 1e3), widths, count) : 0;
    SoapySDR_free(widths);
    /* A filter that will not move still says how wide it is. */
    if (suited_hz > 0 && fabs(own_hz / suited_hz - 1) > 0.01)
        SoapySDRDevice_setBandwidth(CHANNEL(tuner), suited_hz);
}

gpufft_status gpufft_soapy_set_filter(const gpufft_tuner *tuner, double asked_hz,
                                      gpufft_radio_info *info)
{
    if (asked_hz > 0)
        SOAPY_TRY(SoapySDRDevice_setBandwidth(CHANNEL(tuner), asked_hz), GPUFFT_ERROR_ARGUMENT,
                  tuner, "take that bandwidth");
    else
        suit_filter(tuner, info->sample_rate_hz);
    const double taken_hz = SoapySDRDevice_getBandwidth(CHANNEL(tuner));
    info->bandwidth_hz = taken_hz > 0 ? fmin(taken_hz, info->sample_rate_hz) : info->sample_rate_hz;
    return GPUFFT_OK;
}
