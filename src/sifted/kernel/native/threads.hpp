// Distributes a range of items among threads. The threads last for one call, so none is left
// running at a fork.
#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

namespace sifted {

// Calls `work(worker, start, end)` for ranges that cover `count` items. Worker 0 is the calling
// thread.
template <class Work> void share(size_t count, size_t workers, Work work) {
    if (workers == 1) return work(0, 0, count);
    // 2,048 rows of 256 floats fill a huge page, so threads seldom wait on the same page fault.
    const size_t step = std::clamp<size_t>(count / (32 * workers), 1, 2048);
    std::atomic<size_t> next = 0;
    std::vector<std::exception_ptr> errors(workers);
    const auto run = [&](size_t worker) {
        try {
            for (size_t start; (start = next.fetch_add(step)) < count;)
                work(worker, start, std::min(start + step, count));
        } catch (...) {
            errors[worker] = std::current_exception();
            next = count;
        }
    };
    std::vector<std::thread> threads;
    try {
        for (size_t worker = 1; worker < workers; ++worker) threads.emplace_back(run, worker);
    } catch (const std::exception &) {
        // No more threads could be started. Those that did start do all the work.
    }
    run(0);
    for (std::thread &thread : threads) thread.join();
    for (const std::exception_ptr &error : errors)
        if (error) std::rethrow_exception(error);
}

// Starting a thread costs as much as reading a few kilobytes, so small jobs get fewer threads.
inline size_t workers_for(size_t characters, size_t items, size_t threads) {
    return std::max<size_t>(1, std::min({threads, items, characters / 16384}));
}

}  // namespace sifted
