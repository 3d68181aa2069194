/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SINKS_SIGMF_TEXT_H
#define GPUFFT_BLOCKS_SINKS_SIGMF_TEXT_H

#include "blocks/sinks/annotation_file.h"

#include <gnuradio/gpufft/annotation_sink.h>

namespace gr::gpufft
{

/** Turns events into SigMF's JSON. */
class sigmf_text
{
public:
    explicit sigmf_text(const annotation_sink_options &options);

    /** Also notes what the event says of the recording. Throws if it is no event. */
    annotation annotate(const pmt::pmt_t &event);

    /** The members "captures" and "global". */
    std::string sections() const;

private:
    /** A member that stands only while every event agrees on it. */
    struct agreed {
        std::string member;
        bool disputed = false;
        void note(const std::string &next);
    };

    std::string d_global;
    agreed d_sample_rate;
    agreed d_frequency;
};

} // namespace gr::gpufft

#endif
