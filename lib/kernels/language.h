/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_LANGUAGE_H
#define GPUFFT_KERNELS_LANGUAGE_H

/*
 * The C that C11, CUDA and OpenCL C share. DEVICE marks a body or its helper, HOST what runs before
 * a launch, and GLOBAL a pointer into a buffer.
 */

#ifdef __OPENCL_C_VERSION__
/* OpenCL C cannot read the public headers, so their enums and limits must be put before this. */
typedef char int8_t;
typedef uchar uint8_t;
typedef short int16_t;
typedef ushort uint16_t;
typedef int int32_t;
typedef uint uint32_t;
typedef long int64_t;
typedef ulong uint64_t;
#define sqrtf sqrt
#define rintf rint
#define log10f log10
#define sinpif sinpi
#define cospif cospi
#define GLOBAL __global
#define LITERAL __constant
#else
#include <gpufft/elementwise.h>
#include <gpufft/filter.h>
#include <gpufft/periodogram.h>
#include <gpufft/row.h>
#include <gpufft/stream_fft.h>
#include <gpufft/synthesizer.h>
#include <gpufft/unpacker.h>

#include <float.h>
#include <math.h>
#define GLOBAL
#define LITERAL
#endif

#define HOST static inline
#ifdef __CUDACC__
#define DEVICE static __forceinline__ __device__
#else
#define DEVICE static inline __attribute__((always_inline))
#endif

#if defined(__CUDACC__) || defined(__OPENCL_C_VERSION__)
#define GPUFFT_GPU_FORM
#define UNROLL _Pragma("unroll")
#define OVERLAP_LOADS _Pragma("unroll 8")
#define OVERLAP_FEW_LOADS _Pragma("unroll 4") /* For a loop that is compiled for many cases. */
#else
#define UNROLL
#define OVERLAP_LOADS
#define OVERLAP_FEW_LOADS
#define sinpif(x) (float)sin((x)*M_PI)
#define cospif(x) (float)cos((x)*M_PI)
#endif

/* The tests' lazy back end asks for a GPU's form too. */
#ifdef GPUFFT_GPU_FORM
typedef uint32_t gpufft_index; /* A chunk holds fewer than 2^31 values. */
#define GPUFFT_STRIP 4
#define WHOLE(bytes) __attribute__((aligned(bytes))) /* For a pair that is loaded at once. */
#else
typedef size_t gpufft_index; /* One that might wrap at 2^32 would keep a loop scalar. */
#define GPUFFT_STRIP 1024
#define WHOLE(bytes)
#endif

#if defined(GPUFFT_GPU_FORM) || defined(__clang__)
#define INDEPENDENT UNROLL
#define KEEP_LOOP
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#define KEEP_LOOP _Pragma("GCC unroll 4") /* Unrolled whole, a short one would not vectorize. */
#endif

#endif
