/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_VALUES_H
#define GPUFFT_BLOCKS_VALUES_H

/* The values of tags and messages. One of the wrong kind throws. */

#include "internal/records.h"

#include <pmt/pmt.h>

#include <string>
#include <vector>

namespace gr::gpufft
{

/** Whether it is a real number, of any type. */
bool is_quantity(const pmt::pmt_t &value);

/** Reads a real number of any type. */
double to_number(const pmt::pmt_t &value);

/** Reads one number, or a vector of them. */
std::vector<double> to_numbers(const pmt::pmt_t &value);
std::vector<float> to_floats(const pmt::pmt_t &value);

/** Reads a time as UHD gives it, a tuple or pair of whole seconds and a fraction, or as seconds. */
gpufft_time to_time(const pmt::pmt_t &value);
pmt::pmt_t from_time(gpufft_time time);

struct dictionary {
    pmt::pmt_t entries = pmt::make_dict();

    /** A command may also be one pair of a key and a value. */
    static dictionary of_command(const pmt::pmt_t &message);

    /** Null if the key is not there. */
    pmt::pmt_t operator[](const char *key) const;

    size_t has(std::initializer_list<const char *> keys) const; /**< How many of them. */
    double number(const char *key) const;                       /**< NaN if there is none. */
    uint64_t count(const char *key) const;
    std::string word(const char *key) const; /**< "" if there is none. */
    void read_fields(const gpufft_table &table, void *item) const;

    /** Replaces what the key held. */
    void set(const char *key, const pmt::pmt_t &value);

    /** The key must be new. To look for it would take most of the time of a message. */
    void add(const char *key, const pmt::pmt_t &value);
    void add(const char *key, double value) { add(key, pmt::from_double(value)); }
    void add_fields(const gpufft_table &table, const void *item);
};

} // namespace gr::gpufft

#endif
