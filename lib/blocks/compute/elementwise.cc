/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/elementwise.h>

#include "blocks/scheduler/device_base.h"
#include "blocks/setter_mutex.h"

#include <gpufft/elementwise.h>

namespace gr::gpufft
{
namespace
{

template <class T = gr_complex>
gpufft_elementwise_config describe(gpufft_operation operation, size_t vector_length,
                                   const void *constants = nullptr, size_t constant_count = 0)
{
    gpufft_elementwise_config config{};
    config.operation = operation;
    config.real = std::is_same_v<T, float>;
    config.vector_length = at_least(1, static_cast<int64_t>(vector_length), "vlen");
    config.constants = static_cast<const float *>(constants);
    config.constant_count = constant_count;
    return config;
}

template <class T>
std::string typed(const std::string &name)
{
    return name + (std::is_same_v<T, float> ? "ff" : "cc");
}

class elementwise_block : public device_base
{
public:
    /* Only now is it known how many inputs there are to add or multiply. */
    bool check_topology(int ninputs, int noutputs) override
    {
        if (takes_many() && static_cast<size_t>(ninputs) != d_config.inputs) {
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
        const bool two = takes_many() || config.operation == GPUFFT_OPERATION_MULTIPLY_CONJUGATE;
        const int inputs = two ? 2 : 1;
        d_config.inputs = inputs;
        d_step = create<decltype(d_step)>(gpufft_elementwise_create, c_device(), &d_config);
        d_config.constants = nullptr;
        set_ports({takes_many() ? 1 : inputs,
                   takes_many() ? GPUFFT_MAX_INPUTS : inputs,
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
    bool takes_many() const
    {
        return d_config.operation == GPUFFT_OPERATION_ADD ||
               d_config.operation == GPUFFT_OPERATION_MULTIPLY;
    }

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
struct twin final : Face, elementwise_block {
    twin(const std::string &name, const gpufft_elementwise_config &config,
         const device_options &options)
        : gr::block("gpufft_" + name, any_item(), any_item()), elementwise_block(config, options, 1)
    {
    }
};

template <class Face>
struct from_integers final : Face, elementwise_block {
    from_integers(const std::string &name, gpufft_operation operation, bool vector_input,
                  float divisor, const device_options &options)
        : gr::block("gpufft_" + name, any_item(), any_item()),
          elementwise_block(describe(operation, 1, &divisor, 1), options, vector_input ? 1 : 2)
    {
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
std::pair<const T *, size_t> values_of(const T &k)
{
    return {&k, 1};
}

template <class T>
std::pair<const T *, size_t> values_of(const std::vector<T> &k)
{
    return {k.data(), at_least(1, static_cast<int64_t>(k.size()), "the length of k")};
}

/** `Factor` is what set_k() takes: a T, or a vector of them. */
template <class Face, class T, class Factor>
class constant_factor final : public Face, public elementwise_block
{
public:
    constant_factor(const std::string &name, Factor k, size_t vector_length,
                    const device_options &options)
        : gr::block("gpufft_" + typed<T>(name), any_item(), any_item()),
          elementwise_block(describe<T>(GPUFFT_OPERATION_MULTIPLY_CONSTANT, vector_length,
                                        values_of(k).first, values_of(k).second),
                            options, 1),
          d_k(k)
    {
    }

    std::decay_t<Factor> k() const override
    {
        const std::lock_guard guard(d_mutex);
        return d_k;
    }

    void set_k(Factor k) override
    {
        const std::lock_guard guard(d_mutex);
        try_to_set("k", [&] {
            if (values_of(k).second != values_of(d_k).second)
                throw std::invalid_argument("k must have " + std::to_string(values_of(d_k).second) +
                                            " values, not " + std::to_string(values_of(k).second));
            set_constants(values_of(k).first, values_of(k).second);
            d_k = k;
        });
    }

private:
    mutable setter_mutex d_mutex;
    std::decay_t<Factor> d_k;
};

} // namespace

interleaved_short_to_complex::sptr interleaved_short_to_complex::make(bool vector_input, bool swap,
                                                                      float scale_factor,
                                                                      const device_options &options)
{
    sptr made = gnuradio::make_block_sptr<from_integers<interleaved_short_to_complex>>(
        "interleaved_short_to_complex", GPUFFT_OPERATION_FROM_INT16, vector_input, scale_factor,
        options);
    made->set_swap(swap);
    return made;
}

interleaved_char_to_complex::sptr interleaved_char_to_complex::make(bool vector_input,
                                                                    float scale_factor,
                                                                    const device_options &options)
{
    return gnuradio::make_block_sptr<from_integers<interleaved_char_to_complex>>(
        "interleaved_char_to_complex", GPUFFT_OPERATION_FROM_INT8, vector_input, scale_factor,
        options);
}

complex_to_mag::sptr complex_to_mag::make(size_t vlen, const device_options &options)
{
    return gnuradio::make_block_sptr<twin<complex_to_mag>>(
        "complex_to_mag", describe(GPUFFT_OPERATION_MAGNITUDE, vlen), options);
}

complex_to_mag_squared::sptr complex_to_mag_squared::make(size_t vlen,
                                                          const device_options &options)
{
    return gnuradio::make_block_sptr<twin<complex_to_mag_squared>>(
        "complex_to_mag_squared", describe(GPUFFT_OPERATION_MAGNITUDE_SQUARED, vlen), options);
}

complex_to_real::sptr complex_to_real::make(size_t vlen, const device_options &options)
{
    return gnuradio::make_block_sptr<twin<complex_to_real>>(
        "complex_to_real", describe(GPUFFT_OPERATION_REAL_PART, vlen), options);
}

conjugate_cc::sptr conjugate_cc::make(const device_options &options)
{
    return gnuradio::make_block_sptr<twin<conjugate_cc>>(
        "conjugate_cc", describe(GPUFFT_OPERATION_CONJUGATE, 1), options);
}

multiply_conjugate_cc::sptr multiply_conjugate_cc::make(size_t vlen, const device_options &options)
{
    return gnuradio::make_block_sptr<twin<multiply_conjugate_cc>>(
        "multiply_conjugate_cc", describe(GPUFFT_OPERATION_MULTIPLY_CONJUGATE, vlen), options);
}

template <class T>
typename multiply<T>::sptr multiply<T>::make(size_t vlen, const device_options &options)
{
    return gnuradio::make_block_sptr<twin<multiply>>(
        typed<T>("multiply_"), describe<T>(GPUFFT_OPERATION_MULTIPLY, vlen), options);
}

template <class T>
typename add_blk<T>::sptr add_blk<T>::make(size_t vlen, const device_options &options)
{
    return gnuradio::make_block_sptr<twin<add_blk>>(
        typed<T>("add_"), describe<T>(GPUFFT_OPERATION_ADD, vlen), options);
}

nlog10_ff::sptr nlog10_ff::make(float n, size_t vlen, float k, const device_options &options)
{
    const float constants[] = {n, k};
    return gnuradio::make_block_sptr<twin<nlog10_ff>>(
        "nlog10_ff", describe(GPUFFT_OPERATION_LOG10, vlen, constants, 2), options);
}

template <class T>
typename multiply_const<T>::sptr multiply_const<T>::make(T k, size_t vlen,
                                                         const device_options &options)
{
    return gnuradio::make_block_sptr<constant_factor<multiply_const, T, T>>("multiply_const_", k,
                                                                            vlen, options);
}

template <class T>
typename multiply_const_v<T>::sptr multiply_const_v<T>::make(const std::vector<T> &k,
                                                             const device_options &options)
{
    return gnuradio::make_block_sptr<constant_factor<multiply_const_v, T, const std::vector<T> &>>(
        "multiply_const_v", k, values_of(k).second, options);
}

template class multiply<gr_complex>;
template class multiply<float>;
template class add_blk<gr_complex>;
template class add_blk<float>;
template class multiply_const<gr_complex>;
template class multiply_const<float>;
template class multiply_const_v<gr_complex>;
template class multiply_const_v<float>;

} // namespace gr::gpufft
