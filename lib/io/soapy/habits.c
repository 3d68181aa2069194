/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What a driver does not tell of itself. docs/internals/radios.md says where each was read. */

#include "io/soapy/soapy.h"

#include <strings.h>

static const soapy_habits table[] = {
    {"airspy", .queues_here = true, .usual_rate_hz = 10e6},
    {"airspyhf", .queues_here = true},
    {"bladerf", .wait_us = 100000},
    {"hackrf", .queues_here = true, .takes_any_rate = true, .filter_share = 0.75},
    {"plutosdr", .usual_rate_hz = 4e6},
    {"rtlsdr", .queues_here = true},
    {"sdrplay", .queues_here = true},
};

soapy_habits gpufft_soapy_habits(SoapySDRDevice *device, const SoapySDRKwargs *found)
{
    const char *driver = gpufft_soapy_value(found, "driver", "");
    /* SoapyRemote gives the key of the driver behind it. */
    char *key = SoapySDRDevice_getDriverKey(device);
    soapy_habits habits = {0};
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (strcasecmp(table[i].driver, driver) == 0 ||
            strcasecmp(table[i].driver, key ? key : "") == 0)
            habits = table[i];
    SoapySDR_free(key);
    if (gpufft_soapy_is_remote(found)) {
        habits.queues_here = false;
        habits.wait_us = 0;
    }
    return habits;
}
