/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Fuzzes the parsers. Each input and output has an allocation of its own size, for ASan to guard.
 */

#include "check.h"

#include "io/depacketizer.h"
#include "io/link_frames.h"

#include <netinet/in.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_BYTES 512
#define OUTPUTS 2

static unsigned seed = 49;

static unsigned below(unsigned limit)
{
    return (next_random(&seed) >> 4) % limit;
}

static void put(uint8_t *to, uint64_t value, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        to[i] = (uint8_t)(value >> 8 * (bytes - 1 - i));
}

static void scramble(uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)below(256);
}

/** A good DIFI packet of 1 MS/s: a context, or 32 samples of 16 bits. */
static size_t make_difi(uint8_t *packet, unsigned stream_id, unsigned number, bool is_context)
{
    const size_t bytes = is_context ? 108 : 28 + 128;
    memset(packet, 0, bytes);
    put(packet, (is_context ? 0x49E00000 : 0x18E00000) | number % 16 << 16 | bytes / 4, 4);
    put(packet + 4, stream_id, 4);
    put(packet + 16, 1700000000, 4);
    put(packet + 20, number * 32000000ULL, 8);
    if (is_context) {
        put(packet + 28, 0xFBB98000, 4);
        put(packet + 76, 1000000ULL << 20, 8);
        put(packet + 100, 0xA00003CF, 4);
    } else {
        scramble(packet + 28, 128);
    }
    return bytes;
}

/** Changes some of the first `header_bytes`, and perhaps the length, which it returns. */
static size_t spoil(uint8_t *packet, size_t bytes, size_t header_bytes)
{
    for (unsigned changes = below(4); changes > 0; changes--) {
        uint8_t *at = packet + below(below(2) ? 4 : header_bytes);
        const unsigned kind = below(4);
        if (kind == 0)
            memset(at, below(2) ? 0xFF : 0, 1 + below(8));
        else if (kind == 1)
            scramble(at, 1);
        else
            *at ^= 1 << below(8);
    }
    if (below(4))
        return bytes;
    return below(2) ? 4 * (size_t)below(10) : below(bytes + 16);
}

static void *exact_copy(const void *bytes, size_t count)
{
    void *copy = malloc(count ? count : 1);
    CHECK(copy);
    return memcpy(copy, bytes, count);
}

typedef struct {
    size_t room;
    uint64_t lost_samples, marks, samples, bytes;
} tally;

/* A monitor must be able to take whatever is marked. */
static void on_mark(void *context, const gpufft_packet_mark *mark)
{
    tally *seen = context;
    CHECK(mark->output < OUTPUTS && mark->offset < seen->room);
    CHECK(mark->is_break || mark->lost_samples == 0);
    OK(gpufft_retune_check(
        &(gpufft_retune){&mark->center_freq_hz,
                         mark->sample_rate_hz != 0 ? &mark->sample_rate_hz : NULL, &mark->time}));
    seen->lost_samples += mark->lost_samples;
    seen->marks++;
}

static void on_warning(void *context, const char *text)
{
    CHECK(strlen(text) > 20);
}

static void drain(gpufft_depacketizer *depacketizer, gpufft_time now, void *const *outputs,
                  tally *seen)
{
    depacketizer->now = &now;
    for (bool done = false; !done;) {
        size_t written[OUTPUTS] = {0};
        done = gpufft_depacketizer_write(depacketizer, outputs, seen->room, written);
        seen->samples += written[0] + written[1];
    }
    depacketizer->now = NULL;
}

static void feed(gpufft_depacketizer *depacketizer, const uint8_t *packet, size_t bytes,
                 gpufft_time now, void *const *outputs, tally *seen)
{
    uint8_t *copy = exact_copy(packet, bytes);
    const gpufft_datagram datagram = {copy, bytes, now, 0, 0};
    if (gpufft_depacketizer_awaits(depacketizer, &datagram, now) || below(8) == 0)
        gpufft_depacketizer_preview(depacketizer, &datagram);
    gpufft_depacketizer_take(depacketizer, &datagram);
    drain(depacketizer, now, outputs, seen);
    seen->bytes += bytes;
    CHECK(seen->samples <= seen->bytes);
    free(copy);
}

/** After any packets at all, a good stream is read again. */
static gpufft_packet_counts fuzz_one_stream(void)
{
    static const uint32_t ids[OUTPUTS] = {0, 1};
    tally seen = {.room = 1 + below(80)};
    gpufft_packet_config config = {.protocol = below(4) ? GPUFFT_PROTOCOL_VITA49 : 1 + below(2),
                                   .format = below(3),
                                   .sample_rate_hz = below(2) * 1e6,
                                   .always_dated = below(2),
                                   .on_mark = on_mark,
                                   .on_warning = on_warning,
                                   .context = &seen};
    const bool is_vita49 = config.protocol == GPUFFT_PROTOCOL_VITA49;
    config.stream_ids = ids;
    config.stream_count = is_vita49 ? below(OUTPUTS + 1) : 0;
    config.byte_order = is_vita49 ? below(2) : 0;
    config.bits = is_vita49 && below(2) ? 4 + below(13) : 0;
    gpufft_depacketizer *depacketizer = NULL;
    OK(gpufft_depacketizer_create(&depacketizer, &config));
    void *outputs[OUTPUTS];
    for (size_t i = 0; i < OUTPUTS; i++)
        CHECK((outputs[i] = malloc(seen.room * gpufft_format_bytes(config.format))) != NULL);

    uint8_t packet[MOST_BYTES] = {0};
    gpufft_time now = {1700000000, 0};
    for (unsigned number = 0; number < 200; number++) {
        const bool is_context = below(number < 100 && config.stream_count == 0 ? 2 : 6) == 0;
        const unsigned id = below(8) ? 0 : below(is_context ? 1000 : 2);
        size_t bytes = make_difi(packet, id, below(8) ? number : below(200), is_context);
        if (is_context && below(2))
            put(packet + 102, 65 * (below(8) ? below(18) : 31), 2);
        if (below(50) == 0)
            put(packet + 8, 0x1C2D534C02E3, 8); /* A FlexRadio's floats. */
        if (below(8) == 0)
            packet[0] |= 0x04; /* A trailer. */
        bytes = spoil(packet, bytes, is_context ? 108 : 28);
        if (below(2))
            put(packet + 2, bytes / 4, 2);
        now = gpufft_time_add(now, below(50) ? 32e-6 : below(5) - 2.0);
        if (below(50) == 0)
            gpufft_depacketizer_mark_again(depacketizer);
        for (unsigned times = below(20) ? 1 : 2; times > 0; times--)
            feed(depacketizer, packet, bytes, now, outputs, &seen);
    }
    now = gpufft_time_add(now, 1e4);
    drain(depacketizer, now, outputs, &seen);
    const gpufft_packet_counts counts = depacketizer->counts;
    CHECK(counts.lost_samples == seen.lost_samples);
    CHECK((counts.packets > 0) == (seen.marks > 0));

    for (unsigned number = 0; is_vita49 && config.stream_count && number < 4; number++) {
        seen.samples = 0;
        const size_t bytes = make_difi(packet, 0, number, number == 0);
        feed(depacketizer, packet, bytes, now, outputs, &seen);
        drain(depacketizer, gpufft_time_add(now, 2), outputs, &seen);
        CHECK(seen.samples == (number == 0 ? 0 : 32));
    }
    for (size_t i = 0; i < OUTPUTS; i++)
        free(outputs[i]);
    gpufft_depacketizer_destroy(depacketizer);
    return counts;
}

static void test_no_packets_upset_the_depacketizer(void)
{
    uint64_t taken = 0, lost = 0, late = 0, repeated = 0, malformed = 0, other = 0;
    for (int round = 0; round < 1000; round++) {
        const gpufft_packet_counts counts = fuzz_one_stream();
        taken += counts.packets;
        lost += counts.lost_packets > 0;
        late += counts.late_packets;
        repeated += counts.repeated_packets;
        malformed += counts.malformed_packets;
        other += counts.other_packets;
    }
    /* Otherwise the fuzzing does not reach far. */
    CHECK(taken > 20000 && lost > 500 && late > 500 && repeated > 500 && malformed > 500 &&
          other > 500);
}

/** Ethernet with a VLAN, then either IP, then one of two fragments of a datagram, or all of it. */
static size_t make_frame(uint8_t *frame, bool v6, unsigned part)
{
    memset(frame, 0, MOST_BYTES);
    put(frame + 12, 0x81000000, 4);
    put(frame + 16, v6 ? 0x86DD : 0x0800, 2);
    uint8_t *ip = frame + 18;
    const size_t header_bytes = v6 ? 48 : 20, udp_bytes = part == 2 ? 64 : 32;
    ip[0] = v6 ? 0x60 : 0x45;
    if (v6) {
        put(ip + 4, 8 + udp_bytes, 2);
        ip[6] = IPPROTO_FRAGMENT;
        ip[40] = IPPROTO_UDP;
        put(ip + 42, part == 1 ? 32 : part == 0, 2);
    } else {
        put(ip + 2, header_bytes + udp_bytes, 2);
        put(ip + 6, part == 1 ? 4 : (part == 0) << 13, 2);
        ip[9] = IPPROTO_UDP;
    }
    put(ip + header_bytes + 4, 64, 2);
    return 18 + header_bytes + udp_bytes;
}

static void test_no_frames_upset_the_search_for_datagrams(void)
{
    static const int link_types[] = {1, 1, 1, 1, 113, 276, 0, 12};
    gpufft_link_frames *frames = calloc(1, sizeof *frames);
    CHECK(frames);
    unsigned whole = 0, joined = 0;
    for (unsigned round = 0; round < 150000; round++) {
        uint8_t frame[MOST_BYTES];
        const size_t bytes = spoil(frame, make_frame(frame, round / 3 % 2, round % 3), 74);
        frames->link_type = link_types[below(8)];
        const size_t skipped = frames->link_type == 12 && bytes > 18 ? 18 : 0;
        uint8_t *copy = exact_copy(frame + skipped, bytes - skipped);
        gpufft_destination to;
        gpufft_datagram datagram;
        if (gpufft_link_frames_take(frames, copy, bytes - skipped, &to, &datagram)) {
            free(exact_copy(datagram.data, datagram.bytes));
            CHECK(datagram.bytes < GPUFFT_MAX_DATAGRAM_BYTES);
            *(round % 3 == 1 ? &joined : &whole) += datagram.bytes == 56;
        }
        free(copy);
    }
    CHECK(whole > 5000 && joined > 5000 && frames->cut_packets > 4000);
    free(frames);
}

static void keep_warning(void *context, const char *text)
{
    if (strstr(text, "packets were dropped"))
        *(bool *)context = true;
}

/** Sends more than the receiver and the system can keep, while nothing reads. */
static void test_raw_packets_that_find_no_room_are_counted_as_lost(void)
{
    enum { PACKET_BYTES = 60000, PACKETS = 6000 };
    bool warned = false;
    const gpufft_packet_receiver_config config = {.host = "127.0.0.1",
                                                  .buffer_bytes = 1 << 17,
                                                  .packets = {.protocol = GPUFFT_PROTOCOL_RAW,
                                                              .format = GPUFFT_FORMAT_CS16,
                                                              .on_warning = keep_warning,
                                                              .context = &warned}};
    gpufft_packet_receiver *receiver = NULL;
    OK(gpufft_packet_receiver_create(&receiver, &config));
    const struct sockaddr_in to = {.sin_family = AF_INET,
                                   .sin_port =
                                       htons(gpufft_packet_receiver_read_info(receiver).port),
                                   .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const int sender = socket(AF_INET, SOCK_DGRAM, 0);
    CHECK(sender >= 0 && connect(sender, (const struct sockaddr *)&to, sizeof to) == 0);
    static uint32_t packet[PACKET_BYTES / 4], got[PACKET_BYTES / 4];
    for (; packet[0] < PACKETS; packet[0]++)
        CHECK(send(sender, packet, sizeof packet, 0) == sizeof packet);

    /* Each packet starts with its number. A loss shows only when a later packet comes. */
    while (got[0] < PACKETS) {
        size_t written = 0;
        OK(gpufft_packet_receiver_read(receiver, (void *[]){got}, PACKET_BYTES / 4, &written));
        if (written == 0) {
            CHECK(send(sender, packet, sizeof packet, 0) == sizeof packet);
            packet[0]++;
        }
    }
    /* The receiver has judged the packet after the last that it wrote, if that had come. */
    const gpufft_packet_counts counts = gpufft_packet_receiver_read_info(receiver).counts;
    CHECK(counts.packets + counts.lost_packets > got[0] &&
          counts.packets + counts.lost_packets <= packet[0]);
    CHECK(counts.lost_packets > 1000 && warned);
    CHECK(counts.lost_samples == counts.lost_packets * (PACKET_BYTES / 4));
    close(sender);
    gpufft_packet_receiver_destroy(receiver);
}

static void test_a_forked_child_is_refused_and_leaves_its_parent_alone(void)
{
    gpufft_packet_receiver *receiver = NULL;
    OK(gpufft_packet_receiver_create(&receiver,
                                     &(gpufft_packet_receiver_config){.host = "127.0.0.1"}));
    float sample[2];
    size_t written = 0;
    const pid_t child = fork();
    const gpufft_status status =
        gpufft_packet_receiver_read(receiver, (void *[]){sample}, 1, &written);
    if (child == 0) {
        gpufft_packet_receiver_destroy(receiver);
        _exit(status == GPUFFT_ERROR_DEVICE ? 0 : 1);
    }
    int outcome = -1;
    CHECK(status == GPUFFT_OK && waitpid(child, &outcome, 0) == child && outcome == 0);
    for (int i = 0; i < 2; i++)
        OK(gpufft_packet_receiver_read(receiver, (void *[]){sample}, 1, &written));
    CHECK(gpufft_packet_receiver_read_info(receiver).counts.malformed_packets == 0);
    gpufft_packet_receiver_destroy(receiver);
}

int main(void)
{
    test_no_packets_upset_the_depacketizer();
    test_no_frames_upset_the_search_for_datagrams();
    test_raw_packets_that_find_no_room_are_counted_as_lost();
    test_a_forked_child_is_refused_and_leaves_its_parent_alone();
    return 0;
}
