#pragma once

#include "dsp/Signals.h"
#include "stream/Engine.h"
#include "stream/Models.h"

#include <random>

namespace tactus::rig {

using namespace signals;
using stream::Parameter;
using stream::WorkerMode;
using Channels = std::vector<Signal>;

enum class Pace {
    RealTime, ///< the worker has all the time it needs between blocks
    Hurried,  ///< nothing waits for the worker
    Offline
};

/// Stands for sizes from 0 to twice the prepared one.
inline constexpr int randomBlocks = -1;

struct Options {
    double rate = 48'000;
    int inputs = 1, outputs = 1;
    int block = 64;
    WorkerMode worker = WorkerMode::Off;
    bool raw = false;
    int chunk = stream::usualChunkSamples;
    std::function<void()> beforeWork;
};

/// A host for an Engine.
class Rig {
public:
    explicit Rig(stream::PlayableModel model, const Options& options = {});

    void prepare(const Options& options);
    int latency() const { return engine.latency().totalSamples(); }

    /// Goes on from the last call. The engine gets the same memory for its input and its output.
    Channels play(Channels audio);
    /// Plays every input channel the same, and returns the first output.
    Signal play(const Signal& audio);
    /// Plays a sine that goes on from the last call's, and returns the first output.
    Signal playSine(double hertz, double seconds);

    stream::Engine engine;
    Pace pace = Pace::RealTime;
    int block = 0; ///< the size that `play` sends; `prepare` sets it
    /// If set, it is called with true before each call of the engine, and with false after it.
    void (*aroundCallback)(bool) = nullptr;

private:
    Options prepared;
    std::mt19937 random{1};
    int64_t sinePosition = 0;
};

/// One signal after the other.
Signal operator+(Signal first, const Signal& second);
/// The last `samples`.
View ending(const Signal& signal, int samples);

/// A decaying noise with the spectrum of a loudspeaker's, which begins at its peak.
stream::ImpulseResponse cabinet(double sampleRate, unsigned seed = 1, int samples = 600);

} // namespace tactus::rig
