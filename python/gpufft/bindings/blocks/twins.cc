/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the twins' generated bindings call, beside blocks.h. */
#include "blocks.h"

#include <pybind11/stl/filesystem.h>

namespace
{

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

} // namespace

#include "twins/bindings.inc"
