/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GNURADIO_GPUFFT_PACKET_SOURCE_H
#define GNURADIO_GPUFFT_PACKET_SOURCE_H

#include <gnuradio/gpufft/block.h>

namespace gr::gpufft
{

struct packet_source_options : device_options {
    std::string protocol = "vita49"; /**< Or "raw" or "sequence", as UDP Sink sends them. */
    /**
     * Of the output. VITA 49 is scaled to "cf32", "cs16" or "cs8". The others must be sent so.
     * "auto" is "cs16", unless await_stream() finds that the samples have more bits.
     */
    std::string format = "cf32";
    /** The VITA 49 stream of each output. With none, one output has the first that comes. */
    std::vector<uint32_t> stream_ids;
    /**
     * This and the next two hold until a context packet says otherwise, unless `overrides` names
     * them. 0 means not known, and 32 bits mean floats.
     */
    int bits = 0;
    double sample_rate = 0;
    double center_freq = 0;
    std::string interface; /**< On which a multicast group is joined. "" lets the system choose. */
    size_t buffer_bytes = 0; /**< The receive buffer to ask the system for. 0 means 64 MiB. */
    std::string byte_order = "auto"; /**< Or "big" or "little", for samples of 16 or 32 bits. */
    /** Which of "bits", "sample_rate" and "center_freq" hold whatever a context packet says. */
    std::vector<std::string> overrides;
    /** Stamps that are no dates then serve only to measure losses, and rx_time is the host's. */
    bool always_dated = false;
};

/**
 * Receives samples in UDP packets, with the tags rx_rate, rx_freq and rx_time. It listens from the
 * time that it is made. Its counts cover all outputs, and any thread may read them.
 */
class GR_GPUFFT_API packet_source : virtual public device_block
{
public:
    using sptr = std::shared_ptr<packet_source>;

    /** `host` is an address of this machine or a multicast group. Port 0 lets the system choose. */
    static sptr make(const std::string &host, int port, const packet_source_options &options = {});

    /**
     * Before the block is connected, waits up to `timeout_s` for its first samples, and says
     * whether they have come. They are kept for the flowgraph.
     */
    virtual bool await_stream(double timeout_s) = 0;
    /** Of the latest samples, or 0 if it is not known. */
    virtual double sample_rate() const = 0;
    /** Of the latest samples, or 0 if it is not known. */
    virtual double center_freq() const = 0;

    /** Of the output, as a monitor takes it. */
    virtual std::string format() const = 0;
    /** The port on which it listens. */
    virtual int port() const = 0;
    /** The receive buffer that the system granted. */
    virtual size_t buffer_bytes() const = 0;

    /** Packets whose samples were taken. */
    virtual uint64_t packets() const = 0;
    /** Packets that had not come when the stream had to go on. */
    virtual uint64_t lost_packets() const = 0;
    /** Samples that are missing between those that were taken. */
    virtual uint64_t lost_samples() const = 0;
    /** Packets that came after they were counted as lost. They are left out. */
    virtual uint64_t late_packets() const = 0;
    /** Packets that had been taken before. They are left out. */
    virtual uint64_t repeated_packets() const = 0;
    /** Packets that break the protocol, or whose samples cannot be read. */
    virtual uint64_t malformed_packets() const = 0;
    /** Packets with the samples of streams that have no output. */
    virtual uint64_t other_packets() const = 0;
};

} // namespace gr::gpufft

#endif
