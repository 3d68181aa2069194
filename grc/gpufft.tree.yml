# SPDX-License-Identifier: GPL-3.0-or-later
# Where Companion lists the blocks of this folder. A twin has its place from its description.
'[GPU FFT]':
- Sources: [gpufft_recording_source, gpufft_packet_source, gpufft_radio_source]
- Transforms: [gpufft_stream_fft, gpufft_fft_nd]
- Filters: [gpufft_channelizer, gpufft_downconverter]
- Arithmetic: [gpufft_array_block]
- Shape: [gpufft_glance]
- Monitoring:
  - gpufft_spectrum_monitor
  - gpufft_spectrum_stitcher
  - gpufft_signal_finder
  - gpufft_burst_detector
  - gpufft_burst_extractor
  - gpufft_spectrum_display
  - gpufft_store_sink
  - gpufft_spectrum_csv_sink
  - gpufft_annotation_sink
  - gpufft_burst_sigmf_sink
