/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/values.h"

#include "blocks/support.h"

#include <cmath>
#include <stdexcept>

namespace gr::gpufft
{

bool is_quantity(const pmt::pmt_t &value)
{
    return pmt::is_real(value) || pmt::is_integer(value) || pmt::is_uint64(value);
}

double to_number(const pmt::pmt_t &value)
{
    return pmt::is_uint64(value) ? static_cast<double>(pmt::to_uint64(value))
                                 : pmt::to_double(value);
}

std::vector<double> to_numbers(const pmt::pmt_t &value)
{
    if (pmt::is_f64vector(value))
        return pmt::f64vector_elements(value);
    std::vector<double> values(pmt::is_number(value) ? 1 : pmt::length(value));
    for (size_t i = 0; i < values.size(); i++)
        values[i] = pmt::is_f32vector(value)
                        ? pmt::f32vector_ref(value, i)
                        : to_number(pmt::is_number(value) ? value : pmt::vector_ref(value, i));
    return values;
}

std::vector<float> to_floats(const pmt::pmt_t &value)
{
    const std::vector<double> values = to_numbers(value);
    return {values.begin(), values.end()};
}

gpufft_time to_time(const pmt::pmt_t &value)
{
    const pmt::pmt_t parts =
        pmt::is_pair(value) ? pmt::make_tuple(pmt::car(value), pmt::cdr(value)) : value;
    const bool split = pmt::is_tuple(parts) && pmt::length(parts) == 2;
    const double seconds = to_number(split ? pmt::tuple_ref(parts, 1) : parts);
    if (!std::isfinite(seconds) || seconds < 0)
        throw std::invalid_argument("a time must be finite and not negative");
    return gpufft_time_add({split ? pmt::to_uint64(pmt::tuple_ref(parts, 0)) : 0, 0.0}, seconds);
}

pmt::pmt_t from_time(gpufft_time time)
{
    return pmt::make_tuple(pmt::from_uint64(time.seconds), pmt::from_double(time.fraction));
}

dictionary dictionary::of_command(const pmt::pmt_t &message)
{
    if (!pmt::is_pair(message) && !pmt::is_null(message))
        throw std::invalid_argument("it must be a dictionary, or a pair of a key and a value");
    const bool single = pmt::is_pair(message) && pmt::is_symbol(pmt::car(message));
    return {single ? pmt::acons(pmt::car(message), pmt::cdr(message), pmt::make_dict()) : message};
}

pmt::pmt_t dictionary::operator[](const char *key) const
{
    return pmt::dict_ref(entries, pmt::intern(key), nullptr);
}

size_t dictionary::has(std::initializer_list<const char *> keys) const
{
    return std::count_if(keys.begin(), keys.end(), [&](const char *key) { return (*this)[key]; });
}

double dictionary::number(const char *key) const
{
    const pmt::pmt_t value = (*this)[key];
    return !value || pmt::is_null(value) ? NAN : to_number(value);
}

uint64_t dictionary::count(const char *key) const
{
    const pmt::pmt_t value = (*this)[key];
    const bool whole =
        value && (pmt::is_uint64(value) || (pmt::is_integer(value) && pmt::to_long(value) >= 0));
    if (!whole || pmt::to_uint64(value) > INT64_MAX)
        throw std::invalid_argument(std::string("it needs a whole number as ") + key);
    return pmt::to_uint64(value);
}

std::string dictionary::word(const char *key) const
{
    const pmt::pmt_t value = (*this)[key];
    return value && pmt::is_symbol(value) ? pmt::symbol_to_string(value) : "";
}

void dictionary::read_fields(const gpufft_table &table, void *item) const
{
    for (const gpufft_field &field : table) {
        gpufft_cell value{};
        if (gpufft_field_is_real(&field))
            value.real = number(field.name);
        else if (field.type == GPUFFT_FIELD_FLAG)
            value.whole = (*this)[field.name] == pmt::PMT_T;
        else if (field.type != GPUFFT_FIELD_WORD)
            value.whole = count(field.name);
        else if (const std::string name = word(field.name); !name.empty())
            check(gpufft_field_parse(&field, name.c_str(), &value));
        gpufft_field_set(&field, item, value);
    }
}

void dictionary::set(const char *key, const pmt::pmt_t &value)
{
    entries = pmt::dict_add(entries, pmt::intern(key), value);
}

void dictionary::add(const char *key, const pmt::pmt_t &value)
{
    entries = pmt::acons(pmt::intern(key), value, entries);
}

void dictionary::add_fields(const gpufft_table &table, const void *item)
{
    for (const gpufft_field &field : table) {
        const gpufft_cell value = gpufft_field_get(&field, item);
        if (gpufft_field_is_real(&field))
            add(field.name, value.real);
        else if (field.type == GPUFFT_FIELD_FLAG)
            add(field.name, pmt::from_bool(value.whole));
        else if (field.type != GPUFFT_FIELD_WORD)
            add(field.name, pmt::from_uint64(value.whole));
        else
            add(field.name, pmt::intern(field.word(value.whole)));
    }
}

} // namespace gr::gpufft
