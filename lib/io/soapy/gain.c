/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A radio's gain. Its driver shares the overall gain among the elements, unless one of them is a
 * reduction, which SoapySDR would take for a gain, or an amplifier that is only on or off, which a
 * strong station can destroy.
 */

#include "io/soapy/soapy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Over the least gain. Half of a very wide range would overload the converter. */
#define MOST_USUAL_DB 40

static double span_of(SoapySDRRange range)
{
    return range.maximum - range.minimum;
}

static soapy_gain_kind kind_of(const char *name, SoapySDRRange range, size_t elements)
{
    const size_t length = strlen(name);
    const bool reduces = strncasecmp(name, "ATT", 3) == 0 ||
                         (length >= 2 && strcasecmp(name + length - 2, "GR") == 0);
    if (reduces && range.minimum >= 0)
        return SOAPY_REDUCTION;
    const bool two_states = range.step > 0 && range.step == span_of(range) && range.minimum >= 0;
    return two_states || (elements > 1 && strcasecmp(name, "AMP") == 0) ? SOAPY_SWITCH
                                                                        : SOAPY_PLAIN;
}

static double span_of_kind(const gpufft_tuner *tuner, soapy_gain_kind kind)
{
    double span_db = 0;
    for (size_t i = 0; i < tuner->gain_count; i++)
        span_db += tuner->gains[i].kind == kind ? span_of(tuner->gains[i].range) : 0;
    return span_db;
}

static bool shares_gain(const gpufft_tuner *tuner)
{
    return span_of_kind(tuner, SOAPY_REDUCTION) + span_of_kind(tuner, SOAPY_SWITCH) > 0;
}

static double span_unswitched(const gpufft_tuner *tuner)
{
    return span_of_kind(tuner, SOAPY_REDUCTION) + span_of_kind(tuner, SOAPY_PLAIN);
}

static SoapySDRRange overall_range(const gpufft_tuner *tuner)
{
    return shares_gain(tuner)
               ? (SoapySDRRange){0, span_unswitched(tuner) + span_of_kind(tuner, SOAPY_SWITCH), 0}
               : SoapySDRDevice_getGainRange(CHANNEL(tuner));
}

static double read_overall(const gpufft_tuner *tuner)
{
    if (!shares_gain(tuner))
        return SoapySDRDevice_getGain(CHANNEL(tuner));
    double db = 0;
    for (const soapy_gain *each = tuner->gains; each < tuner->gains + tuner->gain_count; each++) {
        const double value = SoapySDRDevice_getGainElement(CHANNEL(tuner), each->name);
        db += each->kind == SOAPY_REDUCTION ? each->range.maximum - value
                                            : value - each->range.minimum;
    }
    return db;
}

/* Makes it as near as it comes to `db` louder than its quietest, and takes that from `*left_db`. */
static gpufft_status give(const gpufft_tuner *tuner, const soapy_gain *to, double db,
                          double *left_db)
{
    const SoapySDRRange range = to->range;
    db = fmin(fmax(range.step > 0 ? range.step * round(db / range.step) : db, 0), span_of(range));
    *left_db -= db;
    const double value = to->kind == SOAPY_REDUCTION ? range.maximum - db : range.minimum + db;
    SOAPY_TRY(SoapySDRDevice_setGainElement(CHANNEL(tuner), to->name, value), GPUFFT_ERROR_DEVICE,
              tuner, "set its gain");
    return GPUFFT_OK;
}

static gpufft_status share(const gpufft_tuner *tuner, double left_db)
{
    const soapy_gain *end = tuner->gains + tuner->gain_count;
    for (const soapy_gain *each = tuner->gains; each < end; each++)
        if (each->kind == SOAPY_SWITCH)
            TRY(give(tuner, each, left_db > span_unswitched(tuner) ? span_of(each->range) : 0,
                     &left_db));
    /* SDRplay's last, RFGR, counts steps of several dB. So it moves only at the lowest gains. */
    for (size_t i = tuner->gain_count; i-- > 0;)
        if (tuner->gains[i].kind == SOAPY_REDUCTION)
            TRY(give(tuner, &tuner->gains[i], round(left_db), &left_db));
    double plain_db = span_of_kind(tuner, SOAPY_PLAIN);
    for (const soapy_gain *each = tuner->gains; each < end; each++)
        if (each->kind == SOAPY_PLAIN && span_of(each->range) > 0) {
            TRY(give(tuner, each, left_db * span_of(each->range) / plain_db, &left_db));
            plain_db -= span_of(each->range);
        }
    return GPUFFT_OK;
}

static gpufft_status set_overall(const gpufft_tuner *tuner, double db)
{
    const SoapySDRRange range = overall_range(tuner);
    TRY(gpufft_soapy_require_within(tuner, "gain", db, &range, span_of(range) > 0));
    if (shares_gain(tuner))
        return share(tuner, db);
    SOAPY_TRY(SoapySDRDevice_setGain(CHANNEL(tuner), db), GPUFFT_ERROR_DEVICE, tuner,
              "set its gain");
    return GPUFFT_OK;
}

static gpufft_status set_element(const gpufft_tuner *tuner, const char *name, double db)
{
    char text[GPUFFT_ERROR_BYTES] = "";
    for (const soapy_gain *each = tuner->gains; each < tuner->gains + tuner->gain_count; each++) {
        if (strcasecmp(name, each->name) != 0) {
            APPEND(text, "%s%s (%g to %g)", *text ? ", " : "", each->name, each->range.minimum,
                   each->range.maximum);
            continue;
        }
        snprintf(text, sizeof text, "%s gain", each->name);
        TRY(gpufft_soapy_require_within(tuner, text, db, &each->range, span_of(each->range) > 0));
        SOAPY_TRY(SoapySDRDevice_setGainElement(CHANNEL(tuner), each->name, db),
                  GPUFFT_ERROR_DEVICE, tuner, "set its gain");
        return GPUFFT_OK;
    }
    return FAIL(GPUFFT_ERROR_ARGUMENT, "%s has no gain named \"%.40s\": it has %s", tuner->name,
                name, *text ? text : "none with a name");
}

gpufft_status gpufft_soapy_set_gain(gpufft_tuner *tuner, const char *name, double db,
                                    double *overall_db)
{
    TRY(gpufft_soapy_use(tuner, tuner->streaming));
    const gpufft_status status = name ? set_element(tuner, name, db) : set_overall(tuner, db);
    *overall_db = read_overall(tuner);
    return status;
}

gpufft_gain_element gpufft_soapy_read_gain(gpufft_tuner *tuner, size_t index)
{
    const soapy_gain *element = &tuner->gains[index];
    return (gpufft_gain_element){element->name,
                                 SoapySDRDevice_getGainElement(CHANNEL(tuner), element->name),
                                 element->range.minimum, element->range.maximum};
}

gpufft_status gpufft_soapy_fix_gain(gpufft_tuner *tuner, gpufft_radio_info *info)
{
    /* Under automatic gain, no two levels could be compared. */
    if (SoapySDRDevice_hasGainMode(CHANNEL(tuner)))
        SOAPY_TRY(SoapySDRDevice_setGainMode(CHANNEL(tuner), false), GPUFFT_ERROR_DEVICE, tuner,
                  "fix its gain");
    tuner->gain_names = SoapySDRDevice_listGains(CHANNEL(tuner), &tuner->gain_count);
    CALLOC(tuner->gains, tuner->gain_count + 1);
    for (size_t i = 0; i < tuner->gain_count; i++) {
        const char *name = tuner->gain_names[i];
        const SoapySDRRange range = SoapySDRDevice_getGainElementRange(CHANNEL(tuner), name);
        tuner->gains[i] = (soapy_gain){name, range, kind_of(name, range, tuner->gain_count)};
    }
    info->gain_elements = tuner->gain_count;

    const SoapySDRRange range = overall_range(tuner);
    const double span_db = span_of(range) - span_of_kind(tuner, SOAPY_SWITCH);
    return gpufft_soapy_set_gain(tuner, NULL, range.minimum + fmin(span_db / 2, MOST_USUAL_DB),
                                 &info->gain_db);
}
