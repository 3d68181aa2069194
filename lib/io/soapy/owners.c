/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * SoapySDR gives one device to all who name the same radio, and a driver serves only one of them.
 * The latest to open it is its owner, so that an object that merely lingers is in nobody's way.
 */

#include "base/lock.h"
#include "io/soapy/soapy.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static gpufft_tuner *owners;

static void disown(gpufft_tuner *tuner)
{
    gpufft_tuner **link = &owners;
    while (*link && *link != tuner)
        link = &(*link)->next_owner;
    if (*link)
        *link = tuner->next_owner;
    if (tuner->stream)
        SoapySDRDevice_closeStream(tuner->device, tuner->stream);
    tuner->stream = NULL;
    tuner->replaced = true;
}

gpufft_status gpufft_soapy_own(gpufft_tuner *tuner)
{
    pthread_mutex_lock(&mutex);
    gpufft_tuner *owner = owners;
    while (owner && owner->device != tuner->device)
        owner = owner->next_owner;
    const bool busy = owner && owner->streaming;
    if (!busy) {
        if (owner)
            disown(owner);
        tuner->next_owner = owners;
        owners = tuner;
    }
    pthread_mutex_unlock(&mutex);
    return busy ? FAIL(GPUFFT_ERROR_NO_DEVICE, "%s is streaming to another source of this program",
                       tuner->name)
                : GPUFFT_OK;
}

void gpufft_soapy_disown(gpufft_tuner *tuner)
{
    HOLDING(&mutex, disown(tuner));
}

gpufft_status gpufft_soapy_use(gpufft_tuner *tuner, bool streaming)
{
    bool replaced = false;
    HOLDING(&mutex, replaced = tuner->replaced; tuner->streaming = streaming && !replaced);
    return replaced ? FAIL(GPUFFT_ERROR_DEVICE, "%s has been opened again, by another source",
                           tuner->name)
                    : GPUFFT_OK;
}
