/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BENCH_FFTW_PEER_H
#define GPUFFT_BENCH_FFTW_PEER_H

#include <fftw3.h>

#include <cstddef>
#include <memory>

namespace bench
{

/** Forward single-precision transforms by FFTW alone, with measured plans. */
class fftw_peer
{
public:
    /** `threads` share each single transform, as FFTW's own threads do. */
    fftw_peer(int length, int threads);

    /**
     * Seconds for `repeats` passes over a batch whose frames are shared among `workers` threads,
     * which meet after each pass. Frames must be aligned to 64 bytes.
     */
    double time(fftwf_complex *input, fftwf_complex *output, size_t frames, size_t workers,
                size_t repeats) const;

private:
    using plan = std::unique_ptr<fftwf_plan_s, decltype(&fftwf_destroy_plan)>;

    static plan measure(int length, int frames, int threads);
    void run(fftwf_complex *input, fftwf_complex *output, size_t first, size_t end) const;

    size_t d_length;
    size_t d_group_frames; /**< Short transforms are faster when planned several at a time. */
    plan d_single;
    plan d_group;
};

} // namespace bench

#endif
