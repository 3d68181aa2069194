/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_PYTHON_GPUFFT_BINDINGS_BLOCKS_CALLBACK_H
#define GPUFFT_PYTHON_GPUFFT_BINDINGS_BLOCKS_CALLBACK_H

#include "../interpreter.h"

#include <atomic>
#include <chrono>
#include <memory>
#include <shared_mutex>

/** A Python function that a block's threads call, copy and destroy. */
class callback
{
public:
    explicit callback(const py::function &function)
        : d_function(new py::function(function), [](py::function *old) {
              if (exiting)
                  return;
              const py::gil_scoped_acquire gil;
              delete old;
          })
    {
    }

    /** Gives the function to `use`, with the GIL held. */
    template <class Use>
    void call(Use use) const
    {
        const std::shared_lock<std::shared_timed_mutex> in_call(calls);
        if (exiting)
            throw std::runtime_error("Python is exiting, and the flowgraph was not stopped");
        const py::gil_scoped_acquire gil;
        try {
            use(*d_function);
        } catch (const py::error_already_set &fault) {
            throw std::runtime_error(fault.what());
        }
    }

    /** A block's thread that asks for the GIL while Python exits brings the process down. */
    static void end_calls()
    {
        exiting = true;
        if (calls.try_lock_for(std::chrono::seconds(5)))
            calls.unlock();
    }

private:
    static inline std::atomic<bool> exiting = false;
    static inline std::shared_timed_mutex calls;

    std::shared_ptr<py::function> d_function;
};

#endif
