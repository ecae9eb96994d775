#include "Plugin/Loader.h"

#include <algorithm>

namespace tactus::plugin {

Loader::~Loader() {
    {
        const std::lock_guard lock(queueMutex);
        queue.clear();
        stopping = true;
    }
    wake.notify_one();
    if (thread.joinable())
        thread.join();
}

void Loader::start() {
    thread = std::thread([this] {
        while (waitForWork()) {
            takeTurn().unlock();
            report();
        }
    });
}

void Loader::post(Kind kind, Job job) {
    const std::lock_guard lock(queueMutex);
    std::erase_if(queue, [kind](const auto& waiting) { return waiting.first == kind; });
    queue.emplace_back(kind, std::move(job));
    wake.notify_one();
}

bool Loader::unlessWaiting(Kind kind, const Job& quickJob) {
    const std::lock_guard lock(queueMutex);
    if (std::ranges::any_of(queue, [kind](const auto& waiting) { return waiting.first == kind; }))
        return false;
    quickJob();
    return true;
}

std::unique_lock<std::mutex> Loader::takeTurn() {
    std::unique_lock turn(turnMutex);
    while (const Job job = takeJob())
        job();
    endTurn();
    return turn;
}

Loader::Job Loader::takeJob() {
    const std::lock_guard lock(queueMutex);
    if (queue.empty())
        return {};
    Job job = std::move(queue.front().second);
    queue.pop_front();
    return job;
}

bool Loader::waitForWork() {
    std::unique_lock lock(queueMutex);
    wake.wait_for(lock, pollInterval, [this] { return stopping || !queue.empty(); });
    return !stopping;
}

} // namespace tactus::plugin
