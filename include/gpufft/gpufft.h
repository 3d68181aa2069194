/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_GPUFFT_H
#define GPUFFT_GPUFFT_H

#include <gpufft/annotation_log.h>
#include <gpufft/averaging.h>
#include <gpufft/burst_writer.h>
#include <gpufft/channelizer.h>
#include <gpufft/csv_log.h>
#include <gpufft/custom_step.h>
#include <gpufft/detector.h>
#include <gpufft/downconverter.h>
#include <gpufft/elementwise.h>
#include <gpufft/extractor.h>
#include <gpufft/extremum.h>
#include <gpufft/filter.h>
#include <gpufft/finder.h>
#include <gpufft/flight.h>
#include <gpufft/interleaver.h>
#include <gpufft/monitor.h>
#include <gpufft/overview.h>
#include <gpufft/packets.h>
#include <gpufft/periodogram.h>
#include <gpufft/radio.h>
#include <gpufft/reader.h>
#include <gpufft/ring.h>
#include <gpufft/selector.h>
#include <gpufft/sizes.h>
#include <gpufft/stitcher.h>
#include <gpufft/stream_fft.h>
#include <gpufft/summary.h>
#include <gpufft/synthesizer.h>
#include <gpufft/transform.h>
#include <gpufft/unpacker.h>
#include <gpufft/writer.h>

#endif
