/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks.h"

#include <gnuradio/gpufft/averaging.h>
#include <gnuradio/gpufft/downconverter.h>
#include <gnuradio/gpufft/elementwise.h>
#include <gnuradio/gpufft/shape.h>

namespace
{

namespace ours = gr::gpufft;

/** A count or a list is taken as any object, so that a refusal names it. */
template <class T>
constexpr bool is_whole = std::is_integral_v<T> && !std::is_same_v<T, bool>;
template <class T>
using taken_as = std::conditional_t<is_whole<T> || std::is_reference_v<T>, py::object, T>;

template <class T>
std::decay_t<T> converted(const taken_as<T> &value, const char *argument)
{
    if constexpr (is_whole<T>)
        return whole<T>(value, argument);
    else if constexpr (std::is_reference_v<T>)
        return numbers<typename std::decay_t<T>::value_type>(value, argument);
    else
        return value;
}

template <class Block, class Parameters, size_t... index, class... Keywords>
auto constructor(std::index_sequence<index...>, const Keywords &...keywords)
{
    return py::init([names = std::vector<const char *>{keywords.name...}](
                        const taken_as<std::tuple_element_t<index, Parameters>> &...values,
                        DEVICE_PARAMETERS) {
        return released(Block::make,
                        converted<std::tuple_element_t<index, Parameters>>(values, names[index])...,
                        device_options(device, ring_bytes, max_wait_s));
    });
}

template <class Result, class... Parameters>
std::tuple<Parameters...> parameters_of(Result (*)(Parameters...));

/** A class whose constructor takes what make() does, under these keywords. */
template <class Block, class... Keywords>
auto twin(py::module_ &module, const char *name, const char *help, const Keywords &...keywords)
{
    auto type = block_class<Block>(module, name, help);
    type.def(constructor<Block, decltype(parameters_of(Block::make))>(
                 std::index_sequence_for<Keywords...>(), keywords...),
             keywords..., py::kw_only(), DEVICE_KEYWORDS);
    return type;
}

template <class Class, class Block, class T>
void bind_setter(Class &type, const char *name, void (Block::*method)(T), const char *argument)
{
    type.def(
        name,
        [=](Block &block, const std::conditional_t<is_whole<T>, double, taken_as<T>> &value) {
            if constexpr (is_whole<T>)
                released(method, block, nearest_whole<T>(value));
            else
                released(method, block, converted<T>(value, argument));
        },
        py::arg(argument));
}

void bind_shapes(py::module_ &module)
{
    const py::arg itemsize("itemsize"), per_block("nitems_per_block");
    bind_fixed_ratio(twin<ours::stream_to_vector>(module, "stream_to_vector",
                                                  "Gives each nitems_per_block items as one.",
                                                  itemsize, per_block),
                     "decimation", &ours::stream_to_vector::decimation);
    bind_fixed_ratio(twin<ours::vector_to_stream>(
                         module, "vector_to_stream",
                         "Gives each item as nitems_per_block of itemsize.", itemsize, per_block),
                     "interpolation", &ours::vector_to_stream::interpolation);

    auto head = twin<ours::head>(module, "head", "Passes nitems items, and ends.",
                                 py::arg("sizeof_stream_item"), py::arg("nitems"));
    head.def("reset", &ours::head::reset, "Counts from 0 again.");
    bind_setter(head, "set_length", &ours::head::set_length, "nitems");

    auto delay = twin<ours::delay>(module, "delay", "Puts zeros before each of its streams.",
                                   itemsize, py::arg("delay"));
    delay.def("dly", &ours::delay::dly);
    bind_setter(delay, "set_dly", &ours::delay::set_dly, "d");

    auto keep = twin<ours::keep_one_in_n>(
        module, "keep_one_in_n", "Passes the last of each n items.", itemsize, py::arg("n"));
    bind_setter(keep, "set_n", &ours::keep_one_in_n::set_n, "n");
}

template <class Block, class... Keywords>
auto from_integers(py::module_ &module, const char *name, const Keywords &...swap)
{
    auto type =
        twin<Block>(module, name, "Divides pairs of integers by scale_factor.",
                    py::arg("vector_input") = false, swap..., py::arg("scale_factor") = 1.0);
    bind_setter(type, "set_scale_factor", &Block::set_scale_factor, "new_value");
    bind_fixed_ratio(type, "decimation", &Block::decimation);
    return type;
}

template <class Block, class... Keywords>
void constant_factor(py::module_ &module, const std::string &name, const Keywords &...vlen)
{
    auto type = twin<Block>(module, name.c_str(), "Multiplies by k.", py::arg("k"), vlen...);
    type.def("k", &Block::k, without_gil());
    bind_setter(type, "set_k", &Block::set_k, "k");
}

/** `types` is "cc" or "ff". */
template <class T>
void bind_typed(py::module_ &module, const std::string &types, const py::arg_v &vlen)
{
    /* Stock has both names for these, and Companion writes the second. */
    module.attr(("multiply_v" + types).c_str()) = twin<ours::multiply<T>>(
        module, ("multiply_" + types).c_str(), "The product of its inputs.", vlen);
    module.attr(("add_v" + types).c_str()) =
        twin<ours::add_blk<T>>(module, ("add_" + types).c_str(), "The sum of its inputs.", vlen);
    constant_factor<ours::multiply_const<T>>(module, "multiply_const_" + types, vlen);
    constant_factor<ours::multiply_const_v<T>>(module, "multiply_const_v" + types);
    bind_fixed_ratio(twin<ours::integrate<T>>(module, ("integrate_" + types).c_str(),
                                              "The sum of each decim items.", py::arg("decim"),
                                              vlen),
                     "decimation", &ours::integrate<T>::decimation);
}

template <class Block>
void translating(py::module_ &module, const std::string &types)
{
    auto type =
        twin<Block>(module, ("freq_xlating_fir_filter_" + types).c_str(),
                    "Mixes center_freq to 0 Hz, filters and decimates.", py::arg("decimation"),
                    py::arg("taps"), py::arg("center_freq"), py::arg("sampling_freq"));
    type.def("center_freq", &Block::center_freq);
    type.def("taps", [](const Block &block) { return released(&Block::taps, block); });
    bind_setter(type, "set_center_freq", &Block::set_center_freq, "center_freq");
    bind_setter(type, "set_taps", &Block::set_taps, "taps");
    bind_fixed_ratio(type, "decimation", &Block::decimation);
}

} // namespace

void bind_twins(py::module_ &module)
{
    const py::arg_v vlen = py::arg("vlen") = 1;
    bind_shapes(module);
    translating<ours::freq_xlating_fir_filter_ccc>(module, "ccc");
    translating<ours::freq_xlating_fir_filter_ccf>(module, "ccf");
    translating<ours::freq_xlating_fir_filter_fcc>(module, "fcc");
    translating<ours::freq_xlating_fir_filter_fcf>(module, "fcf");
    auto shorts = from_integers<ours::interleaved_short_to_complex>(
        module, "interleaved_short_to_complex", py::arg("swap") = false);
    bind_setter(shorts, "set_swap", &ours::interleaved_short_to_complex::set_swap, "swap");
    from_integers<ours::interleaved_char_to_complex>(module, "interleaved_char_to_complex");
    twin<ours::complex_to_mag>(module, "complex_to_mag", "The magnitude of each value.", vlen);
    twin<ours::complex_to_mag_squared>(module, "complex_to_mag_squared",
                                       "The squared magnitude of each value.", vlen);
    twin<ours::complex_to_real>(module, "complex_to_real", "The real part of each value.", vlen);
    twin<ours::conjugate_cc>(module, "conjugate_cc", "The conjugate of each value.");
    twin<ours::multiply_conjugate_cc>(module, "multiply_conjugate_cc",
                                      "The first input times the second's conjugate.", vlen);
    twin<ours::nlog10_ff>(module, "nlog10_ff", "n log10(x) + k.", py::arg("n") = 1.0, vlen,
                          py::arg("k") = 0.0);
    bind_typed<gr_complex>(module, "cc", vlen);
    bind_typed<float>(module, "ff", vlen);
    auto pole = twin<ours::single_pole_iir_filter_ff>(module, "single_pole_iir_filter_ff",
                                                      "y = alpha x + (1 - alpha) y.",
                                                      py::arg("alpha"), vlen);
    bind_setter(pole, "set_taps", &ours::single_pole_iir_filter_ff::set_taps, "alpha");
}
