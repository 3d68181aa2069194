/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Chooses the radio that the user's arguments mean, and opens it. */

#include "io/soapy/soapy.h"

#include <dlfcn.h>
#include <string.h>

#define SIMULATOR "gpufft_sim"

const char *gpufft_soapy_value(const SoapySDRKwargs *args, const char *key, const char *otherwise)
{
    const char *value = SoapySDRKwargs_get(args, key);
    return value ? value : otherwise;
}

bool gpufft_soapy_is_remote(const SoapySDRKwargs *found)
{
    return SoapySDRKwargs_get(found, "remote") ||
           strcmp(gpufft_soapy_value(found, "driver", ""), "remote") == 0;
}

static bool names_audio(const SoapySDRKwargs *args)
{
    return strstr(gpufft_soapy_value(args, "driver", ""), "audio") ||
           strstr(gpufft_soapy_value(args, "remote:driver", ""), "audio");
}

static bool is_sound_card(const SoapySDRKwargs *found)
{
    return names_audio(found) || SoapySDRKwargs_get(found, "default_input");
}

/* SoapySDR lists drivers by name, and so puts sound cards and other hosts' radios early. */
static const SoapySDRKwargs *choose(const SoapySDRKwargs *args, const SoapySDRKwargs *found,
                                    size_t count)
{
    const SoapySDRKwargs *remote = NULL;
    for (size_t i = 0; i < count; i++) {
        if (is_sound_card(&found[i]) && !names_audio(args))
            continue;
        if (!gpufft_soapy_is_remote(&found[i]))
            return &found[i];
        remote = remote ? remote : &found[i];
    }
    return remote;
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
               gpufft_soapy_value(&radios[i], "driver", ""));
        if (SoapySDRKwargs_get(&radios[i], "serial"))
            APPEND(list, ",serial=%s", SoapySDRKwargs_get(&radios[i], "serial"));
        APPEND(list, " (%s)", gpufft_soapy_value(&radios[i], "label", "no label"));
    }
    SoapySDRKwargsList_clear(radios, count);
    if (count == 0)
        APPEND(list, "SoapySDR finds none: plug one in, and install its driver, such as "
                     "soapysdr-module-rtlsdr. driver=" SIMULATOR " needs no radio");
    return FAIL(GPUFFT_ERROR_NO_DEVICE, "the radio \"%.100s\" cannot be opened %s", asked, list);
}

static gpufft_status make(gpufft_tuner *tuner, const char *asked, const SoapySDRKwargs *found,
                          bool is_first)
{
    APPEND(tuner->name, "%s",
           gpufft_soapy_value(found, "label", gpufft_soapy_value(found, "driver", "")));
    /* SoapySDR searches again, and takes the first that it finds. */
    SoapySDRKwargs args = SoapySDRKwargs_fromString(asked);
    for (size_t i = 0; !is_first && i < found->size; i++)
        SoapySDRKwargs_set(&args, found->keys[i], found->vals[i]);
    tuner->device = SoapySDRDevice_make(&args);
    SoapySDRKwargs_clear(&args);
    if (!tuner->device)
        return report_missing(asked, SoapySDRDevice_lastError());
    tuner->habits = gpufft_soapy_habits(tuner->device, found);
    return GPUFFT_OK;
}

gpufft_status gpufft_soapy_find(gpufft_tuner *tuner, const char *asked, const SoapySDRKwargs *args)
{
    const char *driver = SoapySDRKwargs_get(args, "driver");
    if (driver && strcmp(driver, SIMULATOR) == 0 && !dlopen("libgpufft-simulator.so", RTLD_NOW))
        return FAIL(GPUFFT_ERROR_NO_DEVICE, "the simulated radio did not load: %s", dlerror());
    size_t count = 0;
    SoapySDRKwargs *found = SoapySDRDevice_enumerate(args, &count);
    const SoapySDRKwargs *chosen = choose(args, found, count);
    gpufft_status status = GPUFFT_OK;
    if (chosen)
        status = make(tuner, asked, chosen, chosen == found);
    else if (count > 0)
        status = report_missing(asked, "a sound card is taken only if its driver is named");
    else if (driver)
        status = make(tuner, asked, args, true);
    else /* SoapySDR would try a driver at random. */
        status = report_missing(asked, "no match");
    SoapySDRKwargsList_clear(found, count);
    return status;
}
