/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "io/packet_facts.h"

#include <math.h>

/* Most senders repeat their context at least once a second. */
#define CONTEXT_WAIT_S 1.25
/* For a stream that is sure to have one, or of no use without it. */
#define LONG_CONTEXT_WAIT_S 10.0

static gpufft_vita49_encoding of_depth(size_t bits)
{
    return (gpufft_vita49_encoding){.bits = (uint8_t)bits,
                                    .floats = bits == GPUFFT_VITA49_WIDE_BITS};
}

bool gpufft_packet_facts_are_told(const gpufft_packet_facts *facts)
{
    return facts->said.encoding.bits || facts->said.refusal;
}

void gpufft_packet_facts_learn(gpufft_packet_facts *facts, const gpufft_packet_config *config,
                               const gpufft_vita49_context *news)
{
    const gpufft_vita49_context *said = &facts->said;
    gpufft_vita49_update(&facts->said, news);
    if (facts->first_center_hz == 0)
        facts->first_center_hz = said->center_freq_hz;
    gpufft_vita49_context *holds = &facts->holds;
    *holds = (gpufft_vita49_context){of_depth(config->bits), NULL, config->sample_rate_hz,
                                     config->center_freq_hz, 0};
    gpufft_vita49_update(holds, said);
    facts->sent_rate_hz = holds->sample_rate_hz;
    if (config->overrides & GPUFFT_OVERRIDE_BITS && holds->encoding.bits != config->bits) {
        holds->encoding = of_depth(config->bits);
        holds->refusal = NULL;
    }
    if (config->overrides & GPUFFT_OVERRIDE_SAMPLE_RATE)
        holds->sample_rate_hz = config->sample_rate_hz;
    if (config->overrides & GPUFFT_OVERRIDE_CENTER_FREQ)
        holds->center_freq_hz =
            config->center_freq_hz + (said->center_freq_hz - facts->first_center_hz);
}

double gpufft_packet_facts_patience_s(const gpufft_packet_facts *facts,
                                      const gpufft_packet_config *config,
                                      const gpufft_vita49_packet *packet, bool needs_rate)
{
    const unsigned all =
        GPUFFT_OVERRIDE_BITS | GPUFFT_OVERRIDE_SAMPLE_RATE | GPUFFT_OVERRIDE_CENTER_FREQ;
    const bool has_bits = facts->holds.encoding.bits, has_rate = facts->holds.sample_rate_hz > 0;
    if (packet->context.encoding.bits || facts->holds.refusal)
        return 0;
    if (!has_rate && (needs_rate || (packet->is_difi && !has_bits)))
        return LONG_CONTEXT_WAIT_S;
    /* Whoever overrides a part of the context wants the rest from it. */
    const bool is_given = has_bits && has_rate && config->overrides % all == 0;
    return is_given || gpufft_packet_facts_are_told(facts) ? 0 : CONTEXT_WAIT_S;
}

void gpufft_packet_facts_measure(gpufft_packet_facts *facts, const gpufft_vita49_packet *packet)
{
    gpufft_time stamp;
    if (facts->measured_bits || !gpufft_vita49_stamp(packet, facts->sent_rate_hz, &stamp))
        return;
    const double samples = gpufft_time_between(facts->last_stamp, stamp) * facts->sent_rate_hz;
    const double bits = samples >= 1 ? (double)facts->last_payload_bits / (2 * samples) : 0;
    const size_t whole = fabs(bits - round(bits)) < 0.1 ? (size_t)round(bits) : 0;
    if (whole == facts->last_bits && gpufft_vita49_has_depth(whole))
        facts->measured_bits = whole;
    facts->last_bits = whole;
    facts->last_payload_bits = packet->payload_bits;
    facts->last_stamp = stamp;
}

gpufft_vita49_encoding gpufft_packet_facts_encoding(gpufft_packet_facts *facts,
                                                    const gpufft_packet_config *config,
                                                    const gpufft_vita49_packet *packet)
{
    /* For integers the look serves only a warning, which is not worth searching a long silence. */
    enum { MOST_IDLE_LOOKS = 64 };
    const bool matters = facts->holds.encoding.bits == 0 || facts->holds.encoding.floats;
    if (facts->look == GPUFFT_VITA49_SILENT && (matters || facts->idle_looks++ < MOST_IDLE_LOOKS))
        facts->look = gpufft_vita49_look_at(packet->payload, packet->payload_bits / 8);
    const bool seem_floats = facts->look >= GPUFFT_VITA49_BIG_FLOATS;
    gpufft_vita49_encoding encoding = facts->holds.encoding;
    if (encoding.bits == 0)
        encoding = of_depth(facts->measured_bits                  ? facts->measured_bits
                            : seem_floats                         ? GPUFFT_VITA49_WIDE_BITS
                            : config->format == GPUFFT_FORMAT_CS8 ? 8
                                                                  : 16);
    if (config->byte_order != GPUFFT_BYTE_ORDER_AUTO)
        encoding.little_endian = config->byte_order == GPUFFT_BYTE_ORDER_LITTLE;
    else if (encoding.floats && seem_floats)
        encoding.little_endian = facts->look == GPUFFT_VITA49_LITTLE_FLOATS;
    return encoding;
}
