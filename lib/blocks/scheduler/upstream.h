/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SCHEDULER_UPSTREAM_H
#define GPUFFT_BLOCKS_SCHEDULER_UPSTREAM_H

#include <gnuradio/block.h>

#include <atomic>
#include <functional>
#include <optional>
#include <vector>

namespace gr::gpufft
{

/**
 * The blocks between a reader and its source. Stock blocks pass a radio's rx_rate and rx_freq on
 * unchanged, so behind one that resamples or mixes, those tags are false until corrected here.
 */
class upstream
{
public:
    /** While blocks start. What it finds holds until they stop. */
    void find(const gr::block &reader);

    /** Which output of its source feeds the reader: for a radio, the channel. */
    int source_port() const { return d_source_port; }

    /** Stock's Soapy source does, and without a clock that is its only sign of an overflow. */
    bool tags_rate_only_at_breaks() const { return d_from_soapy; }

    /** `told_hz` is the rate that the reader was given, if any. */
    void correct_rates(std::vector<tag_t> &tags, std::optional<double> told_hz);

    /** Also adds an rx_freq wherever a translating filter on the way was retuned. */
    void correct_centers(std::vector<tag_t> &tags);

    /**
     * From any thread: the centre that the reader is given. A mixer does not show how far it
     * shifts, so behind one the next rx_freq stands for this, and later ones move it.
     */
    void tell_center(double hz);

private:
    struct resampler {
        const gr::block *block;
        bool in_doubt; /**< An rx_rate may be true of its output already. */
    };

    double rate_hz(double tagged_hz, std::optional<double> told_hz);
    double center_hz(double tagged_hz);

    int d_source_port = 0;
    bool d_from_soapy = false, d_mixed = false;
    std::vector<resampler> d_resamplers; /**< The nearest first. */
    std::optional<size_t> d_counted;     /**< Of those, how many an rx_rate has passed. */
    bool d_thinned = false;              /**< By a whole number that the flowgraph does not show. */
    double d_thinning = 1;
    std::vector<std::function<double()>> d_shifts_hz;
    std::optional<double> d_tagged_center_hz;
    std::atomic<double> d_told_center_hz = 0;
    std::atomic<bool> d_newly_told = true;
    double d_mixer_hz = 0;
};

} // namespace gr::gpufft

#endif
