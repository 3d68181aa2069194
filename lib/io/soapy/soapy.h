/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_IO_SOAPY_SOAPY_H
#define GPUFFT_IO_SOAPY_SOAPY_H

#include "base/error.h"
#include "io/tuner.h"

#include <SoapySDR/Device.h>

/* The library's own function is hidden from its plug-ins. */
extern tuner_error_setter *gpufft_soapy_set_error;
#define gpufft_set_error gpufft_soapy_set_error

struct gpufft_tuner {
    SoapySDRDevice *device;
    SoapySDRStream *stream;
    size_t channel;
    double crystal; /* A true frequency over the one that the radio believes in. */
    SoapySDRRange *centers;
    size_t center_count;
    char name[128];
    gpufft_tuner *next_owner;
    bool streaming, replaced;
};

/** The first arguments of a call about the tuner's channel. */
#define CHANNEL(tuner) (tuner)->device, SOAPY_SDR_RX, (tuner)->channel

/** Returns `status` if the SoapySDR call fails, saying what the radio would not do. */
#define SOAPY_TRY(call, status, tuner, action)                                                     \
    do {                                                                                           \
        if ((call) != 0)                                                                           \
            return FAIL(status, "%s did not %s: %s", (tuner)->name, action,                        \
                        SoapySDRDevice_lastError());                                               \
    } while (0)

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
