/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The filters whose ratio is one of whole numbers. */

#include <gnuradio/gpufft/fft_filter.h>
#include <gnuradio/gpufft/fir_filter.h>

#include "blocks/compute/filter_base.h"

#include <gnuradio/filter/firdes.h>

#include <numeric>

namespace gr::gpufft
{
namespace
{

template <class Tap>
struct fir_design {
    size_t interpolation, decimation;
    std::vector<Tap> taps;
    bool drops_remainder = false;
    int nthreads = 1;
    bool skips_run_in = false;
    size_t lag = 0;
    bool holds_frames = false;
};

template <class Tap>
fir_design<Tap> by_fft(int decimation, const std::vector<Tap> &taps, int nthreads)
{
    fir_design<Tap> design{1, at_least(1, decimation, "decimation"), taps};
    design.nthreads = std::max(nthreads, 1);
    design.holds_frames = true;
    return design;
}

template <class Tap>
fir_design<Tap> decimating(int decimation, const std::vector<Tap> &taps)
{
    return {1, at_least(1, decimation, "decimation"), taps, true};
}

template <class Tap>
fir_design<Tap> interpolating(unsigned interpolation, const std::vector<Tap> &taps)
{
    return {at_least(1, interpolation, "interpolation"), 1, taps};
}

/** The low-pass that stock designs, with its roundings, since they decide the number of taps. */
std::vector<float> resampling_taps(size_t interpolation, size_t decimation, float passed_share)
{
    if (!(passed_share < 0.5F))
        throw std::invalid_argument("fractional_bw must be below 0.5");
    const auto phases = static_cast<float>(interpolation);
    const float band = std::min(phases / static_cast<float>(decimation), 1.0F);
    const float transition = band * (0.5F - passed_share);
    if (3.3 * phases / transition > 16.0 * GPUFFT_MAX_TAPS)
        throw std::invalid_argument(
            "this interpolation, decimation and fractional_bw would need more than 2^28 taps");
    return filter::firdes::low_pass(phases, phases, (band - transition) / 2, transition,
                                    fft::window::WIN_KAISER, 7);
}

template <class Tap>
fir_design<Tap> resampling(unsigned interpolation, unsigned decimation,
                           const std::vector<Tap> &taps, float fractional_bw)
{
    fir_design<Tap> design{at_least(1, interpolation, "interpolation"),
                           at_least(1, decimation, "decimation"), taps};
    if (taps.empty()) {
        design.interpolation /= std::gcd(interpolation, decimation);
        design.decimation /= std::gcd(interpolation, decimation);
        const std::vector<float> real = resampling_taps(design.interpolation, design.decimation,
                                                        fractional_bw <= 0 ? 0.4F : fractional_bw);
        design.taps.assign(real.begin(), real.end());
    }
    /* Stock keeps no history, and gives an output only once it has the samples for two. */
    design.skips_run_in = true;
    design.lag = std::max<size_t>(2 * design.decimation / design.interpolation, 1) - 1;
    return design;
}

/** The real part of its output is its input, delayed to the middle of the taps. */
fir_design<gr_complex> analytic(unsigned ntaps, int window, double param)
{
    if (ntaps < 2 || ntaps >= GPUFFT_MAX_TAPS)
        throw std::invalid_argument("ntaps must be from 2 to 2^24 - 1, not " +
                                    std::to_string(ntaps));
    fir_design<gr_complex> design{1, 1, {}};
    try {
        for (const float tap :
             filter::firdes::hilbert(ntaps | 1, static_cast<fft::window::win_type>(window), param))
            design.taps.emplace_back(0, tap);
    } catch (const std::out_of_range &refusal) {
        throw std::invalid_argument(std::string("window or param is refused: ") + refusal.what());
    }
    design.taps[ntaps / 2].real(1);
    return design;
}

/* NOLINTBEGIN(modernize-use-override): each twin's interface has only some of these methods. */
template <class Interface, class Sample, class Tap>
class fir_impl final : public Interface, public filter_base
{
public:
    fir_impl(const char *name, fir_design<Tap> design, const device_options &options)
        : gr::block(name, any_item(), any_item()), filter_base(options, design.nthreads),
          d_design(std::move(design))
    {
        gpufft_filter_config config{};
        config.interpolation = d_design.interpolation;
        config.decimation = d_design.decimation;
        config.skips_run_in = d_design.skips_run_in;
        config.lag = d_design.lag;
        d_stock_holds_frames = d_design.holds_frames;
        open<Sample>(config, d_design.taps, {config.interpolation, config.decimation},
                     d_design.drops_remainder ? ragged_end::nothing : ragged_end::an_output);
    }

    void set_taps(const std::vector<Tap> &taps) { replace_taps(d_design.taps, taps); }

    /** With zeros, up to the same number for each phase. */
    std::vector<Tap> taps() const
    {
        const std::lock_guard guard(d_taps_mutex);
        std::vector<Tap> padded = d_design.taps;
        padded.resize((padded.size() + interpolation() - 1) / interpolation() * interpolation());
        return padded;
    }

    unsigned interpolation() const { return static_cast<unsigned>(d_design.interpolation); }
    unsigned decimation() const { return static_cast<unsigned>(d_design.decimation); }

    void set_nthreads(int n)
    {
        try_to_set("nthreads", [&] {
            check(gpufft_filter_set_threads(filter(), at_least(1, n, "nthreads")));
            d_threads = n;
        });
    }

    int nthreads() const { return static_cast<int>(d_threads); }

private:
    fir_design<Tap> d_design;
};
/* NOLINTEND(modernize-use-override) */

} // namespace
} // namespace gr::gpufft

#include "twins/fft_filter.inc"
#include "twins/fir_filter.inc"
