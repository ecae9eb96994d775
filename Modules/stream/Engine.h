#pragma once

#include "stream/Parameters.h"
#include "stream/ResampledPlayer.h"

#include <functional>

/// Marks an entry point of the audio thread, for RealtimeSanitizer.
#if __has_cpp_attribute(clang::nonblocking)
#define TACTUS_NONBLOCKING [[clang::nonblocking]]
#else
#define TACTUS_NONBLOCKING
#endif

namespace tactus::stream {

/// Whether the model runs on a thread of its own, at the price of more latency.
enum class WorkerMode {
    Auto, ///< only if the model's worst burst, timed as it is loaded, takes over half of a block's duration
    Off,
    On
};

struct Setup {
    HostFormat format;
    /// The host's usual, largest block. It sets the worker's choice and latency; larger blocks play as well.
    int blockSamples = 512;
    /// The network alone, resampled if need be: no chain, impulse response, meters or tap. Knobs still apply.
    bool raw = false;
    /// The most samples that the chain handles at once. A render gains from raising it to `chunkSamplesFor`.
    int chunkSamples = usualChunkSamples;
    /// If set, a worker thread calls it before each piece of work, for example to join the host's workgroup.
    std::function<void()> beforeWork;
};

struct Meters {
    /// The greatest magnitudes since the last reading, left and right; mono shows on both. The input's are
    /// taken after the input gain.
    std::array<float, 2> inputPeaks{}, outputPeaks{};
    /// Time spent processing, on both threads, over the audio's duration, averaged over about half a second.
    float load = 0;
    /// How many blocks the worker was late for, since `prepare`.
    uint64_t missedDeadlines = 0;
};

/// The front end that the plugin and the command line drive:
///
///     input gain > resampler > model > resampler > DC filter > gate > level match > tone > cabinet > mix > output gain
///
/// with the dry path and bypass delayed by the same latency that the host is told.
///
/// A stream starts at `prepare` or `reset`. Whatever is set before its first sample holds from that sample;
/// later changes are smoothed or crossfaded. Set knobs before `prepare` or `setModel` where you can: an amp
/// capture is settled with them, and in real time it can only glide to others. The output does not depend on how the
/// input is cut into blocks.
class Engine {
public:
    Engine();
    ~Engine();
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;

    // Any threads but the audio thread. These take turns, allocate, and may take as long as settling a model.
    // They throw std::runtime_error, in words for the user, and then change nothing. All but `prepare` may be
    // called while audio plays, and also before the first `prepare`.

    /// Rebuilds the model and the impulse response for `setup`. The audio thread must be at rest.
    void prepare(const Setup& setup);
    /// Settles `model` here; the audio thread then crossfades to it. An empty model unloads.
    void setModel(PlayableModel model);
    /// Likewise. It may last `maxImpulseSeconds`.
    void setImpulseResponse(ImpulseResponse response);
    /// Auto at first. A change is crossfaded like a new model.
    void setWorkerMode(WorkerMode mode);
    static constexpr double maxImpulseSeconds = 10;

    // Any threads but the audio thread. These are quick, and never wait for a load.

    /// As of the last call above, so tell the host after each if it has changed. All 0 before `prepare`.
    /// The worker is in use if `workerSamples` is above 0.
    Latency latency() const;
    /// How long the output can go on after the input, beyond the latency. A recurrent model counts one second.
    int64_t tailSamples() const;
    /// Frees what the audio thread has finished with. Call it now and then; each load does so too.
    void collectGarbage();

    // Any thread at all, wait-free. Setting a value that has not changed costs next to nothing.

    /// Clamps to the parameter's range, and ignores NaN.
    void set(Parameter parameter, float value) noexcept;
    /// Any of the model's knobs, by Knob::positionOf. Positions outlive a model; a knob that was never set, or
    /// was set to NaN, is at each model's default.
    void setKnobPosition(int index, double position) noexcept;

    // The audio thread: one thread at a time. Before `prepare` there are no channels, and these do nothing.

    /// Planar channels, as many as the format says, which may be the same memory. Any count will do. Never
    /// allocates, frees, locks or waits. If the worker is late, the model fades out and the delayed input
    /// stands in until the worker has caught up.
    void process(const float* const* input, float* const* output, int samples) noexcept TACTUS_NONBLOCKING;
    /// The same for a bounce or a render, and not real-time safe: it waits for the worker, and settles the model
    /// again if the knobs moved before the stream began. A bounce begins with the newest model, not with a fade.
    void processOffline(const float* const* input, float* const* output, int samples);
    /// Starts a new stream, with the newest model and impulse response.
    void reset() noexcept TACTUS_NONBLOCKING;
    /// Returns when the worker has nothing left to do, as if real time had passed. Not real-time safe.
    void waitForWorker();

    // One reader thread, wait-free.

    Meters takeMeters() noexcept;
    /// While it is open, the tap queues up to `tapCapacitySamples`, and drops blocks that do not fit.
    void openTap(bool open) noexcept;
    /// Takes the oldest samples of the input and the output, each mixed to mono and aligned with the other.
    /// Returns how many it put in each span.
    size_t readTap(std::span<float> input, std::span<float> output) noexcept;
    static constexpr size_t tapCapacitySamples = 16'384;

private:
    struct Parts;
    std::unique_ptr<Parts> parts;
};

} // namespace tactus::stream
