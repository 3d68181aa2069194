/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/elementwise.h>

#include "blocks/compute/elementwise_block.h"
#include "blocks/setter_mutex.h"

namespace gr::gpufft
{
namespace
{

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
          elementwise_block(describe<T>(operation, vector_length, values_of(k)), options), d_k(k)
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
