#pragma once

#include <chrono>
#include <memory>

namespace tactus::stream {

/// The system's own semaphore. Unlike std::counting_semaphore, it promises that posting takes no lock.
class Semaphore {
public:
    Semaphore();
    ~Semaphore();

    void post() noexcept;
    void wait() noexcept;

private:
    struct Native;
    std::unique_ptr<Native> native;
};

/// Puts the calling thread ahead of ordinary ones and behind a host's audio threads, if the system allows it.
/// A thread of a higher `rank` goes first among these.
void raiseThreadPriority(int rank = 0) noexcept;

/// Measures from its construction.
class Stopwatch {
public:
    int64_t nanoseconds() const noexcept { return std::chrono::nanoseconds(Clock::now() - start).count(); }
    double seconds() const noexcept { return 1e-9 * static_cast<double>(nanoseconds()); }

private:
    using Clock = std::chrono::steady_clock;
    Clock::time_point start = Clock::now();
};

} // namespace tactus::stream
