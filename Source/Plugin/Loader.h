#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace tactus::plugin {

/// Runs slow jobs in order, one at a time: on a thread of its own, or on that of a caller who needs them done now.
/// Jobs must not throw.
class Loader {
public:
    using Job = std::function<void()>;
    /// A job replaces any of its kind that has not begun, so stepping quickly through a folder loads only the last.
    enum class Kind { Model, Settings, Cabinet, Worker, FileCheck };

    /// `lastJob` ends every turn, to pick up what the audio thread can ask for only through atomics. `afterTurn`
    /// runs on the loader's own thread, with nothing locked. Both run at least every `pollInterval` once started.
    Loader(Job lastJob, Job afterTurn) : endTurn(std::move(lastJob)), report(std::move(afterTurn)) {}
    ~Loader();
    Loader(const Loader&) = delete;
    Loader& operator=(const Loader&) = delete;
    static constexpr std::chrono::milliseconds pollInterval{40};

    void start();
    void post(Kind kind, Job job);
    /// Runs `quickJob`, during which nothing can be posted, or returns false if a job of that kind waits.
    bool unlessWaiting(Kind kind, const Job& quickJob);

    /// Finishes every job. No other begins while the caller holds the returned lock.
    std::unique_lock<std::mutex> takeTurn();

private:
    Job takeJob();
    bool waitForWork();

    const Job endTurn, report;
    std::mutex turnMutex, queueMutex;
    std::condition_variable wake;
    std::deque<std::pair<Kind, Job>> queue;
    bool stopping = false;
    std::thread thread;
};

} // namespace tactus::plugin
