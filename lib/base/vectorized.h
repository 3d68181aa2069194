/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BASE_VECTORIZED_H
#define GPUFFT_BASE_VECTORIZED_H

/* Kernels are plain loops, built for AVX2 too. ThreadSanitizer cannot run the code that chooses. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define VECTORIZED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORIZED
#endif

#endif
