/* SPDX-License-Identifier: GPL-3.0-or-later */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for Linux's options of a socket. */
#include "io/udp_socket.h"

#include "base/error.h"
#include "io/file.h"

#include <errno.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/udp.h>
#include <stdio.h>
#include <string.h>

#define DEFAULT_BUFFER_BYTES ((size_t)64 << 20)

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} address;

static uint16_t port_of(const address *of)
{
    return ntohs(of->any.sa_family == AF_INET6 ? of->v6.sin6_port : of->v4.sin_port);
}

static bool set(const gpufft_udp_socket *udp, int level, int option, int value)
{
    return setsockopt(udp->descriptor, level, option, &value, sizeof value) == 0;
}

static gpufft_status resolve(const gpufft_packet_receiver_config *config, address *found)
{
    REQUIRE(config->host && *config->host,
            "host must be an address of this machine, a multicast group, or 0.0.0.0 for all");
    char service[8];
    snprintf(service, sizeof service, "%u", config->port);
    const struct addrinfo hints = {.ai_socktype = SOCK_DGRAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *list = NULL;
    const int fault = getaddrinfo(config->host, service, &hints, &list);
    REQUIRE(fault == 0, "host \"%.256s\" cannot be found: %s", config->host, gai_strerror(fault));
    memcpy(found, list->ai_addr, list->ai_addrlen);
    freeaddrinfo(list);
    return GPUFFT_OK;
}

/* The system's limit does not bind a privileged process. Linux books twice what it grants. */
static void size_buffer(gpufft_udp_socket *udp)
{
    if (!set(udp, SOL_SOCKET, SO_RCVBUFFORCE, (int)udp->asked_bytes))
        set(udp, SOL_SOCKET, SO_RCVBUF, (int)udp->asked_bytes);
    int booked = 0;
    (void)getsockopt(udp->descriptor, SOL_SOCKET, SO_RCVBUF, &booked, &(socklen_t){sizeof booked});
    udp->granted_bytes = (size_t)booked / 2;
}

/* Other programs may listen to the group too. */
static bool join(const gpufft_udp_socket *udp, const address *group, unsigned interface)
{
    const bool v6 = group->any.sa_family == AF_INET6;
    const int level = v6 ? IPPROTO_IPV6 : IPPROTO_IP;
    struct group_req request = {.gr_interface = interface};
    memcpy(&request.gr_group, group, sizeof *group);
    return set(udp, SOL_SOCKET, SO_REUSEADDR, 1) &&
           setsockopt(udp->descriptor, level, MCAST_JOIN_GROUP, &request, sizeof request) == 0;
}

gpufft_status gpufft_udp_socket_open(gpufft_udp_socket *udp,
                                     const gpufft_packet_receiver_config *config)
{
    *udp = (gpufft_udp_socket){.descriptor = -1,
                               .asked_bytes = config->buffer_bytes ? config->buffer_bytes
                                                                   : DEFAULT_BUFFER_BYTES};
    REQUIRE(udp->asked_bytes <= GPUFFT_MAX_RECEIVE_BUFFER_BYTES,
            "buffer_bytes must be at most %zu, not %zu", GPUFFT_MAX_RECEIVE_BUFFER_BYTES,
            udp->asked_bytes);
    address own = {.v6 = {0}};
    TRY(resolve(config, &own));
    const bool v6 = own.any.sa_family == AF_INET6;
    const bool is_group =
        v6 ? IN6_IS_ADDR_MULTICAST(&own.v6.sin6_addr) : IN_MULTICAST(ntohl(own.v4.sin_addr.s_addr));
    unsigned interface = v6 ? own.v6.sin6_scope_id : 0;
    if (config->interface && *config->interface) {
        REQUIRE(is_group, "interface is only for a multicast group, and %.256s is none",
                config->host);
        interface = if_nametoindex(config->interface);
        REQUIRE(interface, "this machine has no interface \"%.64s\"", config->interface);
        if (v6)
            own.v6.sin6_scope_id = interface;
    }

    char name[320];
    snprintf(name, sizeof name, "%.256s, port %u", config->host, config->port);
    udp->descriptor = socket(own.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (udp->descriptor < 0 || (v6 && !set(udp, IPPROTO_IPV6, IPV6_V6ONLY, 1)))
        return gpufft_file_error("listen on", name, errno);
    size_buffer(udp);
    /* These only help, so a system may lack them. The first keeps out the groups of others. */
    set(udp, v6 ? IPPROTO_IPV6 : IPPROTO_IP, v6 ? IPV6_MULTICAST_ALL : IP_MULTICAST_ALL, 0);
    set(udp, SOL_SOCKET, SO_RXQ_OVFL, 1);
    /* Joined datagrams are dropped as one, and raw packets have only that count to show a loss. */
    set(udp, IPPROTO_UDP, UDP_GRO, config->packets.protocol != GPUFFT_PROTOCOL_RAW);
    if (is_group && !join(udp, &own, interface))
        return gpufft_file_error("join", name, errno);
    socklen_t size = v6 ? sizeof own.v6 : sizeof own.v4;
    if (bind(udp->descriptor, &own.any, size) != 0 ||
        getsockname(udp->descriptor, &own.any, &size) != 0) {
        REQUIRE(errno != EADDRNOTAVAIL,
                "host must be an address of this machine, not the sender's, and %.256s is none",
                config->host);
        return gpufft_file_error("listen on", name, errno);
    }
    udp->port = port_of(&own);
    return GPUFFT_OK;
}

int gpufft_udp_socket_receive(gpufft_udp_socket *udp, uint8_t *to, gpufft_datagram *joined,
                              size_t *segment_bytes)
{
    address sender = {.v6 = {0}};
    _Alignas(struct cmsghdr) char notes[2 * CMSG_SPACE(sizeof(uint32_t))];
    struct msghdr message = {.msg_name = &sender,
                             .msg_namelen = sizeof sender,
                             .msg_iov = &(struct iovec){to, GPUFFT_MAX_DATAGRAM_BYTES},
                             .msg_iovlen = 1,
                             .msg_control = notes,
                             .msg_controllen = sizeof notes};
    const ssize_t got = recvmsg(udp->descriptor, &message, 0);
    if (got < 0)
        return errno;
    *joined = (gpufft_datagram){to, (size_t)got, gpufft_time_now(), 0, port_of(&sender)};
    *segment_bytes = joined->bytes;
    for (struct cmsghdr *note = CMSG_FIRSTHDR(&message); note; note = CMSG_NXTHDR(&message, note)) {
        uint32_t value = 0;
        memcpy(&value, CMSG_DATA(note), sizeof value);
        if (note->cmsg_level == IPPROTO_UDP && note->cmsg_type == UDP_GRO && value > 0) {
            *segment_bytes = value;
        } else if (note->cmsg_level == SOL_SOCKET && note->cmsg_type == SO_RXQ_OVFL) {
            joined->dropped = value - udp->dropped;
            udp->dropped = value;
        }
    }
    return 0;
}
