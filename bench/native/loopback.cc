/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "loopback.h"

#include <netinet/in.h>
#include <netinet/udp.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <system_error>
#include <vector>

namespace bench
{
namespace
{

constexpr size_t header_words = 7, context_words = 27;
constexpr size_t payload_bytes = 4 * difi_sender::packet_samples;
constexpr size_t packet_bytes = 4 * header_words + payload_bytes;
constexpr size_t joined_packets = 7, batch_packets = 4 * joined_packets;
/* About ten a second, at the stated rate. */
constexpr uint64_t packets_per_context = 800 * batch_packets;

void require(bool succeeded, const char *call)
{
    if (!succeeded)
        throw std::system_error(errno, std::generic_category(), call);
}

bool set(int socket, int level, int option, int value)
{
    return setsockopt(socket, level, option, &value, sizeof value) == 0;
}

sockaddr_in loopback(uint16_t port)
{
    return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
}

void put64(uint32_t *words, uint64_t value)
{
    words[0] = htonl(value >> 32);
    words[1] = htonl(value & UINT32_MAX);
}

void put_header(uint32_t *words, uint32_t flags, uint64_t count, size_t length, uint64_t packet)
{
    constexpr uint64_t rate_hz = difi_sender::stated_rate_hz;
    const uint64_t sample = packet * difi_sender::packet_samples;
    words[0] = htonl(flags | (count % 16) << 16 | length);
    words[2] = htonl(0x6A621E);
    words[4] = htonl(1'700'000'000 + sample / rate_hz);
    put64(words + 5, sample % rate_hz * (1'000'000'000'000 / rate_hz));
}

} // namespace

loopback_end::loopback_end() : d_socket(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0))
{
    require(d_socket >= 0, "socket");
}

loopback_end::~loopback_end()
{
    close(d_socket);
}

uint64_t loopback_end::samples() const
{
    if (d_fault)
        throw std::system_error(d_fault, std::generic_category(), "loopback");
    return d_samples;
}

void loopback_end::stop()
{
    d_stops = true;
    if (d_thread.joinable())
        d_thread.join();
}

difi_sender::difi_sender(uint16_t port, std::string payloads, bool joined, double samples_per_s)
    : d_payloads(std::move(payloads)), d_joined(joined), d_pace(samples_per_s)
{
    if (d_payloads.empty() || d_payloads.size() % payload_bytes != 0)
        throw std::invalid_argument("payloads must fill whole packets");
    const sockaddr_in to = loopback(port);
    require(connect(d_socket, reinterpret_cast<const sockaddr *>(&to), sizeof to) == 0, "connect");
    require(!joined || set(d_socket, IPPROTO_UDP, UDP_SEGMENT, packet_bytes), "UDP_SEGMENT");
    d_thread = std::thread(&difi_sender::run, this);
}

void difi_sender::send_context(uint64_t packet)
{
    std::array<uint32_t, context_words> words{};
    put_header(words.data(), 0x49E00000, packet / packets_per_context, context_words, packet);
    words[3] = htonl(1);
    words[7] = htonl(0x7BB98000);
    put64(&words[19], stated_rate_hz << 20);
    words[25] = htonl(0xA00003CF);
    if (send(d_socket, words.data(), sizeof words, 0) < 0)
        d_fault = errno;
}

void difi_sender::send_batch(uint64_t first_packet)
{
    std::array<std::array<uint32_t, header_words>, batch_packets> headers{};
    std::array<iovec, 2 * batch_packets> parts{};
    std::array<mmsghdr, batch_packets> messages{};
    const size_t together = d_joined ? joined_packets : 1, count = batch_packets / together;
    for (size_t i = 0; i < batch_packets; i++) {
        const uint64_t packet = first_packet + i;
        put_header(headers[i].data(), 0x18E00000, packet, packet_bytes / 4, packet);
        const char *payload = d_payloads.data() + packet * payload_bytes % d_payloads.size();
        parts[2 * i] = {headers[i].data(), sizeof headers[i]};
        parts[2 * i + 1] = {const_cast<char *>(payload), payload_bytes};
    }
    for (size_t i = 0; i < count; i++) {
        messages[i].msg_hdr.msg_iov = &parts[2 * i * together];
        messages[i].msg_hdr.msg_iovlen = 2 * together;
    }
    for (size_t sent = 0; sent < count && !d_fault;) {
        const int more = sendmmsg(d_socket, &messages[sent], count - sent, 0);
        if (more >= 0)
            sent += more;
        else if (errno != EINTR)
            d_fault = errno;
    }
}

/* After a pause of its thread it catches up, so the mean rate is that of the pace. */
void difi_sender::run()
{
    using clock = std::chrono::steady_clock;
    std::chrono::time_point<clock, std::chrono::duration<double>> due;
    double pace = -1;
    for (uint64_t packet = 0; !d_stops && !d_fault; packet += batch_packets) {
        if (const double wanted = d_pace; wanted != pace) {
            pace = wanted;
            due = clock::now();
        }
        std::this_thread::sleep_until(due);
        if (packet % packets_per_context == 0)
            send_context(packet);
        send_batch(packet);
        d_samples += batch_packets * packet_samples;
        due += std::chrono::duration<double>(pace > 0 ? batch_packets * packet_samples / pace : 0);
    }
}

bare_receiver::bare_receiver(int buffer_bytes)
{
    if (!set(d_socket, SOL_SOCKET, SO_RCVBUFFORCE, buffer_bytes))
        set(d_socket, SOL_SOCKET, SO_RCVBUF, buffer_bytes);
    set(d_socket, IPPROTO_UDP, UDP_GRO, 1);
    const timeval patience{0, 20000};
    require(setsockopt(d_socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0,
            "SO_RCVTIMEO");
    sockaddr_in own = loopback(0);
    socklen_t size = sizeof own;
    auto *address = reinterpret_cast<sockaddr *>(&own);
    require(bind(d_socket, address, size) == 0 && getsockname(d_socket, address, &size) == 0,
            "bind");
    d_port = ntohs(own.sin_port);
    d_thread = std::thread(&bare_receiver::run, this);
}

void bare_receiver::run()
{
    std::vector<char> buffer(1 << 16);
    iovec whole{buffer.data(), buffer.size()};
    std::array<mmsghdr, 32> messages{};
    for (mmsghdr &each : messages) {
        each.msg_hdr.msg_iov = &whole;
        each.msg_hdr.msg_iovlen = 1;
    }
    while (!d_stops) {
        const int count =
            recvmmsg(d_socket, messages.data(), messages.size(), MSG_WAITFORONE, nullptr);
        for (int i = 0; i < count; i++)
            d_samples += messages[i].msg_len / packet_bytes * difi_sender::packet_samples;
    }
}

} // namespace bench
