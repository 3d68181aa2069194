/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_IO_SOAPY_SOAPY_H
#define GPUFFT_IO_SOAPY_SOAPY_H

#include "base/error.h"
#include "io/tuner.h"

#include <SoapySDR/Device.h>

#include <stdio.h>
#include <string.h>

/* The library's own function is hidden from its plug-ins. */
extern tuner_error_setter *gpufft_soapy_set_error;
#define gpufft_set_error gpufft_soapy_set_error

/** What is known of a driver from its source. All zero suits a driver of which nothing is. */
typedef struct {
    const char *driver;
    /** It has no queue but the one on this host. */
    bool queues_here;
    /** Also between those that it lists. */
    bool takes_any_rate;
    /** What its link is sure to carry. */
    double usual_rate_hz;
    /** Its filter is no wider than this share of the rate, though it states none. */
    double filter_share;
    /** How long a read must be allowed, if one that times out loses what it had. */
    long wait_us;
} soapy_habits;

typedef enum { SOAPY_PLAIN, SOAPY_REDUCTION, SOAPY_SWITCH } soapy_gain_kind;

typedef struct {
    const char *name;
    SoapySDRRange range;
    soapy_gain_kind kind;
} soapy_gain;

struct gpufft_tuner {
    SoapySDRDevice *device;
    SoapySDRStream *stream;
    soapy_habits habits;
    size_t channel;
    double crystal; /* A true frequency over the one that the radio believes in. */
    double offset_hz;
    SoapySDRRange *centers;
    size_t center_count;
    char **gain_names;
    soapy_gain *gains;
    size_t gain_count;
    char name[128];
    gpufft_tuner *next_owner;
    bool streaming, replaced;
};

#define APPEND(text, ...) snprintf((text) + strlen(text), sizeof(text) - strlen(text), __VA_ARGS__)

/** The first arguments of a call about the tuner's channel. */
#define CHANNEL(tuner) (tuner)->device, SOAPY_SDR_RX, (tuner)->channel

/** Returns `status` if the SoapySDR call fails, saying what the radio would not do. */
#define SOAPY_TRY(call, status, tuner, action)                                                     \
    do {                                                                                           \
        if ((call) != 0)                                                                           \
            return FAIL(status, "%s did not %s: %s", (tuner)->name, action,                        \
                        SoapySDRDevice_lastError());                                               \
    } while (0)

const char *gpufft_soapy_value(const SoapySDRKwargs *args, const char *key, const char *otherwise);

/** Whether a radio that SoapySDR found is on another host. */
bool gpufft_soapy_is_remote(const SoapySDRKwargs *found);

soapy_habits gpufft_soapy_habits(SoapySDRDevice *device, const SoapySDRKwargs *found);

/** Fills in the device, its name and its habits. `args` is `asked`, parsed. */
gpufft_status gpufft_soapy_find(gpufft_tuner *tuner, const char *asked, const SoapySDRKwargs *args);

/** With 0, this and the next choose for themselves. */
gpufft_status gpufft_soapy_set_rate(const gpufft_tuner *tuner, double asked_hz, double *taken_hz);
gpufft_status gpufft_soapy_set_filter(const gpufft_tuner *tuner, double asked_hz,
                                      gpufft_radio_info *info);

/** Lists the elements, and sets the gain to its default. */
gpufft_status gpufft_soapy_fix_gain(gpufft_tuner *tuner, gpufft_radio_info *info);
gpufft_status gpufft_soapy_set_gain(gpufft_tuner *tuner, const char *name, double db,
                                    double *overall_db);
gpufft_gain_element gpufft_soapy_read_gain(gpufft_tuner *tuner, size_t index);

/** With no ranges, every value is listed. The last two give NaN if no such value is. */
double gpufft_soapy_nearest(double value, const SoapySDRRange *ranges, size_t count);
double gpufft_soapy_at_most(double value, const SoapySDRRange *ranges, size_t count);
double gpufft_soapy_at_least(double value, const SoapySDRRange *ranges, size_t count);

/** Or nearly, since radios round, also at the ends of their ranges. */
bool gpufft_soapy_is_within(double value, const SoapySDRRange *ranges, size_t count);

/** Refuses `value` if there are ranges, and it lies in none of them. */
gpufft_status gpufft_soapy_require_within(const gpufft_tuner *tuner, const char *what, double value,
                                          const SoapySDRRange *ranges, size_t count);

/** Takes the device from any other tuner that has it, unless that one is streaming. */
gpufft_status gpufft_soapy_own(gpufft_tuner *tuner);

/** Closes its stream too. */
void gpufft_soapy_disown(gpufft_tuner *tuner);

/** Says whether it streams from here on. Fails if another tuner has taken its device. */
gpufft_status gpufft_soapy_use(gpufft_tuner *tuner, bool streaming);

gpufft_status gpufft_soapy_open(gpufft_tuner **tuner, const gpufft_radio_config *config,
                                gpufft_radio_info *info);

#endif
