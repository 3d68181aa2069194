/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/error.h"
#include "io/packet_facts.h"

#include <math.h>

gpufft_status gpufft_protocol_parse(const char *name, gpufft_protocol *protocol)
{
    static const char *const names[] = {"vita49", "raw", "sequence"};
    size_t index = 0;
    REQUIRE(protocol, "protocol must not be NULL");
    TRY(gpufft_choose("protocol", name, names, COUNT_OF(names), &index));
    *protocol = (gpufft_protocol)index;
    return GPUFFT_OK;
}

gpufft_status gpufft_byte_order_parse(const char *name, gpufft_byte_order *order)
{
    static const char *const names[] = {"auto", "big", "little"};
    size_t index = 0;
    REQUIRE(order, "order must not be NULL");
    TRY(gpufft_choose("byte_order", name, names, COUNT_OF(names), &index));
    *order = (gpufft_byte_order)index;
    return GPUFFT_OK;
}

gpufft_status gpufft_override_parse(const char *name, gpufft_override *which)
{
    static const char *const names[] = {"bits", "sample_rate", "center_freq"};
    size_t index = 0;
    REQUIRE(which, "which must not be NULL");
    TRY(gpufft_choose("each of overrides", name, names, COUNT_OF(names), &index));
    *which = (gpufft_override)(1U << index);
    return GPUFFT_OK;
}

gpufft_status gpufft_packet_config_check(const gpufft_packet_config *config)
{
    REQUIRE((size_t)config->protocol <= GPUFFT_PROTOCOL_SEQUENCE, "protocol is not known");
    REQUIRE(gpufft_format_bytes(config->format), "format is not known");
    const double rate_hz = config->sample_rate_hz;
    REQUIRE(rate_hz == 0 || (rate_hz >= 1 && rate_hz <= GPUFFT_VITA49_MOST_HZ),
            "sample_rate must be from 1 to %g, not %g", GPUFFT_VITA49_MOST_HZ, rate_hz);
    REQUIRE(fabs(config->center_freq_hz) <= GPUFFT_VITA49_MOST_HZ,
            "center_freq must be within %g of 0, not %g", GPUFFT_VITA49_MOST_HZ,
            config->center_freq_hz);
    REQUIRE((size_t)config->byte_order <= GPUFFT_BYTE_ORDER_LITTLE, "byte_order is not known");
    REQUIRE(config->overrides < 2 * GPUFFT_OVERRIDE_CENTER_FREQ, "overrides are not known");
    REQUIRE((config->bits || !(config->overrides & GPUFFT_OVERRIDE_BITS)) &&
                (rate_hz > 0 || !(config->overrides & GPUFFT_OVERRIDE_SAMPLE_RATE)),
            "bits and sample_rate must be given if they are among overrides");
    if (config->protocol != GPUFFT_PROTOCOL_VITA49) {
        REQUIRE(config->stream_count == 0 && config->bits == 0 && !config->byte_order,
                "only the protocol vita49 has stream ids, bits and a byte order");
        return GPUFFT_OK;
    }
    REQUIRE(config->format <= GPUFFT_FORMAT_CS8,
            "format must be cf32, cs16 or cs8 for vita49, not %s",
            gpufft_format_name(config->format));
    REQUIRE(config->bits == 0 || gpufft_vita49_has_depth(config->bits),
            "bits must be from 4 to 16, or 32 for floats, not %zu", config->bits);
    REQUIRE(config->byte_order != GPUFFT_BYTE_ORDER_LITTLE || config->bits % 8 == 0,
            "packed samples of %zu bits cannot be little-endian", config->bits);
    REQUIRE(config->stream_count <= GPUFFT_MAX_PACKET_STREAMS,
            "stream_ids must have at most %d ids, not %zu", GPUFFT_MAX_PACKET_STREAMS,
            config->stream_count);
    REQUIRE(config->stream_ids || config->stream_count == 0, "stream_ids must not be NULL");
    return GPUFFT_OK;
}
