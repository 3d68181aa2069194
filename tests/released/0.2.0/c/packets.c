/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Sends itself the scene's first packets, over the loopback interface. */
#include "check.h"

#include <arpa/inet.h>
#include <sys/socket.h>

static size_t load(const char *path, void *bytes, size_t room)
{
    FILE *file = fopen(path, "rb");
    CHECK(file);
    const size_t count = fread(bytes, 1, room, file);
    fclose(file);
    return count;
}

static void send_file(const char *path, uint16_t port)
{
    static char packet[9000];
    const size_t size = load(path, packet, sizeof packet);
    const struct sockaddr_in to = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const int sender = socket(AF_INET, SOCK_DGRAM, 0);
    CHECK(sendto(sender, packet, size, 0, (const struct sockaddr *)&to, sizeof to) > 0);
}

static void on_mark(void *kept, const gpufft_packet_mark *mark)
{
    if (((gpufft_packet_mark *)kept)->sample_rate_hz == 0)
        *(gpufft_packet_mark *)kept = *mark;
}

int main(void)
{
    gpufft_packet_mark mark = {0};
    gpufft_packet_receiver_config config = {.host = "127.0.0.1",
                                            .buffer_bytes = 1 << 20,
                                            .packets = {.format = GPUFFT_FORMAT_CS16,
                                                        .stream_ids = (uint32_t[]){7},
                                                        .stream_count = 1,
                                                        .on_mark = on_mark,
                                                        .context = &mark}};
    OK(gpufft_protocol_parse("vita49", &config.packets.protocol));
    CHECK(config.packets.protocol == GPUFFT_PROTOCOL_VITA49);
    gpufft_packet_receiver *receiver;
    OK(gpufft_packet_receiver_create(&receiver, &config));
    send_file("context.bin", gpufft_packet_receiver_read_info(receiver).port);
    send_file("samples.bin", gpufft_packet_receiver_read_info(receiver).port);

    static int16_t samples[2 * 1024];
    size_t done = 0;
    for (size_t calls = 0, written; done < 1024 && calls < 1000; calls++, done += written)
        OK(gpufft_packet_receiver_read(receiver, (void *[]){samples + 2 * done}, 1024 - done,
                                       &written));
    int8_t counts[2 * 1024];
    CHECK(load("scene.sigmf-data", counts, sizeof counts) == 2 * done);
    for (size_t i = 0; i < 2 * done; i++)
        CHECK(samples[i] == 256 * counts[i]);
    CHECK(mark.sample_rate_hz == RATE && mark.center_freq_hz == CENTER);
    CHECK(mark.time.seconds == DATE_S && mark.output == 0 && mark.lost_samples == 0);
    const gpufft_packet_counts seen = gpufft_packet_receiver_read_info(receiver).counts;
    CHECK(seen.packets == 1 && seen.lost_packets == 0 && seen.malformed_packets == 0);
    gpufft_packet_receiver_destroy(receiver);
    return 0;
}
