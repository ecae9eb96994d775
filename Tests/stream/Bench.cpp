// Times the front end around a model file.
//
//   bench_stream overhead MODEL                      what the chain and the resamplers add, in blocks of 64
//   bench_stream pace MODEL [SECONDS [CHANNELS]]     plays in real time at 48 kHz, in blocks of 32

#include "dsp/Signals.h"
#include "library/Load.h"
#include "runtime/Player.h"
#include "stream/Engine.h"
#include "stream/Threads.h"

#include <algorithm>
#include <cstdio>
#include <thread>

using namespace tactus;

namespace {

constexpr int signalSamples = 1 << 13;

/// The input repeats; the output is thrown away.
struct Audio {
    signals::Signal input = signals::noise(signalSamples, 1, 0.2f), output = signals::Signal(2 * signalSamples);

    template <class Process>
    void play(int64_t position, int samples, Process& process) {
        const float* from = &input[position % signalSamples];
        const std::array inputs{from, from};
        const std::array outputs{output.data(), &output[signalSamples]};
        process.process(inputs.data(), outputs.data(), samples);
    }
};

void measureOverhead(const stream::PlayableModel& model) {
    constexpr int block = 64;
    const double modelRate = model.sampleRate.value_or(48'000);
    const runtime::PlanFacts& facts = runtime::factsOf(*model.plan);
    runtime::Player player(model.plan, 1, std::vector<float>(facts.knobCount, 0.5f));
    struct Case {
        const char* name;
        double rate;
        bool raw;
        stream::Engine engine;
        double best = 1e9;
    };
    std::array<Case, 5> cases{{{"raw, at the model's rate", modelRate, true},
                               {"default chain, 48 kHz", 48'000, false},
                               {"raw, 44.1 kHz", 44'100, true},
                               {"default chain, 44.1 kHz", 44'100, false},
                               {"default chain, 192 kHz", 192'000, false}}};
    for (Case& each : cases) {
        each.engine.setWorkerMode(stream::WorkerMode::Off);
        each.engine.setModel(model);
        each.engine.prepare({{each.rate, facts.inputChannels, facts.inputChannels}, block, each.raw});
    }

    // Short runs take turns, and the quickest of each counts, so that other work on the machine does not.
    Audio audio;
    const auto nanosecondsOf = [&](auto& process) {
        const stream::Stopwatch stopwatch;
        for (int done = 0; done < signalSamples; done += block)
            audio.play(done, block, process);
        return static_cast<double>(stopwatch.nanoseconds()) / signalSamples;
    };
    double alone = 1e9;
    for (const stream::Stopwatch all; all.seconds() < 3;) {
        alone = std::min(alone, nanosecondsOf(player));
        for (Case& each : cases)
            each.best = std::min(each.best, nanosecondsOf(each.engine));
    }
    std::printf("%-26s %8.2f ns a sample\n", "the model alone", alone);
    for (const Case& each : cases) {
        const double modelShare = alone * model.sampleRate.value_or(each.rate) / each.rate;
        std::printf("%-26s %8.2f ns a sample, %+6.1f%%; outside the model %.2f ns\n", each.name, each.best,
                    100 * (each.best / alone - 1), each.best - modelShare);
    }
}

/// Returns whether every deadline was met.
bool pace(const stream::PlayableModel& model, int seconds, int channels) {
    constexpr int rate = 48'000, block = 32;
    constexpr double blockSeconds = static_cast<double>(block) / rate;
    stream::Engine engine;
    engine.setModel(model);
    engine.prepare({{rate, channels, channels}, block});
    const stream::Latency latency = engine.latency();
    std::printf("latency: model %d + resampler %d + worker %d samples\n", latency.modelSamples,
                latency.resamplerSamples, latency.workerSamples);

    stream::raiseThreadPriority(1);
    Audio audio;
    std::vector<double> callbackSeconds(static_cast<size_t>(seconds) * rate / block);
    int lateWakes = 0;
    auto due = std::chrono::steady_clock::now();
    const auto period = std::chrono::nanoseconds(static_cast<int64_t>(blockSeconds * 1e9));
    for (size_t index = 0; index < callbackSeconds.size(); ++index) {
        std::this_thread::sleep_until(due += period);
        // After a dropout a sound card goes on from the present; it does not rush through the blocks that it lost.
        if (const auto now = std::chrono::steady_clock::now(); now > due + period) {
            due = now;
            ++lateWakes;
        }
        const stream::Stopwatch stopwatch;
        audio.play(static_cast<int64_t>(index) * block, block, engine);
        callbackSeconds[index] = stopwatch.seconds();
    }

    const stream::Meters meters = engine.takeMeters();
    const auto overruns = std::ranges::count_if(callbackSeconds, [](double taken) { return taken > blockSeconds; });
    std::ranges::sort(callbackSeconds);
    const auto microsecondsAt = [&](double share) {
        return 1e6 * callbackSeconds[static_cast<size_t>(share * static_cast<double>(callbackSeconds.size() - 1))];
    };
    std::printf("callbacks: median %.1f us, 99.9%% %.1f us, worst %.1f us, of %.1f us; load %.1f%%\n",
                microsecondsAt(0.5), microsecondsAt(0.999), microsecondsAt(1), 1e6 * blockSeconds, 100 * meters.load);
    std::printf("missed deadlines: %lld by the worker, %lld by the callback, of %zu blocks\n",
                static_cast<long long>(meters.missedDeadlines), static_cast<long long>(overruns),
                callbackSeconds.size());
    std::printf("the system woke the audio thread over a block late %d times\n", lateWakes);
    return meters.missedDeadlines == 0 && overruns == 0;
}

} // namespace

int main(int count, char** words) try {
    const std::vector<std::string> arguments(words + 1, words + count);
    if (arguments.size() < 2 || (arguments[0] != "overhead" && arguments[0] != "pace")) {
        std::fputs("usage: bench_stream overhead MODEL | pace MODEL [SECONDS [CHANNELS]]\n", stderr);
        return 2;
    }
    const stream::PlayableModel model = library::loadModel(formats::readModelFiles(arguments[1])).playable;
    const runtime::PlanFacts& facts = runtime::factsOf(*model.plan);
    if (std::max(facts.inputChannels, facts.outputChannels) > 2)
        throw std::runtime_error("only mono and stereo models can be timed");
    if (arguments[0] == "overhead") {
        measureOverhead(model);
        return 0;
    }
    const int seconds = arguments.size() > 2 ? std::max(std::stoi(arguments[2]), 1) : 60;
    return pace(model, seconds, arguments.size() > 3 ? std::clamp(std::stoi(arguments[3]), 1, 2) : 1) ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
