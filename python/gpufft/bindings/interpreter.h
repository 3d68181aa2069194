/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_PYTHON_GPUFFT_BINDINGS_INTERPRETER_H
#define GPUFFT_PYTHON_GPUFFT_BINDINGS_INTERPRETER_H

/* What every module of bindings needs, where pybind11's own way would abort the interpreter. */

#include <pybind11/pybind11.h>

#include <unistd.h>

namespace py = pybind11;

/** Lets other Python threads run for as long as it lives. */
class released_gil
{
public:
    released_gil() = default;
    released_gil(const released_gil &) = delete;
    released_gil &operator=(const released_gil &) = delete;

    /* Python ends a daemon thread that asks for the GIL during its exit, by unwinding the stack.
     * That cannot pass a destructor, so the thread waits here for the process to end. */
    ~released_gil()
    {
        try {
            PyEval_RestoreThread(d_thread);
        } catch (...) {
            while (true)
                pause();
        }
    }

private:
    PyThreadState *d_thread = PyEval_SaveThread();
};

using without_gil = py::call_guard<released_gil>;

/** Makes pickling an object of any class in the module a TypeError. Call it last. */
inline void refuse_pickling(const py::module_ &module)
{
    const auto refuse = [](const py::handle &self) {
        throw py::type_error(std::string("cannot pickle '") + Py_TYPE(self.ptr())->tp_name +
                             "' object");
    };
    for (const auto [name, value] : module.attr("__dict__").cast<py::dict>())
        if (py::isinstance<py::type>(value))
            value.attr("__reduce__") = py::cpp_function(refuse, py::is_method(value));
}

#endif
