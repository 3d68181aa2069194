/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SCHEDULER_CADENCE_H
#define GPUFFT_BLOCKS_SCHEDULER_CADENCE_H

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace gr::gpufft
{

/** How a block moves through its stream. Counts are of input items, unless they say otherwise. */
struct cadence {
    enum class role {
        computes,
        copies,   /**< Its output is some of its input's items, which the host can copy too. */
        reshapes, /**< Its output is its input's bytes, so its readers can take them from there. */
        reads     /**< It writes its rings from the host. */
    };

    uint64_t items_per_output = 1;
    size_t frame_items = 1;       /**< From one transform to the next. */
    size_t multiple = 1;          /**< Calls take a multiple of this, until the stream ends. */
    bool pads_frames = false;     /**< Part of a frame costs as much as a whole one. */
    bool awaits_frames = false;   /**< If that cost is high, it waits longer for a whole one. */
    bool drops_remainder = false; /**< Less than `multiple`, at the end, gives nothing. */
    size_t outputs_per_item = 1;
    /** What the stock block leaves waiting in its input's ring. A branch beside it needs the room.
     */
    size_t held_items = 0;
    size_t gpu_ring_bytes = size_t{48} << 20;
    role does = role::computes;
    uint64_t skipped_bytes = 0; /**< Of a reshaping block: its input before its first output. */
    bool on_host = false;       /**< It takes its input there, whatever its device. */
    bool writes_mirror = true;
    bool deals = false; /**< Its results are dealt out to ports, whose rings share one size. */
    bool writes_by_host = false; /**< Its output rings are not pinned. */
    bool returns_early = true;   /**< Whether its C object can leave a call in flight. */

    /**
     * For a filter. With a short hop, a CPU loses more by waiting for a whole one than by a part.
     * Only the twin of a block that holds back a frame may do the same.
     */
    void convolve(size_t hop, bool on_gpu, bool stock_holds_frames)
    {
        frame_items = hop;
        pads_frames = hop >= 1024 && !on_gpu;
        awaits_frames = pads_frames && stock_holds_frames;
        held_items = awaits_frames ? hop : 0;
    }

    /**
     * Each call wakes every port's reader, so many ports need large calls. Past a few hundred,
     * their rings would take seconds to pin, and the readers are slower than any copy.
     */
    void deal_to(size_t ports)
    {
        deals = true;
        gpu_ring_bytes *= std::clamp<size_t>(ports / 8, 1, 4);
        writes_by_host = ports > 256;
        writes_mirror = returns_early = !writes_by_host;
    }
};

/** What other blocks may know of one of ours. It is settled before any of them starts. */
struct block_plan {
    cadence stream;
    std::string device_name;
    bool on_gpu = false;
    bool batches = false;   /**< Whether it gives its output in large calls. */
    double horizon_s = 0;   /**< How much time its rings may hold. */
    size_t spare_bytes = 0; /**< Of its device's memory, before the flowgraph started. */
    /** The most for each mirror. The first block to start works it out for all. */
    mutable std::optional<size_t> mirror_bytes;
    /** Unless 0, each call takes just this much of a file, and its rings may fill up. */
    size_t fixed_call_items = 0;
    /** Unless NULL, its whole stream lies here, and it never writes its ring. */
    const char *lent = nullptr;
};

} // namespace gr::gpufft

#endif
