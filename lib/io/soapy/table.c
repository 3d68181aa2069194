/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The calls on an open radio. */

#include "io/soapy/soapy.h"

#include <SoapySDR/Errors.h>

#include <math.h>
#include <stdlib.h>

tuner_error_setter *gpufft_soapy_set_error;

static void close_tuner(gpufft_tuner *tuner)
{
    gpufft_soapy_disown(tuner);
    if (tuner->device)
        SoapySDRDevice_unmake(tuner->device);
    SoapySDR_free(tuner->centers);
    SoapySDRStrings_clear(&tuner->gain_names, tuner->gain_count);
    free(tuner->gains);
    free(tuner);
}

/* Some drivers report whatever centre they are given, even one that the tuner has refused. */
static gpufft_status check_center(gpufft_tuner *tuner, double hz)
{
    return gpufft_soapy_require_within(tuner, "centre frequency", hz, tuner->centers,
                                       tuner->center_count);
}

static double nearest_center(gpufft_tuner *tuner, double hz)
{
    return gpufft_soapy_nearest(hz, tuner->centers, tuner->center_count);
}

static gpufft_status tune(gpufft_tuner *tuner, double hz, double *taken_hz)
{
    TRY(gpufft_soapy_use(tuner, tuner->streaming));
    /* SoapySDR would hand what the tuner misses to RTL-SDR's correction, which takes it as ppm. */
    char key[] = "CORR", value[] = "IGNORE", *keys[] = {key}, *values[] = {value};
    const SoapySDRKwargs args = {1, keys, values};
    const double radio_hz = round((hz + tuner->offset_hz) / tuner->crystal);
    if (SoapySDRDevice_setFrequency(CHANNEL(tuner), radio_hz, &args) != 0)
        return FAIL(GPUFFT_ERROR_DEVICE, "%s did not tune to %.12g Hz, and may be unplugged: %s",
                    tuner->name, hz, SoapySDRDevice_lastError());
    const double reported_hz = SoapySDRDevice_getFrequency(CHANNEL(tuner));
    SOAPY_TRY(SoapySDRDevice_lastStatus(), GPUFFT_ERROR_DEVICE, tuner, "say where it is tuned");
    *taken_hz = tuner->crystal * reported_hz - tuner->offset_hz;
    return GPUFFT_OK;
}

/* A driver either throws, or returns a code. */
static const char *cause_of(int code)
{
    return *SoapySDRDevice_lastError() ? SoapySDRDevice_lastError() : SoapySDR_errToStr(code);
}

static gpufft_status start(gpufft_tuner *tuner)
{
    TRY(gpufft_soapy_use(tuner, true));
    const int code = SoapySDRDevice_activateStream(tuner->device, tuner->stream, 0, 0, 0);
    TRY(gpufft_soapy_use(tuner, code == 0));
    return code == 0
               ? GPUFFT_OK
               : FAIL(GPUFFT_ERROR_DEVICE, "%s did not start: %s", tuner->name, cause_of(code));
}

static void stop(gpufft_tuner *tuner)
{
    SoapySDRDevice_deactivateStream(tuner->device, tuner->stream, 0, 0);
    gpufft_soapy_use(tuner, false);
}

static gpufft_status read_block(gpufft_tuner *tuner, void *samples, size_t capacity,
                                tuner_block *block)
{
    int flags = 0;
    long long stamp_ns = 0;
    const int code = SoapySDRDevice_readStream(tuner->device, tuner->stream, &samples, capacity,
                                               &flags, &stamp_ns, tuner->habits.wait_us);
    *block = (tuner_block){.samples = code > 0 ? (size_t)code : 0,
                           .overflowed = code == SOAPY_SDR_OVERFLOW || code == SOAPY_SDR_CORRUPTION,
                           .stamped = flags & SOAPY_SDR_HAS_TIME,
                           .stamp_ns = stamp_ns};
    if (code >= 0 || block->overflowed ||
        (code == SOAPY_SDR_TIMEOUT && !*SoapySDRDevice_lastError()))
        return GPUFFT_OK;
    return FAIL(GPUFFT_ERROR_DEVICE, "the stream of %s failed, and it may be unplugged: %s",
                tuner->name, cause_of(code));
}

static bool read_clock(gpufft_tuner *tuner, int64_t *now_ns)
{
    if (!tuner->streaming || !SoapySDRDevice_hasHardwareTime(tuner->device, ""))
        return false;
    *now_ns = SoapySDRDevice_getHardwareTime(tuner->device, "");
    return SoapySDRDevice_lastStatus() == 0;
}

static bool queues_here(const gpufft_tuner *tuner)
{
    return tuner->habits.queues_here;
}

GPUFFT_API tuner_plugin gpufft_soapy_plugin;

const tuner_table *gpufft_soapy_plugin(tuner_error_setter *set_error)
{
    static const tuner_table table = {.open = gpufft_soapy_open,
                                      .close = close_tuner,
                                      .check_center = check_center,
                                      .nearest_center = nearest_center,
                                      .tune = tune,
                                      .set_gain = gpufft_soapy_set_gain,
                                      .read_gain = gpufft_soapy_read_gain,
                                      .start = start,
                                      .stop = stop,
                                      .read = read_block,
                                      .read_clock = read_clock,
                                      .queues_here = queues_here};
    gpufft_soapy_set_error = set_error;
    return &table;
}
