/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SETTER_MUTEX_H
#define GPUFFT_BLOCKS_SETTER_MUTEX_H

#include <atomic>
#include <mutex>
#include <new>
#include <thread>
#include <unistd.h>

namespace gr::gpufft
{

/** For a setter that takes long. A forked child finds it free, whoever held it in the parent. */
class setter_mutex
{
public:
    void lock()
    {
        const pid_t process = getpid();
        if (d_claimed.exchange(process) != process) {
            new (&d_mutex) std::mutex;
            d_renewed = process;
        }
        while (d_renewed != process)
            std::this_thread::yield();
        d_mutex.lock();
    }

    void unlock() { d_mutex.unlock(); }

private:
    std::mutex d_mutex;
    std::atomic<pid_t> d_claimed = getpid(), d_renewed = getpid();
};

} // namespace gr::gpufft

#endif
