/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/scheduler/upstream.h"

#include "blocks/row_tags.h"
#include "blocks/scheduler/neighbours.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/buffer_reader.h>
#include <gnuradio/filter/freq_xlating_fir_filter.h>

#include <boost/core/demangle.hpp>

#include <cmath>
#include <set>

namespace gr::gpufft
{
namespace
{

/* A radio rounds the rate that it is asked for by less than this. */
constexpr double rounding_share = 0.1;

/** Such as "filter" for a block of gr::filter, or "" for one from elsewhere or from Python. */
std::string module_of(const gr::block &block)
{
    const std::string type = boost::core::demangle(typeid(block).name());
    for (std::string module : {"analog", "blocks", "fft", "filter", "gpufft", "soapy"})
        if (type.rfind("gr::" + module + "::", 0) == 0)
            return module;
    return "";
}

/** A twin mixes if the stock block of its name does. */
bool mixes(const gr::block &block)
{
    static const std::set<std::string> names = {"rotator_cc", "multiply_cc",
                                                "multiply_conjugate_cc", "pfb_channelizer_ccf",
                                                "pfb_decimator_ccf"};
    const std::string name = block.name(), prefix = "gpufft_";
    return names.count(name.rfind(prefix, 0) == 0 ? name.substr(prefix.size()) : name) > 0;
}

template <class... Filters>
void add_shift(const gr::block *block, std::vector<std::function<double()>> &shifts_hz)
{
    const auto add = [&](const auto *filter) {
        if (filter)
            shifts_hz.emplace_back([filter] { return filter->center_freq(); });
    };
    (add(dynamic_cast<const Filters *>(block)), ...);
}

/** Whether a ring's stream starts at a signal or noise source, as a mixer's oscillator does. */
bool is_generated(buffer_sptr ring)
{
    while (ring->link()->detail()->ninputs() > 0)
        ring = ring->link()->detail()->input(0)->buffer();
    return module_of(*ring->link()) == "analog" ||
           ring->link()->name().rfind("gpufft_sig_source", 0) == 0;
}

/** A block with as many outputs as inputs keeps them apart. */
buffer_sptr ring_above(block_detail &ports, int output)
{
    if (ports.ninputs() == ports.noutputs())
        return ports.input(output)->buffer();
    int input = 0;
    while (input + 1 < ports.ninputs() && is_generated(ports.input(input)->buffer()))
        input++;
    return ports.input(input)->buffer();
}

bool is_quantity_named(const tag_t &tag, const pmt::pmt_t &key)
{
    return pmt::eq(tag.key, key) && is_quantity(tag.value);
}

} // namespace

void upstream::find(const gr::block &reader)
{
    const std::lock_guard<std::mutex> guard(neighbours_mutex());
    d_resamplers.clear();
    d_shifts_hz.clear();
    d_counted.reset();
    d_tagged_center_hz.reset();
    d_mixed = d_thinned = false;
    bool rate_is_stated = false, center_is_stated = false;
    for (buffer_sptr ring = reader.detail()->input(0)->buffer();;) {
        const block_sptr block = ring->link();
        block_detail &ports = *block->detail();
        const std::string module = module_of(*block);
        for (d_source_port = 0; ports.output(d_source_port) != ring;)
            d_source_port++;
        d_from_soapy = module == "soapy";
        if (ports.ninputs() == 0)
            return;
        const buffer_sptr above = ring_above(ports, d_source_port);

        const block_plan *ours = plan_of(block);
        rate_is_stated |= ours && ours->stream.does == cadence::role::computes &&
                          block->tag_propagation_policy() != block::TPP_ALL_TO_ALL;
        /* Samples keep their rate when they are regrouped, as into vectors or from pairs. */
        const bool regroups = above->get_sizeof_item() != ring->get_sizeof_item() &&
                              (module == "blocks" || module == "gpufft");
        /* keep_m_in_n, for one, may be dropping whole stretches of samples. */
        const bool thins = ours ? ours->stream.items_per_output != 1 : block->relative_rate() != 1;
        const bool in_doubt = module.empty() || (thins && module != "filter");
        if (!rate_is_stated && !regroups)
            d_resamplers.push_back({block.get(), in_doubt});
        d_thinned |=
            block->name() == "keep_one_in_n" && ring->get_sizeof_item() <= sizeof(gr_complex);

        center_is_stated |= block->name() == "gpufft_downconverter";
        if (!center_is_stated) {
            d_mixed |= mixes(*block);
            add_shift<filter::freq_xlating_fir_filter_ccc, filter::freq_xlating_fir_filter_ccf,
                      filter::freq_xlating_fir_filter_fcc, filter::freq_xlating_fir_filter_fcf,
                      filter::freq_xlating_fir_filter_scc, filter::freq_xlating_fir_filter_scf>(
                block.get(), d_shifts_hz);
        }
        ring = above;
    }
}

/* The tag is the source's, unless it fits what the reader was told better as a later block's. */
double upstream::rate_hz(double tagged_hz, std::optional<double> told_hz)
{
    std::vector<double> hz{tagged_hz};
    for (const resampler &step : d_resamplers)
        hz.push_back(hz.back() * static_cast<double>(step.block->relative_rate_i()) /
                     static_cast<double>(step.block->relative_rate_d()));
    if (!d_counted) {
        d_counted = d_resamplers.size();
        const auto misfit = [&](size_t count) { return std::abs(hz[count] / *told_hz - 1); };
        for (size_t count = 0; told_hz && count < d_resamplers.size(); count++)
            if (d_resamplers[count].in_doubt &&
                misfit(count) < std::min(rounding_share, misfit(*d_counted)))
                d_counted = count;
        d_thinning =
            d_thinned && told_hz ? std::max(std::round(hz[*d_counted] / *told_hz), 1.0) : 1;
    }
    /* A ratio in single precision is not exact, and must not turn the rate that was told into news.
     */
    const double true_hz = hz[*d_counted] / d_thinning;
    return told_hz && true_hz != tagged_hz && std::abs(true_hz / *told_hz - 1) < 1e-7 ? *told_hz
                                                                                      : true_hz;
}

void upstream::correct_rates(std::vector<tag_t> &tags, std::optional<double> told_hz)
{
    static const pmt::pmt_t key = pmt::intern("rx_rate");
    for (tag_t &tag : tags)
        if (is_quantity_named(tag, key))
            if (const double hz = rate_hz(to_number(tag.value), told_hz);
                hz != to_number(tag.value))
                tag.value = pmt::from_double(hz);
}

void upstream::tell_center(double hz)
{
    d_told_center_hz = hz;
    d_newly_told = true;
}

double upstream::center_hz(double tagged_hz)
{
    for (const auto &shift_hz : d_shifts_hz)
        tagged_hz += shift_hz();
    if (d_mixed && std::isfinite(tagged_hz) && d_newly_told.exchange(false))
        d_mixer_hz = d_told_center_hz - tagged_hz;
    return d_mixed ? tagged_hz + d_mixer_hz : tagged_hz;
}

void upstream::correct_centers(std::vector<tag_t> &tags)
{
    static const pmt::pmt_t key = pmt::intern("rx_freq"), retuned = pmt::intern("freq");
    if (!d_mixed && d_shifts_hz.empty())
        return;
    for (auto tag = tags.begin(); tag != tags.end(); ++tag) {
        if (is_quantity_named(*tag, key))
            d_tagged_center_hz = to_number(tag->value);
        else if (pmt::eq(tag->key, retuned) && d_tagged_center_hz && !d_shifts_hz.empty())
            tag = tags.insert(tag + 1, *tag);
        else
            continue;
        tag->key = key;
        tag->value = pmt::from_double(center_hz(*d_tagged_center_hz));
    }
}

} // namespace gr::gpufft
