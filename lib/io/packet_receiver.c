/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/packets.h>

#include "base/arithmetic.h"
#include "base/error.h"
#include "io/datagram_queue.h"
#include "io/depacketizer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* A reader that has caught up lets packets gather, so that it is not woken for each. */
#define GATHER_NS 500000
/* A busy system may keep the receiving thread from running for this long. */
#define LEAST_BUFFER_S 0.01
/* The backlog goes on in the receive buffer, and this is long enough to empty that too. */
#define SKIP_S 0.1
/* Bounds a read in a flood of packets that give no samples. */
#define MOST_PACKETS_IN_READ 65536

struct gpufft_packet_receiver {
    gpufft_udp_socket udp;
    gpufft_datagram_queue *queue;
    gpufft_depacketizer *depacketizer;
    gpufft_time now; /**< The depacketizer's. */
    bool caught_up;
    uint64_t skipped_stalls; /**< Those of the queue, up to the last skip. */
};

static gpufft_status init(gpufft_packet_receiver *receiver,
                          const gpufft_packet_receiver_config *config)
{
    receiver->udp.descriptor = -1;
    TRY(gpufft_depacketizer_create(&receiver->depacketizer, &config->packets));
    receiver->depacketizer->now = &receiver->now;
    TRY(gpufft_udp_socket_open(&receiver->udp, config));
    return gpufft_datagram_queue_create(&receiver->queue, &receiver->udp);
}

gpufft_status gpufft_packet_receiver_create(gpufft_packet_receiver **receiver,
                                            const gpufft_packet_receiver_config *config)
{
    CREATE_ON_HOST(receiver, init, gpufft_packet_receiver_destroy, config);
}

void gpufft_packet_receiver_destroy(gpufft_packet_receiver *receiver)
{
    if (!receiver)
        return;
    gpufft_datagram_queue_destroy(receiver->queue);
    if (receiver->udp.descriptor >= 0)
        close(receiver->udp.descriptor);
    gpufft_depacketizer_destroy(receiver->depacketizer);
    free(receiver);
}

static void advise(gpufft_packet_receiver *receiver, const char *symptom)
{
    const gpufft_udp_socket *udp = &receiver->udp;
    if (udp->granted_bytes < udp->asked_bytes)
        gpufft_depacketizer_warn(receiver->depacketizer, GPUFFT_TROUBLE_BUFFER,
                                 "the system's receive buffer of %zu bytes is too small: %s. Raise "
                                 "its limit with: sudo sysctl -w net.core.rmem_max=%zu",
                                 udp->granted_bytes, symptom, udp->asked_bytes);
    else
        gpufft_depacketizer_warn(receiver->depacketizer, GPUFFT_TROUBLE_BUFFER,
                                 "the system's receive buffer of %zu bytes is too small: %s. Raise "
                                 "buffer_bytes, and net.core.rmem_max with it",
                                 udp->granted_bytes, symptom);
}

static void explain_drop(gpufft_packet_receiver *receiver)
{
    if (gpufft_datagram_queue_stalls(receiver->queue) > receiver->skipped_stalls)
        gpufft_depacketizer_warn(receiver->depacketizer, GPUFFT_TROUBLE_SLOW_READER,
                                 "packets were dropped, because their samples were not taken as "
                                 "fast as they came");
    else
        advise(receiver, "packets were dropped");
}

/* The context may be in the queue already, behind the samples that it describes. */
static bool must_wait(gpufft_packet_receiver *receiver, const gpufft_datagram *datagram,
                      gpufft_time now)
{
    gpufft_datagram later;
    while (gpufft_depacketizer_awaits(receiver->depacketizer, datagram, datagram->arrival)) {
        if (!gpufft_datagram_queue_scout(receiver->queue, &later))
            return gpufft_depacketizer_awaits(receiver->depacketizer, datagram, now);
        gpufft_depacketizer_preview(receiver->depacketizer, &later);
    }
    return false;
}

/* In this order, the receiving thread of a fast stream never has to wake the reader. */
static void gather(gpufft_packet_receiver *receiver)
{
    (void)nanosleep(&(struct timespec){.tv_nsec = GATHER_NS}, NULL);
    gpufft_datagram_queue_wait(receiver->queue);
}

/** True if it has taken all that can be taken yet. */
static bool drain(gpufft_packet_receiver *receiver, void *const *outputs, size_t room,
                  size_t *written)
{
    const gpufft_time now = gpufft_time_now();
    for (size_t taken = 0; taken < MOST_PACKETS_IN_READ; taken++) {
        gpufft_datagram datagram;
        if (!gpufft_datagram_queue_peek(receiver->queue, &datagram)) {
            receiver->now = gpufft_time_now();
            return gpufft_depacketizer_write(receiver->depacketizer, outputs, room, written);
        }
        receiver->now = datagram.arrival;
        if (!must_wait(receiver, &datagram, now)) {
            if (datagram.dropped > 0 && gpufft_depacketizer_has_begun(receiver->depacketizer))
                explain_drop(receiver);
            gpufft_depacketizer_take(receiver->depacketizer, &datagram);
        } else if (!gpufft_datagram_queue_is_crowded(receiver->queue)) {
            return true;
        }
        /* A stream whose first samples cannot be kept until its context comes starts later. */
        gpufft_datagram_queue_pop(receiver->queue);
        if (!gpufft_depacketizer_write(receiver->depacketizer, outputs, room, written))
            break;
    }
    return false;
}

gpufft_status gpufft_packet_receiver_read(gpufft_packet_receiver *receiver, void *const *outputs,
                                          size_t room, size_t *written)
{
    REQUIRE(receiver && outputs && written, "receiver, outputs and written must not be NULL");
    memset(written, 0, max_size(receiver->depacketizer->config.stream_count, 1) * sizeof *written);
    TRY(gpufft_datagram_queue_status(receiver->queue));
    if (receiver->caught_up)
        gather(receiver);
    receiver->caught_up =
        gpufft_depacketizer_write(receiver->depacketizer, outputs, room, written) &&
        drain(receiver, outputs, room, written);
    if ((double)receiver->udp.granted_bytes <
        LEAST_BUFFER_S * gpufft_depacketizer_bytes_per_s(receiver->depacketizer))
        advise(receiver, "it holds less than 10 ms of the stream");
    return GPUFFT_OK;
}

gpufft_status gpufft_packet_receiver_await_stream(gpufft_packet_receiver *receiver)
{
    REQUIRE(receiver, "receiver must not be NULL");
    receiver->depacketizer->needs_rate = true;
    size_t written[GPUFFT_MAX_PACKET_STREAMS];
    return gpufft_packet_receiver_read(receiver, (void *[1]){NULL}, 0, written);
}

gpufft_status gpufft_packet_receiver_set_format(gpufft_packet_receiver *receiver,
                                                gpufft_format format)
{
    REQUIRE(receiver, "receiver must not be NULL");
    return gpufft_depacketizer_set_format(receiver->depacketizer, format);
}

bool gpufft_packet_receiver_skip_backlog(gpufft_packet_receiver *receiver)
{
    if (!receiver || gpufft_datagram_queue_status(receiver->queue) != GPUFFT_OK ||
        !gpufft_datagram_queue_is_crowded(receiver->queue))
        return false;
    gpufft_depacketizer_begin_anew(receiver->depacketizer);
    const gpufft_time began = gpufft_time_now();
    do {
        gather(receiver);
        for (gpufft_datagram datagram; gpufft_datagram_queue_peek(receiver->queue, &datagram);
             gpufft_datagram_queue_pop(receiver->queue))
            gpufft_depacketizer_skip(receiver->depacketizer, &datagram);
    } while (fabs(gpufft_time_between(began, gpufft_time_now())) < SKIP_S);
    receiver->skipped_stalls = gpufft_datagram_queue_stalls(receiver->queue);
    return true;
}

void gpufft_packet_receiver_mark_again(gpufft_packet_receiver *receiver)
{
    if (receiver)
        gpufft_depacketizer_mark_again(receiver->depacketizer);
}

gpufft_packet_receiver_info gpufft_packet_receiver_read_info(const gpufft_packet_receiver *receiver)
{
    if (!receiver)
        return (gpufft_packet_receiver_info){0};
    const gpufft_depacketizer *packets = receiver->depacketizer;
    const gpufft_vita49_context context = packets->held.context;
    gpufft_packet_receiver_info info = {.port = receiver->udp.port,
                                        .buffer_bytes = receiver->udp.granted_bytes,
                                        .counts = packets->counts,
                                        .has_begun = gpufft_depacketizer_has_begun(packets),
                                        .bits = context.encoding.bits,
                                        .sample_rate_hz = context.sample_rate_hz,
                                        .center_freq_hz = context.center_freq_hz,
                                        .bandwidth_hz = context.bandwidth_hz};
    if (packets->held.of)
        info.time = gpufft_packet_order_time(&packets->held.of->sorter.order, packets->held.done);
    return info;
}
