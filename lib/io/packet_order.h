/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_IO_PACKET_ORDER_H
#define GPUFFT_IO_PACKET_ORDER_H

/* Judges where each packet of one stream belongs, and keeps the stream's clock. */

#include <gpufft/row.h>

#define GPUFFT_REMEMBERED_GAPS 64
#define GPUFFT_REMEMBERED_PACKETS 512

/** Tells a repeat from a new packet that claims the same place. */
typedef struct {
    uint64_t label;   /**< Made of its stamp and its number, as they were sent. */
    uint64_t content; /**< Made of a few of its samples. */
} gpufft_fingerprint;

/** What a packet says of its place. */
typedef struct {
    size_t samples;
    uint64_t number;
    bool number_wraps; /**< It comes from VITA 49's count, so it may be off by whole turns. */
    bool stamped;
    bool stamp_is_stuck; /**< Another packet has the same, so it measures nothing. */
    bool keeps_time;     /**< Its stamp, if it has one, is to be the stream's time. */
    uint16_t sender_port;
    gpufft_time stamp, arrival;
    double rate_hz; /**< The sender's, or else the user's. 0 if it is not known. */
    gpufft_fingerprint print;
} gpufft_place;

/** How a packet stands to the last one that was taken. */
typedef enum {
    GPUFFT_PACKET_IS_NEXT,
    GPUFFT_PACKET_IS_EARLY,
    GPUFFT_PACKET_STARTS, /**< It is the first, or its sender has started again or set its clock. */
    GPUFFT_PACKET_IS_LATE,
    GPUFFT_PACKET_IS_REPEATED
} gpufft_standing;

typedef enum {
    GPUFFT_PACKET_FOLLOWS,
    GPUFFT_PACKET_DRIFTS, /**< It follows, and the clock has been moved towards its stamp. */
    GPUFFT_PACKET_BREAKS
} gpufft_verdict;

/** Zeroed for a new stream. Positions count the samples that were sent, lost ones too. */
typedef struct {
    gpufft_place last; /**< Of the last packet that was taken. It has no samples before that. */
    uint64_t position, lost_samples; /**< Where that packet starts, and the gap before it. */
    uint64_t lost_packets;
    gpufft_time clock;
    uint64_t clock_position;
    bool clock_is_blind; /**< No stamp has checked it at the last packet. */
    double step_samples; /**< How far the stamps leapt when the stream last started. */

    bool ignores_stamps; /**< They fit no rate that is known. */
    double rate_hz;      /**< Unless it is 0, it stands in for that of each place. */

    struct {
        uint64_t start, end;
    } gaps[GPUFFT_REMEMBERED_GAPS];
    size_t gap_count;
    gpufft_fingerprint taken[GPUFFT_REMEMBERED_PACKETS];
    size_t taken_count;
} gpufft_packet_order;

gpufft_standing gpufft_packet_order_judge(const gpufft_packet_order *order,
                                          const gpufft_place *place);

/** Of packets in the order in which they came, whether the stamps step back just before `at`. */
bool gpufft_packet_order_steps_back(const gpufft_packet_order *order, gpufft_place *const *places,
                                    size_t count, size_t at);

/**
 * Which to take of packets, in the order in which they came, when none is the next one. It sets
 * `starts` if what lies before that packet is a leap of the stamps, and no loss.
 */
size_t gpufft_packet_order_choose(const gpufft_packet_order *order, gpufft_place *const *places,
                                  size_t count, bool *starts);

/** Settles from a stream's first packets at which rate its stamps count. `stated_hz` may be 0. */
void gpufft_packet_order_try_stamps(gpufft_packet_order *order, gpufft_place *const *places,
                                    size_t count, double stated_hz);

gpufft_verdict gpufft_packet_order_take(gpufft_packet_order *order, const gpufft_place *place,
                                        bool starts);

/** At which the clock runs, or 0. */
double gpufft_packet_order_rate_hz(const gpufft_packet_order *order);

/** Of a sample in the last packet that was taken. */
gpufft_time gpufft_packet_order_time(const gpufft_packet_order *order, size_t sample);

#endif
