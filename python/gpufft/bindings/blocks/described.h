/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_PYTHON_GPUFFT_BINDINGS_BLOCKS_DESCRIBED_H
#define GPUFFT_PYTHON_GPUFFT_BINDINGS_BLOCKS_DESCRIBED_H

/* What the generated bindings call, beside blocks.h. The generator's crossings.py says where. */

#include "../recordings.h"
#include "blocks.h"

#include <gnuradio/gpufft/radio_source.h>

#include <pybind11/stl/filesystem.h>

using gr::gpufft::gain_elements;
using names = std::variant<std::string, std::vector<std::string>>;

/** For a setter, whose slider may give any number. The block judges the nearest that fits. */
template <class Integer = int>
Integer nearest_whole(double value)
{
    using limits = std::numeric_limits<Integer>;
    const double most = std::min(0x1p53, static_cast<double>(limits::max()));
    return static_cast<Integer>(
        std::fmin(std::fmax(std::round(value), limits::is_signed ? -most : 0), most));
}

inline std::vector<int> wholes(const py::handle &values, const char *argument)
{
    std::vector<int> converted;
    for (const double value : numbers<double>(values, argument))
        converted.push_back(whole(py::float_(value), argument));
    return converted;
}

inline gr::gpufft::window_spec to_window(const py::handle &window)
{
    if (py::isinstance<py::str>(window))
        return window.cast<std::string>();
    return numbers<float>(window, "window");
}

inline std::vector<uint32_t> to_ids(const py::handle &values, const std::string &argument)
{
    std::vector<uint32_t> ids;
    for (const double id : numbers<double>(values, argument.c_str()))
        ids.push_back(whole<uint32_t>(py::float_(id), ("each of " + argument).c_str()));
    return ids;
}

inline std::vector<std::string> to_list(const names &given)
{
    return given.index() == 0 ? std::vector{std::get<0>(given)} : std::get<1>(given);
}

inline std::optional<std::pair<double, double>> to_range(const py::handle &given,
                                                         const char *argument)
{
    if (given.is_none())
        return std::nullopt;
    const std::vector<double> range = numbers<double>(given, argument);
    if (range.size() != 2)
        throw py::value_error(std::string(argument) + " must be a pair, (low_hz, high_hz)");
    return std::pair{range[0], range[1]};
}

inline std::vector<std::pair<double, double>>
to_pairs(const py::handle &given, const std::string &argument, const char *parts)
{
    std::vector<std::pair<double, double>> list;
    if (given.is_none())
        return list;
    const std::string rule = argument + " must be a list of (" + parts + ") pairs";
    if (!py::isinstance<py::iterable>(given))
        throw py::value_error(rule);
    for (const py::handle each : given) {
        const std::vector<double> pair = numbers<double>(each, ("each of " + argument).c_str());
        if (pair.size() != 2)
            throw py::value_error(rule);
        list.emplace_back(pair[0], pair[1]);
    }
    return list;
}

inline py::array_t<double> to_numpy(const std::vector<double> &values)
{
    return py::array_t<double>(static_cast<py::ssize_t>(values.size()), values.data());
}

/** For text that need not be UTF-8. */
inline py::object decoded(const std::string &text)
{
    return py::bytes(text).attr("decode")("utf-8", "replace");
}

/** Stock takes all 64 bits. No stream has as many items as a double can count. */
template <class Integer>
Integer item_count(const py::object &value, const char *argument)
{
    const py::int_ most(int64_t{1} << 53), least(-(int64_t{1} << 53));
    if (!PyIndex_Check(value.ptr()))
        return whole<Integer>(value, argument);
    const py::int_ number(value);
    return whole<Integer>(number > most ? most : number < least ? least : number, argument);
}

/** Stock's setter changes only what the scheduler assumes, and so garbles the stream. */
template <class Class, class Getter>
void bind_fixed_ratio(Class &&type, const std::string &name, Getter getter)
{
    using Block = typename std::decay_t<Class>::type;
    type.def(name.c_str(), getter);
    type.def(("set_" + name).c_str(),
             [name, getter](const Block &block, double value) {
                 if (value != std::invoke(getter, block))
                     gr::logger(block.name())
                         .warn("the change of {:s} was refused: make another block", name);
             },
             py::arg(name.c_str()), "Takes only the value that the block was made with.");
}

#endif
