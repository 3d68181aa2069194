/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SCHEDULER_SAMPLE_SINK_H
#define GPUFFT_BLOCKS_SCHEDULER_SAMPLE_SINK_H

#include "blocks/scheduler/device_base.h"
#include "blocks/scheduler/followed_sink.h"

namespace gr::gpufft
{

/** A sink with a device, which takes samples and sends messages about them. */
class sample_sink : public device_base, public followed_sink
{
public:
    bool stop() override;
    void forecast(int noutput_items, gr_vector_int &required) override;
    int general_work(int noutput_items, gr_vector_int &available, gr_vector_const_void_star &inputs,
                     gr_vector_void_star &outputs) override;

protected:
    using device_base::device_base;

    /** It has read them when it returns, so its cadence does not return early. */
    virtual void take(const void *items, uint64_t offset, size_t count) = 0;

    /** Once, at the stream's end or at the stop. More samples may follow a restart. */
    virtual void end_stream() = 0;

    /** From start(): a monitor that reads the same ring, or NULL. */
    const counts_samples *monitor_beside();

private:
    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override;

    bool end_once();

    bool d_ended = false;
};

} // namespace gr::gpufft

#endif
