/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_PACKETS_H
#define GPUFFT_PACKETS_H

/**
 * @file
 * Samples that come in UDP packets, from the network or from a capture of it. Packets are put
 * back in order. One that is repeated or comes too late for that is left out, and nothing is put in
 * the place of one that is lost.
 */

#include <gpufft/row.h>
#include <gpufft/stream.h>

#define GPUFFT_MAX_PACKET_STREAMS 64
#define GPUFFT_MAX_RECEIVE_BUFFER_BYTES ((size_t)1 << 29)

typedef enum {
    GPUFFT_PROTOCOL_VITA49 = 0, /**< Signed IQ of 4 to 16 bits, as in DIFI, or of 32, or floats. */
    GPUFFT_PROTOCOL_RAW,        /**< Only samples. */
    GPUFFT_PROTOCOL_SEQUENCE    /**< The packet's number in 64 bits, and then samples. */
} gpufft_protocol;

/** From "vita49", "raw" or "sequence". */
GPUFFT_API gpufft_status gpufft_protocol_parse(const char *name, gpufft_protocol *protocol);

/** Of VITA 49 samples that have 16 or 32 bits. */
typedef enum {
    GPUFFT_BYTE_ORDER_AUTO = 0, /**< Big-endian, except from senders that are known to differ. */
    GPUFFT_BYTE_ORDER_BIG,
    GPUFFT_BYTE_ORDER_LITTLE
} gpufft_byte_order;

/** From "auto", "big" or "little". */
GPUFFT_API gpufft_status gpufft_byte_order_parse(const char *name, gpufft_byte_order *order);

/** A value of the config that holds whatever a context packet says. They may be added up. */
typedef enum {
    GPUFFT_OVERRIDE_BITS = 1,
    GPUFFT_OVERRIDE_SAMPLE_RATE = 2,
    GPUFFT_OVERRIDE_CENTER_FREQ = 4 /**< It is the first centre. Retunes keep their distance. */
} gpufft_override;

/** From "bits", "sample_rate" or "center_freq". */
GPUFFT_API gpufft_status gpufft_override_parse(const char *name, gpufft_override *which);

/** What holds from one sample on. A stream's first sample has a mark. */
typedef struct {
    size_t output;
    size_t offset; /**< Of the sample, among those that the present read gives to that output. */
    /** False if the mark only repeats what holds, or follows the drift of the sender's clock. */
    bool is_break;
    uint64_t lost_samples; /**< Known to be missing just before it. */
    gpufft_time time;      /**< The sender's stamp. Without stamps, it counts from an arrival. */
    double sample_rate_hz; /**< 0 if it is not known. */
    double center_freq_hz; /**< 0 if it is not known. */
} gpufft_packet_mark;

/** How packets become samples. The functions are called from within a read, and may be NULL. */
typedef struct {
    gpufft_protocol protocol;
    /** Of the output. VITA 49 is scaled to cf32, cs16 or cs8. The others must be sent so. */
    gpufft_format format;
    /** The VITA 49 stream of each output. Copied. With none, one output has the first that comes.
     */
    const uint32_t *stream_ids;
    size_t stream_count;

    /**
     * This and the next two hold until a context packet says otherwise, unless they are among
     * `overrides`. 0 means not known, and 32 bits mean floats.
     */
    size_t bits;
    double sample_rate_hz;
    double center_freq_hz;
    bool always_dated; /**< Stamps that are no dates then serve only to measure losses. */

    void (*on_mark)(void *context, const gpufft_packet_mark *mark);
    /** Hears of each kind of trouble once, in a sentence for the user. */
    void (*on_warning)(void *context, const char *text);
    void *context;

    gpufft_byte_order byte_order;
    unsigned overrides; /**< A sum of gpufft_override. */
} gpufft_packet_config;

/** What has been read so far, over all outputs. */
typedef struct {
    uint64_t packets;           /**< Whose samples were taken. */
    uint64_t lost_packets;      /**< That had not come when the stream had to go on. */
    uint64_t lost_samples;      /**< Missing between those that were taken. */
    uint64_t late_packets;      /**< That came after they were counted as lost. */
    uint64_t repeated_packets;  /**< That had been taken before. */
    uint64_t malformed_packets; /**< That break the protocol, or whose samples cannot be read. */
    uint64_t other_packets;     /**< With the samples of streams that have no output. */
} gpufft_packet_counts;

/**
 * Listens on a UDP port, from its creation on. A thread of its own keeps up to 256 MiB of packets
 * until they are read. One thread at a time uses it.
 */
typedef struct gpufft_packet_receiver gpufft_packet_receiver;

typedef struct {
    /** The name or address to listen on, or a multicast group. "0.0.0.0" and "::" mean all. */
    const char *host;
    uint16_t port;         /**< 0 lets the system choose. */
    const char *interface; /**< On which a group is joined. NULL lets the system choose. */
    size_t buffer_bytes;   /**< The receive buffer to ask the system for. 0 means 64 MiB. */
    gpufft_packet_config packets;
} gpufft_packet_receiver_config;

/** A receiver's present state. */
typedef struct {
    uint16_t port;
    size_t buffer_bytes; /**< What the system granted. */
    gpufft_packet_counts counts;
    bool has_begun; /**< Whether any samples have had their turn. The rest is of the latest. */
    size_t bits;
    double sample_rate_hz; /**< 0 if it is not known. */
    double center_freq_hz; /**< 0 if it is not known. */
    gpufft_time time;      /**< Of the next sample, as a mark would give it. */
    double bandwidth_hz;   /**< What a context packet says is usable, or 0. */
} gpufft_packet_receiver_info;

/** Makes the object. On failure `*receiver` is NULL and gpufft_last_error() says why. */
GPUFFT_API gpufft_status gpufft_packet_receiver_create(gpufft_packet_receiver **receiver,
                                                       const gpufft_packet_receiver_config *config);

/** Ends its thread, closes the port and frees the object. Accepts NULL. */
GPUFFT_API void gpufft_packet_receiver_destroy(gpufft_packet_receiver *receiver);

/**
 * Writes up to `room` samples to each of `outputs`, and their numbers to `written`. It sleeps until
 * packets come, but for at most 50 ms, so it may write none.
 *
 * Unless the bits and the rate were both given, a VITA 49 stream's first samples wait 1.25 s for a
 * context packet, or 10 s if it is DIFI and neither was given. Bits that are still not known are
 * then guessed, with a warning. After a missing packet, the next ones wait about 0.2 s for it.
 */
GPUFFT_API gpufft_status gpufft_packet_receiver_read(gpufft_packet_receiver *receiver,
                                                     void *const *outputs, size_t room,
                                                     size_t *written);

/**
 * For a reader that must know its stream first. It sleeps as a read does, and consumes no samples.
 * Call it until the info `has_begun`. The first samples then wait up to 10 s for their rate.
 */
GPUFFT_API gpufft_status gpufft_packet_receiver_await_stream(gpufft_packet_receiver *receiver);

/** Changes the format to which VITA 49 is scaled, from the next sample that is read. */
GPUFFT_API gpufft_status gpufft_packet_receiver_set_format(gpufft_packet_receiver *receiver,
                                                           gpufft_format format);

/**
 * For a reader that is about to start. If more than 128 MiB of packets wait, it spends 0.1 s on
 * dropping them, and is true. The streams then begin anew, with nothing counted as lost.
 */
GPUFFT_API bool gpufft_packet_receiver_skip_backlog(gpufft_packet_receiver *receiver);

/** Gives the next sample of each output a mark, for a reader that has missed the earlier ones. */
GPUFFT_API void gpufft_packet_receiver_mark_again(gpufft_packet_receiver *receiver);

/** Its port, its buffer and its counters. */
GPUFFT_API gpufft_packet_receiver_info
gpufft_packet_receiver_read_info(const gpufft_packet_receiver *receiver);

/** A VITA 49 stream in a packet capture. */
typedef struct {
    uint32_t stream_id;
    char address[48]; /**< To which it was sent, as text. */
    uint16_t port;
    /** This and the next two are what its context packets first say, or 0. */
    size_t bits;
    double sample_rate_hz;
    double center_freq_hz;
    size_t most_bits;    /**< In any of its context packets. */
    const char *refusal; /**< Why its first samples cannot be read, or NULL. The text is static. */
    bool floats, little_endian; /**< These go with `bits`. */
    bool seems_floats;          /**< By the look of its first samples. */
    double bandwidth_hz;        /**< What its context packets first say is usable, or 0. */
} gpufft_packet_stream;

/**
 * Reads a whole pcap or pcapng file, or one of bare VITA 49 packets, and lists the streams that
 * have samples in it. `streams` needs room for GPUFFT_MAX_PACKET_STREAMS. The descriptor's position
 * is moved. Bare packets have the address 0.0.0.0 and the port 0.
 *
 * libpcap is loaded when a file first needs it, and nothing else in the library does.
 */
GPUFFT_API gpufft_status gpufft_packet_file_survey(int descriptor, gpufft_packet_stream *streams,
                                                   size_t *count);

/** Reads one stream of a packet capture, from its start. One thread at a time uses it. */
typedef struct gpufft_packet_file gpufft_packet_file;

typedef struct {
    int descriptor;              /**< Duplicated. Its position is moved. */
    gpufft_packet_stream stream; /**< As gpufft_packet_file_survey() gave it. */
    /** The protocol and the stream ids are left at 0. `stream` counts as a first context packet. */
    gpufft_packet_config packets;
} gpufft_packet_file_config;

/** Makes the object. On failure `*file` is NULL and gpufft_last_error() says why. */
GPUFFT_API gpufft_status gpufft_packet_file_create(gpufft_packet_file **file,
                                                   const gpufft_packet_file_config *config);

/** Frees the object. Accepts NULL. */
GPUFFT_API void gpufft_packet_file_destroy(gpufft_packet_file *file);

/**
 * Writes the next `room` samples, or fewer at the end. A file that is cut or damaged ends there,
 * with a warning.
 */
GPUFFT_API gpufft_status gpufft_packet_file_read(gpufft_packet_file *file, void *samples,
                                                 size_t room, size_t *written);

/** Its counters. */
GPUFFT_API gpufft_packet_counts gpufft_packet_file_read_counts(const gpufft_packet_file *file);

#endif
