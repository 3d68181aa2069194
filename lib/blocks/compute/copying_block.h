/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_COMPUTE_COPYING_BLOCK_H
#define GPUFFT_BLOCKS_COMPUTE_COPYING_BLOCK_H

/* The bases of the blocks that move items of any type, and compute nothing. */

#include "blocks/scheduler/device_base.h"

#include <gpufft/elementwise.h>
#include <gpufft/selector.h>

namespace gr::gpufft
{

/** The bytes of so many items, unless they are too many for one. `argument` is what counts them. */
size_t checked_bytes(size_t item_bytes, size_t items = 1, const char *argument = "");

/** Reads the count that a message sets: a number, or a pair that ends in one. */
int to_count(const pmt::pmt_t &message);

/** Copies items where its neighbours have them: on the GPU, on the host or, as a view, not at all.
 */
class copying_block : public device_base
{
protected:
    copying_block(size_t item_bytes, const device_options &options);

    void begin_stream(bool fresh) override;

    /** Makes its C object, unless it is a view. `device` is the host's if that has the items. */
    virtual void work_on(gpufft_device *device);

    /** NULL items give zeros. */
    void copy_items(const void *items, const gr_vector_void_star &outputs, size_t port,
                    size_t count, size_t step = 1);

    /** Gives the next items of each input to the output of the same number. */
    gpufft_progress pass(const gr_vector_const_void_star &inputs,
                         const gr_vector_void_star &outputs, size_t count);

    const size_t d_item_bytes;
    mutable std::mutex d_mutex; /**< Guards what setters change. */
    handle<gpufft_selector, gpufft_selector_destroy> d_selector;
};

/** One that gives its items as they are, and so can be a view. */
class passing_block : public copying_block
{
protected:
    using copying_block::copying_block;

    cadence current_cadence() const override;
};

/** One that passes or drops the items of several streams, in step. */
class gating_block : public copying_block
{
public:
    bool check_topology(int ninputs, int noutputs) override;

protected:
    /** `crosses_tags` sends those of each input to every output. */
    gating_block(size_t item_bytes, bool crosses_tags, const device_options &options);

    gpufft_progress pass_with_tags(const gr_vector_const_void_star &inputs,
                                   const gr_vector_void_star &outputs, size_t count);

    /** Their tags go too, but a radio's last rate and frequency wait for the next item. */
    gpufft_progress drop(size_t count);

private:
    const std::vector<tag_t> &tags_at(size_t port, size_t count);

    const bool d_crosses_tags;
    std::vector<std::vector<tag_t>> d_waiting_tags; /**< For each input. */
    std::vector<tag_t> d_tags;
};

} // namespace gr::gpufft

#endif
