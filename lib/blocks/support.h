/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SUPPORT_H
#define GPUFFT_BLOCKS_SUPPORT_H

/* What every block's implementation needs to wrap a C object. */

#include <gnuradio/gpufft/block.h>
#include <gpufft/status.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>

namespace gr::gpufft
{

struct file_error : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/** Throws the C layer's failure: std::invalid_argument for an argument, else runtime_error. */
inline void check(gpufft_status status)
{
    if (status == GPUFFT_ERROR_ARGUMENT)
        throw std::invalid_argument(gpufft_last_error());
    if (status == GPUFFT_ERROR_FILE)
        throw file_error(gpufft_last_error());
    if (status != GPUFFT_OK)
        throw std::runtime_error(gpufft_last_error());
}

/** Converts a signed argument for the C layer, which would read 0 as its default. */
inline size_t at_least(int64_t least, int64_t value, const char *argument)
{
    if (value < least)
        throw std::invalid_argument(std::string(argument) + " must be at least " +
                                    std::to_string(least) + ", not " + std::to_string(value));
    return static_cast<size_t>(value);
}

inline double finite_number(double value, const char *argument)
{
    if (!std::isfinite(value))
        throw std::invalid_argument(std::string(argument) + " must be a finite number");
    return value;
}

template <auto destroy>
struct destroyer {
    template <class T>
    void operator()(T *object) const
    {
        destroy(object);
    }
};

/** Owns a C object. */
template <class T, auto destroy>
using handle = std::unique_ptr<T, destroyer<destroy>>;

/** Calls a C create function and takes its object, or throws. */
template <class Handle, class Create, class... Arguments>
Handle create(Create function, Arguments... arguments)
{
    typename Handle::pointer object = nullptr;
    check(function(&object, arguments...));
    return Handle(object);
}

class kept_log;

/** Takes the logger's lines from now on, if internal::keep_logs() has asked for that. Else NULL. */
std::shared_ptr<kept_log> keep_log_if_asked(gr::logger &logger);

/** Notes the fault that ends a block. */
void keep_fault(kept_log &log, const std::exception &fault);

/** Keeps a block's fault. An exception from work() or start() would hang the flowgraph. */
class fallible_block : virtual public block
{
public:
    std::string error() const override
    {
        const std::lock_guard<std::mutex> guard(d_error_mutex);
        return d_error.empty() ? d_passing_fault : d_error;
    }

    const std::shared_ptr<kept_log> own_log = keep_log_if_asked(*d_logger);

protected:
    /** For a fault that the block outlasts, such as a full disk. "" means that it has passed. */
    void set_passing_fault(const std::string &cause)
    {
        const std::lock_guard<std::mutex> guard(d_error_mutex);
        if (cause == d_passing_fault)
            return;
        if (cause.empty())
            d_logger->info("writing goes on");
        else
            d_logger->error("{:s}; it is tried again", cause);
        d_passing_fault = cause;
    }

    /** Runs `action`, unless the block has failed before. False if it has failed now or then. */
    template <class Action>
    bool guarded(Action &&action)
    {
        if (const std::lock_guard<std::mutex> guard(d_error_mutex); !d_error.empty())
            return false;
        try {
            action();
            return true;
        } catch (const std::exception &fault) {
            own_log ? keep_fault(*own_log, fault) : d_logger->error("{:s}", fault.what());
            const std::lock_guard<std::mutex> guard(d_error_mutex);
            d_error = fault.what();
            return false;
        }
    }

    /** A C object's callback, whose context is the block. No exception may pass through C. */
    template <class Block, class Result, void (Block::*take)(const Result &)>
    static void relay(void *context, const Result *result)
    {
        auto *self = static_cast<Block *>(context);
        self->guarded([&] { (self->*take)(*result); });
    }

    /** For a setter: sliders drive those, where an exception ends the program. False if refused. */
    template <class Action>
    bool try_to_set(const char *what, Action &&action)
    {
        try {
            action();
            return true;
        } catch (const std::exception &refusal) {
            d_logger->warn("the change of {:s} was refused: {:s}", what, refusal.what());
            return false;
        }
    }

    /** For a setter whose nearest value serves better than its last. */
    int raised_to(int least, int value, const char *argument)
    {
        if (value < least)
            d_logger->warn("{:s} must be at least {:d}, so {:d} is taken for that", argument, least,
                           value);
        return std::max(least, value);
    }

private:
    mutable std::mutex d_error_mutex;
    std::string d_error;
    std::string d_passing_fault;
};

} // namespace gr::gpufft

#endif
