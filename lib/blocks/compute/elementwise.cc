/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/elementwise.h>

#include "blocks/scheduler/device_base.h"
#include "blocks/setter_mutex.h"
#include "internal/operations.h"

namespace gr::gpufft
{
namespace
{

/** T is the type of the values, for an operation that has a choice. */
template <class T = gr_complex, class Constant = float>
gpufft_elementwise_config describe(gpufft_operation operation, size_t vector_length,
                                   const std::vector<Constant> &constants = {})
{
    gpufft_elementwise_config config{};
    config.operation = operation;
    config.real = std::is_same_v<T, float>;
    config.vector_length = at_least(1, static_cast<int64_t>(vector_length), "vlen");
    config.constants = reinterpret_cast<const float *>(constants.data());
    config.constant_count = constants.size();
    return config;
}

class elementwise_block : public device_base
{
public:
    /* Only now is it known how many inputs there are to add or multiply. */
    bool check_topology(int ninputs, int noutputs) override
    {
        if (!gpufft_operation_inputs(d_config.operation) &&
            static_cast<size_t>(ninputs) != d_config.inputs) {
            gpufft_elementwise_config config = d_config;
            config.inputs = ninputs;
            d_step = create<decltype(d_step)>(gpufft_elementwise_create, c_device(), &config);
            d_config = config;
        }
        return device_base::check_topology(ninputs, noutputs);
    }

protected:
    /** One item of the C object's input is `parts` items of the block's. */
    elementwise_block(const gpufft_elementwise_config &config, const device_options &options,
                      size_t parts)
        : device_base(options, 1), d_parts(parts), d_config(config)
    {
        const int needed = static_cast<int>(gpufft_operation_inputs(config.operation));
        d_config.inputs = needed ? needed : 2;
        d_step = create<decltype(d_step)>(gpufft_elementwise_create, c_device(), &d_config);
        d_config.constants = nullptr;
        set_ports({needed ? needed : 1,
                   needed ? needed : GPUFFT_MAX_INPUTS,
                   {gpufft_elementwise_input_bytes(d_step.get()) / parts}},
                  {1, 1, {gpufft_elementwise_output_bytes(d_step.get())}});
    }

    void set_constants(const void *constants, size_t count)
    {
        check(gpufft_elementwise_set_constants(d_step.get(), static_cast<const float *>(constants),
                                               count));
    }

    const size_t d_parts;
    handle<gpufft_elementwise, gpufft_elementwise_destroy> d_step;

private:
    cadence current_cadence() const final
    {
        cadence stream{d_parts, d_parts, d_parts};
        stream.drops_remainder = true;
        return stream;
    }

    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        const size_t items = std::min(count / d_parts, room);
        check(gpufft_elementwise_process(d_step.get(), inputs.data(), outputs[0], items));
        return {items * d_parts, items};
    }

    gpufft_elementwise_config d_config;
};

/** A twin with no methods of its own. */
template <class Face>
struct plain final : Face, elementwise_block {
    plain(const char *name, const gpufft_elementwise_config &config, const device_options &options)
        : gr::block(name, any_item(), any_item()), elementwise_block(config, options, 1)
    {
    }
};

template <class Face>
struct from_integers final : Face, elementwise_block {
    from_integers(const char *name, gpufft_operation operation, bool vector_input, bool swap,
                  float divisor, const device_options &options)
        : gr::block(name, any_item(), any_item()),
          elementwise_block(describe(operation, 1, {divisor}), options, vector_input ? 1 : 2)
    {
        check(gpufft_elementwise_set_swap(d_step.get(), swap));
    }

    /* NOLINTNEXTLINE(*-override): only one of the two faces has it. */
    void set_swap(bool swap)
    {
        try_to_set("swap", [&] { check(gpufft_elementwise_set_swap(d_step.get(), swap)); });
    }
    void set_scale_factor(float divisor) override
    {
        try_to_set("scale_factor", [&] { set_constants(&divisor, 1); });
    }
    unsigned decimation() const override { return static_cast<unsigned>(d_parts); }
};

template <class T>
std::vector<T> values_of(const T &k)
{
    return {k};
}

template <class T>
const std::vector<T> &values_of(const std::vector<T> &k)
{
    at_least(1, static_cast<int64_t>(k.size()), "the length of k");
    return k;
}

/** `Constant` is what set_k() takes: a T, or a vector of them. */
template <class Face, class T, class Constant>
class with_constant final : public Face, public elementwise_block
{
public:
    with_constant(const char *name, gpufft_operation operation, Constant k, size_t vector_length,
                  const device_options &options)
        : gr::block(name, any_item(), any_item()),
          elementwise_block(describe<T>(operation, vector_length, values_of(k)), options, 1), d_k(k)
    {
    }

    std::decay_t<Constant> k() const override
    {
        const std::lock_guard guard(d_mutex);
        return d_k;
    }

    void set_k(Constant k) override
    {
        const std::lock_guard guard(d_mutex);
        try_to_set("k", [&] {
            const size_t needed = values_of(d_k).size(), count = values_of(k).size();
            if (count != needed)
                throw std::invalid_argument("k must have " + std::to_string(needed) +
                                            " values, not " + std::to_string(count));
            set_constants(values_of(k).data(), count);
            d_k = k;
        });
    }

private:
    mutable setter_mutex d_mutex;
    std::decay_t<Constant> d_k;
};

} // namespace
} // namespace gr::gpufft

#include "twins/elementwise.inc"
