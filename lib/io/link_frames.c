/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "io/link_frames.h"

#include "base/arithmetic.h"
#include "base/error.h"

#include <netinet/in.h>
#include <string.h>

enum { TYPE_IPV4 = 0x0800, TYPE_IPV6 = 0x86DD, TYPE_VLAN = 0x8100, TYPE_OUTER_VLAN = 0x88A8 };
enum { NO_TYPE = -1, IPV4_BYTES = 20, IPV6_BYTES = 40, EXTENSION_BYTES = 8, UDP_BYTES = 8 };
enum { UNIT_BYTES = 8 }; /* In which a fragment gives its offset. */

typedef struct {
    int link_type;
    int type_at; /**< Where the header says what follows it. */
    size_t header_bytes;
} link_layer;

static const link_layer layers[] = {
    {1, 12, 14},       /* Ethernet */
    {113, 14, 16},     /* Linux's "any" interface */
    {276, 0, 20},      /* The same, version 2 */
    {0, NO_TYPE, 4},   /* Loopback on BSD, macOS and Windows */
    {108, NO_TYPE, 4}, /* Loopback on OpenBSD */
    {12, NO_TYPE, 0},  /* Bare IP */
    {228, NO_TYPE, 0}, /* Bare IPv4 */
    {229, NO_TYPE, 0}, /* Bare IPv6 */
};

/** An IP packet's contents, which may be a fragment of a datagram. */
typedef struct {
    size_t start, end; /**< Within the packet. The end is as its header says. */
    uint32_t id;
    size_t offset;
    bool more;
} contents;

static const link_layer *layer_of(int link_type)
{
    for (size_t i = 0; i < COUNT_OF(layers); i++)
        if (layers[i].link_type == link_type)
            return &layers[i];
    return NULL;
}

bool gpufft_link_type_is_known(int link_type)
{
    return layer_of(link_type) != NULL;
}

/** Where the IP packet starts, or `bytes` or more if there is none. */
static size_t skip_link(const link_layer *layer, const uint8_t *frame, size_t bytes)
{
    size_t at = layer->header_bytes;
    if (layer->type_at == NO_TYPE || at > bytes)
        return at;
    unsigned type = big16(frame + layer->type_at);
    for (; (type == TYPE_VLAN || type == TYPE_OUTER_VLAN) && at + 4 <= bytes; at += 4)
        type = big16(frame + at + 2);
    return type == TYPE_IPV4 || type == TYPE_IPV6 ? at : bytes;
}

static bool read_ipv4(const uint8_t *ip, size_t bytes, gpufft_destination *to, contents *udp)
{
    if (bytes < IPV4_BYTES || ip[0] >> 4 != 4 || ip[9] != IPPROTO_UDP)
        return false;
    to->family = AF_INET;
    memcpy(to->address, ip + 16, 4);
    const size_t fragment = big16(ip + 6);
    *udp = (contents){4 * (size_t)(ip[0] & 15), big16(ip + 2), big16(ip + 4),
                      8 * (fragment & 0x1FFF), fragment & 0x2000};
    return true;
}

static bool read_ipv6(const uint8_t *ip, size_t bytes, gpufft_destination *to, contents *udp)
{
    if (bytes < IPV6_BYTES || ip[0] >> 4 != 6)
        return false;
    to->family = AF_INET6;
    memcpy(to->address, ip + 24, 16);
    *udp = (contents){.start = IPV6_BYTES, .end = IPV6_BYTES + (size_t)big16(ip + 4)};
    for (unsigned next = ip[6]; next != IPPROTO_UDP;) {
        if (udp->start + EXTENSION_BYTES > bytes)
            return false;
        const uint8_t *extension = ip + udp->start;
        if (next == IPPROTO_FRAGMENT) {
            udp->offset = big16(extension + 2) & 0xFFF8;
            udp->more = extension[3] & 1;
            udp->id = big32(extension + 4);
        } else if (next == IPPROTO_HOPOPTS || next == IPPROTO_ROUTING || next == IPPROTO_DSTOPTS) {
            udp->start += EXTENSION_BYTES * (size_t)extension[1];
        } else {
            return false;
        }
        udp->start += EXTENSION_BYTES;
        next = extension[0];
    }
    return true;
}

/*
 * Some senders give every datagram the same id. So after one is whole, only a first fragment opens
 * another with its id, and a first fragment that is no mere repeat always does.
 */
static gpufft_fragments *place_of(gpufft_link_frames *frames, const gpufft_destination *to,
                                  const contents *udp, const uint8_t *ip)
{
    for (size_t age = 1; age <= GPUFFT_OPEN_FRAGMENTS; age++) {
        gpufft_fragments *open = &frames->open[(frames->opened - age) % GPUFFT_OPEN_FRAGMENTS];
        if (open->id != udp->id || memcmp(&open->to, to, sizeof *to) != 0)
            continue;
        if (udp->offset > 0)
            return open->is_whole ? NULL : open;
        if (!open->is_whole &&
            (!open->has_unit[0] || memcmp(open->data, ip + udp->start, udp->end - udp->start) == 0))
            return open;
        break;
    }
    gpufft_fragments *fresh = &frames->open[frames->opened++ % GPUFFT_OPEN_FRAGMENTS];
    fresh->to = *to;
    fresh->id = udp->id;
    fresh->bytes = 0;
    fresh->is_whole = false;
    memset(fresh->has_unit, 0, sizeof fresh->has_unit);
    return fresh;
}

/** The whole datagram, once this fragment completes it. One that misses a fragment is lost. */
static const gpufft_fragments *gather(gpufft_link_frames *frames, const gpufft_destination *to,
                                      const contents *udp, const uint8_t *ip)
{
    const size_t bytes = udp->end - udp->start, end = udp->offset + bytes;
    if (end >= GPUFFT_MAX_DATAGRAM_BYTES || (udp->more && bytes % UNIT_BYTES != 0))
        return NULL;
    gpufft_fragments *open = place_of(frames, to, udp, ip);
    if (!open)
        return NULL;
    memcpy(open->data + udp->offset, ip + udp->start, bytes);
    for (size_t unit = udp->offset / UNIT_BYTES; unit < divide_up(end, UNIT_BYTES); unit++)
        open->has_unit[unit] = true;
    open->bytes = udp->more ? open->bytes : end;
    if (open->bytes == 0 || memchr(open->has_unit, false, divide_up(open->bytes, UNIT_BYTES)))
        return NULL;
    open->is_whole = true;
    return open;
}

bool gpufft_link_frames_take(gpufft_link_frames *frames, const uint8_t *frame, size_t bytes,
                             gpufft_destination *to, gpufft_datagram *datagram)
{
    const size_t link_bytes = skip_link(layer_of(frames->link_type), frame, bytes);
    if (link_bytes >= bytes)
        return false;
    const uint8_t *ip = frame + link_bytes;
    const size_t ip_bytes = bytes - link_bytes;
    *to = (gpufft_destination){0};
    contents udp;
    if (!(read_ipv4(ip, ip_bytes, to, &udp) || read_ipv6(ip, ip_bytes, to, &udp)) ||
        udp.start > udp.end)
        return false;
    if (udp.end > ip_bytes) {
        frames->cut_packets++;
        return false;
    }
    const uint8_t *header = ip + udp.start;
    size_t udp_bytes = udp.end - udp.start;
    if (udp.more || udp.offset > 0) {
        const gpufft_fragments *whole = gather(frames, to, &udp, ip);
        if (!whole)
            return false;
        header = whole->data;
        udp_bytes = whole->bytes;
    }
    if (udp_bytes < UDP_BYTES || big16(header + 4) < UDP_BYTES || big16(header + 4) > udp_bytes)
        return false;
    to->port = big16(header + 2);
    *datagram = (gpufft_datagram){.data = header + UDP_BYTES,
                                  .bytes = big16(header + 4) - (size_t)UDP_BYTES,
                                  .sender_port = big16(header)};
    return true;
}
