/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "io/pcap_reader.h"

#include "base/error.h"
#include "io/file.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

/* These follow libpcap's stable interface, so a build needs none of its files. */
enum { ERROR_BYTES = 256, NEXT_IS_READ = 1, NEXT_FAILED = -1 };

typedef struct {
    struct timeval time;
    uint32_t captured_bytes, sent_bytes;
} frame_header;

static struct {
    struct pcap *(*fopen_offline)(FILE *file, char *error);
    int (*datalink)(struct pcap *handle);
    int (*next_ex)(struct pcap *handle, frame_header **header, const uint8_t **frame);
    char *(*geterr)(struct pcap *handle);
    void (*close)(struct pcap *handle);
    bool loaded;
} pcap;

static bool find(void *library, const char *name, void *function)
{
    void *symbol = dlsym(library, name);
    memcpy(function, &symbol, sizeof symbol);
    return symbol != NULL;
}

#define FIND(library, name) find(library, "pcap_" #name, &pcap.name)

/* Debian and its kin number the library differently from everyone else. */
static void load(void)
{
    void *library = dlopen("libpcap.so.1", RTLD_NOW | RTLD_LOCAL);
    library = library ? library : dlopen("libpcap.so.0.8", RTLD_NOW | RTLD_LOCAL);
    pcap.loaded = library && FIND(library, fopen_offline) && FIND(library, datalink) &&
                  FIND(library, next_ex) && FIND(library, geterr) && FIND(library, close);
}

static bool is_capture(int descriptor)
{
    uint8_t head[4] = {0};
    const uint32_t magic = pread(descriptor, head, sizeof head, 0) > 0 ? big32(head) : 0;
    return magic == 0x0A0D0D0A || magic >> 16 == 0xA1B2 || (magic & 0xFFFF) == 0xB2A1;
}

gpufft_status gpufft_pcap_reader_create(gpufft_pcap_reader **reader, int descriptor)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const bool is_bare = !is_capture(descriptor);
    if (!is_bare && (pthread_once(&once, load) != 0 || !pcap.loaded))
        return FAIL(GPUFFT_ERROR_FILE,
                    "a packet capture needs libpcap: install libpcap0.8, or conda's libpcap");
    CALLOC(*reader, 1);
    const int own = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    FILE *file = own >= 0 && lseek(own, 0, SEEK_SET) == 0 ? fdopen(own, "rb") : NULL;
    if (!file) {
        const int cause = errno;
        if (own >= 0)
            close(own);
        return gpufft_file_error("read", "the capture", cause);
    }
    if (is_bare) {
        (*reader)->bare = file;
        return GPUFFT_OK;
    }
    char error[ERROR_BYTES] = "";
    (*reader)->handle = pcap.fopen_offline(file, error);
    if (!(*reader)->handle)
        fclose(file);
    REQUIRE((*reader)->handle, "libpcap cannot read the capture: %s", error);
    const int link_type = (*reader)->frames.link_type = pcap.datalink((*reader)->handle);
    REQUIRE(gpufft_link_type_is_known(link_type),
            "the capture's link type, %d, is not Ethernet, loopback or bare IP", link_type);
    return GPUFFT_OK;
}

void gpufft_pcap_reader_destroy(gpufft_pcap_reader *reader)
{
    if (reader && reader->handle)
        pcap.close(reader->handle);
    if (reader && reader->bare)
        fclose(reader->bare);
    free(reader);
}

/* Each header gives its packet's length in words. */
static bool next_bare(gpufft_pcap_reader *reader, gpufft_destination *to, gpufft_datagram *datagram)
{
    enum { HEADER_BYTES = 4 };
    const size_t got = fread(reader->packet, 1, HEADER_BYTES, reader->bare);
    const size_t bytes = got == HEADER_BYTES ? 4 * (size_t)big16(reader->packet + 2) : 0;
    if (got == 0 && !ferror(reader->bare))
        return false;
    if (bytes == 0 || reader->packet[0] >> 4 > 7)
        reader->damage = "a packet has no VITA 49 header";
    else if (fread(reader->packet + got, 1, bytes - got, reader->bare) != bytes - got)
        reader->damage = "its last packet is not whole";
    *to = (gpufft_destination){.family = AF_INET};
    *datagram = (gpufft_datagram){.data = reader->packet, .bytes = bytes};
    return !reader->damage;
}

bool gpufft_pcap_reader_next(gpufft_pcap_reader *reader, gpufft_destination *to,
                             gpufft_datagram *datagram)
{
    if (reader->bare)
        return !reader->damage && next_bare(reader, to, datagram);
    while (!reader->damage) {
        frame_header *header = NULL;
        const uint8_t *frame = NULL;
        const int outcome = pcap.next_ex(reader->handle, &header, &frame);
        if (outcome != NEXT_IS_READ) {
            reader->damage = outcome == NEXT_FAILED ? pcap.geterr(reader->handle) : NULL;
            break;
        }
        if (gpufft_link_frames_take(&reader->frames, frame, header->captured_bytes, to, datagram)) {
            datagram->arrival = gpufft_time_add((gpufft_time){(uint32_t)header->time.tv_sec, 0},
                                                1e-6 * (double)header->time.tv_usec);
            return true;
        }
    }
    return false;
}
