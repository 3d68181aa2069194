/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "fftw_peer.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <stdexcept>
#include <thread>
#include <vector>

namespace bench
{

constexpr int group_points = 1024;

fftw_peer::fftw_peer(int length, int threads)
    : d_length(length), d_group_frames(std::max(1, group_points / length)),
      d_single(measure(length, 1, threads)),
      d_group(measure(length, static_cast<int>(d_group_frames), threads))
{
}

fftw_peer::plan fftw_peer::measure(int length, int frames, int threads)
{
    using array = std::unique_ptr<fftwf_complex, decltype(&fftwf_free)>;
    const size_t points = static_cast<size_t>(length) * frames;
    const array input(fftwf_alloc_complex(points), fftwf_free);
    const array output(fftwf_alloc_complex(points), fftwf_free);
    if (!input || !output || !fftwf_init_threads())
        throw std::bad_alloc();
    fftwf_plan_with_nthreads(threads);
    /* Measuring with many threads can take minutes. Past the limit, FFTW estimates. */
    fftwf_set_timelimit(threads > 1 ? 1.0 : FFTW_NO_TIMELIMIT);
    plan result(fftwf_plan_many_dft(1, &length, frames, input.get(), nullptr, 1, length,
                                    output.get(), nullptr, 1, length, FFTW_FORWARD, FFTW_MEASURE),
                fftwf_destroy_plan);
    fftwf_plan_with_nthreads(1);
    fftwf_set_timelimit(FFTW_NO_TIMELIMIT);
    if (!result)
        throw std::runtime_error("FFTW made no plan");
    return result;
}

void fftw_peer::run(fftwf_complex *input, fftwf_complex *output, size_t first, size_t end) const
{
    for (size_t frame = first; frame < end;) {
        const bool grouped = end - frame >= d_group_frames;
        fftwf_execute_dft(grouped ? d_group.get() : d_single.get(), input + frame * d_length,
                          output + frame * d_length);
        frame += grouped ? d_group_frames : 1;
    }
}

double fftw_peer::time(fftwf_complex *input, fftwf_complex *output, size_t frames, size_t workers,
                       size_t repeats) const
{
    /* Workers spin instead of sleeping, and their start is not timed: the CPU at its best. */
    std::atomic<size_t> arrivals{0};
    const auto meet = [&](size_t meeting) {
        if (workers == 1)
            return;
        arrivals++;
        while (arrivals < meeting * workers)
            std::this_thread::yield();
    };
    const auto work = [&](size_t worker) {
        meet(1);
        const auto began = std::chrono::steady_clock::now();
        for (size_t pass = 0; pass < repeats; pass++) {
            run(input, output, frames * worker / workers, frames * (worker + 1) / workers);
            meet(pass + 2);
        }
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
    };

    std::vector<std::thread> others;
    for (size_t worker = 1; worker < workers; worker++)
        others.emplace_back(work, worker);
    const double elapsed_s = work(0);
    for (std::thread &other : others)
        other.join();
    return elapsed_s;
}

} // namespace bench
