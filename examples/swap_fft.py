#!/usr/bin/python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs one flowgraph with GNU Radio's FFT block and again with the GPU's, and compares them."""

import numpy as np
from gnuradio import analog, blocks, fft, gpufft, gr
from numpy.typing import NDArray

FFT_SIZE = 4096
SAMPLE_RATE_HZ = 1.024e6
TONE_HZ = 125e3
FRAMES = 100


def spectra(fft_block: gr.basic_block) -> NDArray[np.complex64]:
    flowgraph = gr.top_block()
    sink = blocks.vector_sink_c(FFT_SIZE)
    flowgraph.connect(
        analog.sig_source_c(SAMPLE_RATE_HZ, analog.GR_COS_WAVE, TONE_HZ, 1.0),
        blocks.head(gr.sizeof_gr_complex, FRAMES * FFT_SIZE),
        blocks.stream_to_vector(gr.sizeof_gr_complex, FFT_SIZE),
        fft_block,
        sink,
    )
    flowgraph.run()
    return np.array(sink.data(), np.complex64).reshape(-1, FFT_SIZE)


def main() -> None:
    window = fft.window.blackmanharris(FFT_SIZE)
    stock_fft = fft.fft_vcc(FFT_SIZE, True, window, True)
    gpu_fft = gpufft.fft_vcc(FFT_SIZE, True, window, True)

    expected, result = spectra(stock_fft), spectra(gpu_fft)
    if gpu_fft.error():
        raise SystemExit(gpu_fft.error())

    peak = int(np.abs(result).mean(axis=0).argmax())
    difference = np.linalg.norm(result - expected) / np.linalg.norm(expected)
    print(f"{len(result)} spectra on {gpu_fft.device()}")
    print(f"Tone at {(peak - FFT_SIZE // 2) * SAMPLE_RATE_HZ / FFT_SIZE:.0f} Hz")
    print(f"Relative difference from the stock block: {difference:.1e}")


if __name__ == "__main__":
    main()
