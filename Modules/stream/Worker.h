#pragma once

#include "ring/RingBuffer.h"
#include "stream/Engine.h"
#include "stream/GlidingPlayer.h"
#include "stream/Threads.h"

#include <thread>

namespace tactus::stream {

/// What the audio thread knows of the block that a chunk belongs to.
struct Callback {
    int samples = 0;
    bool offline = false;
};

/// Runs a player on a thread of its own, behind two rings. The output ring is primed with the worker's latency.
///
/// Whoever holds the claim may use the player and the far ends of the rings. That is usually the worker thread.
/// The audio thread takes it, if it is free, to restart, and to play blocks that are too long for the latency
/// to cover. Offline it waits for the claim, and does the work itself.
///
/// Construct and destroy it off the audio thread; the rest is the audio thread's.
class Worker {
public:
    enum class Outcome {
        Played,
        Late,     ///< the output is untouched; what comes in late is dropped, so the latency stays
        Refilling ///< likewise, after falling so far behind that the model had to start again
    };

    Worker(GlidingPlayer& target, const Setup& setup, const Latency& total);
    ~Worker();

    /// Takes hold at the next sample to go in.
    void moveKnobs(std::span<const float> targets, Change change) noexcept;
    /// Up to `Setup::chunkSamples`. `output` may be `input`.
    Outcome process(const float* const* input, float* const* output, int samples, Callback callback) noexcept;
    void reset() noexcept;
    /// Not real-time safe.
    void waitUntilIdle() const;
    /// The time that the worker thread has spent since the last call.
    int64_t takeBusyNanoseconds() noexcept { return busyNanoseconds.exchange(0, std::memory_order_relaxed); }

private:
    bool tryClaim() noexcept { return !claimed.exchange(true, std::memory_order_acquire); }
    void release() noexcept { claimed.store(false, std::memory_order_release); }

    // The audio thread.
    void submit(const float* const* input, int samples) noexcept;
    bool collect(float* const* output, int samples) noexcept;

    // The holder of the claim.
    void restart() noexcept;
    void drain() noexcept;
    void playBatch(int frames) noexcept;

    void run();

    GlidingPlayer& player;
    const std::function<void()> beforeWork;
    const Latency latency;
    const int inputChannels, outputChannels, longestCoveredBlock;

    /// An input frame ends with a mark, which is not 0 if the next frame of `knobMoves` is due before it.
    ring::RingBuffer inputs, outputs, knobMoves;

    std::vector<float> callbackFrames, knobTargets;
    std::optional<Change> unsentMove;
    size_t framesToDrop = 0;
    int samplesToRefill = 0;

    dsp::Block batch;
    std::vector<float> batchFrames, batchKnobs;

    std::atomic<bool> claimed{false}, restartWanted{false}, wakeSent{false}, quitting{false};
    std::atomic<uint32_t> wakesUnserved{0};
    std::atomic<int64_t> busyNanoseconds{0};
    Semaphore wake;
    std::thread thread;
};

} // namespace tactus::stream
