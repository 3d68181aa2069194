#!/usr/bin/python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Correlates two antennas, and finds how much later a faint source reaches the second."""

import numpy as np
from gnuradio import blocks, gpufft, gr
from numpy.typing import NDArray

SAMPLE_RATE_HZ = 2e6
FFT_SIZE = 256
FRAMES = 2048
DELAY_SAMPLES = 7

Samples = NDArray[np.complex128]


def observe() -> tuple[Samples, Samples]:
    """Both antennas see one source, 10 dB under the noise of their own receivers."""
    shape = (3, 2 * FRAMES * FFT_SIZE)
    sky, *receivers = np.random.default_rng(0).standard_normal(shape).view(np.complex128)
    sky *= 10 ** (-10 / 20)
    return receivers[0] + sky, receivers[1] + np.roll(sky, DELAY_SAMPLES)


def cross_spectrum(first: Samples, second: Samples) -> Samples:
    """What scipy.signal.csd gives for both sides, with no overlap and no detrending."""
    window = np.hanning(FFT_SIZE + 1)[:-1]
    product = gpufft.multiply_conjugate_cc(FFT_SIZE)
    total = gpufft.integrate_cc(FRAMES, FFT_SIZE)
    scale = gpufft.multiply_const_cc(1 / (FRAMES * SAMPLE_RATE_HZ * sum(window**2)), FFT_SIZE)
    sink = blocks.vector_sink_c(FFT_SIZE)
    flowgraph = gr.top_block()
    flowgraph.connect(product, total, scale, sink)
    ours: list[gr.basic_block] = [product, total, scale]
    # SciPy conjugates its first signal, and the block its second input.
    for port, antenna in enumerate((second, first)):
        frames = gpufft.stream_to_vector(gr.sizeof_gr_complex, FFT_SIZE)
        transform = gpufft.fft_vcc(FFT_SIZE, True, window)
        flowgraph.connect(blocks.vector_source_c(antenna), frames, transform, (product, port))
        ours += [frames, transform]
    flowgraph.run()
    for block in ours:
        if block.error():
            raise SystemExit(block.error())
    return np.array(sink.data())


def main() -> None:
    lags = np.abs(np.fft.ifft(cross_spectrum(*observe())))
    delay = np.fft.fftfreq(FFT_SIZE, SAMPLE_RATE_HZ / FFT_SIZE)[lags.argmax()]
    print(f"The source reaches the second antenna {delay * 1e6:.1f} us after the first")


if __name__ == "__main__":
    main()
