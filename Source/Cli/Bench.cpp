#include "Cli/Commands.h"
#include "Cli/Json.h"
#include "Cli/Terminal.h"
#include "kernels/InstructionSet.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>

namespace tactus::cli {
namespace {

/// The time that this thread has run, which leaves out other programs' turns. Windows counts it too coarsely.
double threadSeconds() {
#ifdef _WIN32
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
#else
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
#endif
}

template <class Work>
double secondsFor(Work&& work) {
    const double start = threadSeconds();
    work();
    return threadSeconds() - start;
}

/// Plays a looped signal through an engine, as a host's callbacks would.
class LoopedSignal {
public:
    LoopedSignal(stream::Engine& target, int channels, const BenchOptions& options)
        : engine(target), blockSamples(options.blockSamples), loopSamples((8191 / blockSamples + 1) * blockSamples),
          signal(testNoise(loopSamples * channels)), result(blockSamples * channels), input(channels),
          output(channels) {
        const float scale = options.signal == "silence" ? 0.0f : options.signal == "denormal" ? 2e-38f : 1.0f;
        for (auto& sample : signal)
            sample *= scale;
        pointToChannels(output, result.data(), blockSamples, 0);
    }

    void play(int64_t blocks) {
        for (; blocks > 0; --blocks) {
            pointToChannels(input, signal.data(), loopSamples, at);
            engine.process(input.data(), output.data(), static_cast<int>(blockSamples));
            at = at + blockSamples == loopSamples ? 0 : at + blockSamples;
        }
    }

    void restart() {
        engine.reset();
        at = 0;
    }

private:
    stream::Engine& engine;
    size_t blockSamples, loopSamples, at = 0;
    std::vector<float> signal, result;
    std::vector<float*> input, output;
};

double quantile(const std::vector<double>& sorted, double fraction) {
    return sorted[static_cast<size_t>(fraction * static_cast<double>(sorted.size() - 1))];
}

struct Timing {
    double secondsPerBlock = INFINITY;
    /// In ascending order: of every block played, and the least of each block's replays.
    std::vector<double> blockSeconds, leastBlockSeconds;
};

constexpr int replays = 3;

/// The same blocks are played several times. Only the engine's own bursts come back at the same block, and not the
/// system's interrupts.
void timeEachBlock(LoopedSignal& signal, int64_t blocks, Timing& timing) {
    std::vector<double> idle(101);
    std::ranges::generate(idle, [] { return secondsFor([] {}); });
    std::ranges::sort(idle);
    const double clockSeconds = quantile(idle, 0.5);
    timing.blockSeconds.resize(replays * blocks);
    timing.leastBlockSeconds.assign(blocks, INFINITY);
    auto time = timing.blockSeconds.begin();
    for (int replay = 0; replay < replays; ++replay) {
        signal.restart();
        for (double& least : timing.leastBlockSeconds) {
            *time = std::max(0.0, secondsFor([&] { signal.play(1); }) - clockSeconds);
            least = std::min(least, *time++);
        }
    }
    std::ranges::sort(timing.blockSeconds);
    std::ranges::sort(timing.leastBlockSeconds);
}

/// Of `seconds`, about a tenth warms up, six tenths are passes of which the best counts, and the rest times blocks.
/// A pass is a whole number of `roundBlocks`, so that it cannot win by missing a burst.
Timing measure(LoopedSignal& signal, int64_t roundBlocks, double seconds) {
    int64_t blocks = roundBlocks;
    while (secondsFor([&] { signal.play(blocks); }) < 0.02 * seconds)
        blocks *= 2;

    Timing timing;
    double spent = 0;
    for (int pass = 0; pass < 3 || spent < 0.6 * seconds; ++pass) {
        const double passSeconds = secondsFor([&] { signal.play(blocks); });
        timing.secondsPerBlock = std::min(timing.secondsPerBlock, passSeconds / static_cast<double>(blocks));
        spent += passSeconds;
    }
    constexpr double clockSeconds = 1e-6; // roughly
    const auto affordable = static_cast<int64_t>(0.3 * seconds / (timing.secondsPerBlock + clockSeconds));
    timeEachBlock(signal, std::max(roundBlocks, affordable / replays), timing);
    return timing;
}

/// Enough blocks that the work in them hardly depends on where they start.
int64_t blocksPerRound(double periodSamples, int blockSamples) {
    const double blocksPerPeriod = periodSamples / blockSamples;
    const bool even =
        std::fmod(std::max<double>(periodSamples, blockSamples), std::min<double>(periodSamples, blockSamples)) == 0;
    return static_cast<int64_t>(std::ceil(even ? blocksPerPeriod : 32 * blocksPerPeriod));
}

} // namespace

int bench(const ModelChoice& choice, const BenchOptions& options) {
    std::optional<Rig> rig;
    double loadSeconds = secondsFor([&] { rig.emplace(choice); });
    const auto& facts = rig->facts();
    const double rate = options.hostRate.value_or(rig->naturalRate());
    const int channels = options.channels.value_or(facts.inputChannels);
    stream::Engine engine;
    loadSeconds += secondsFor([&] {
        rig->prepare(
            engine,
            {.format = {rate, channels, channels}, .blockSamples = options.blockSamples, .raw = !options.chain});
    });

    LoopedSignal signal(engine, channels, options);
    const double periodSamples =
        static_cast<double>(facts.periodSamples) * rate / rig->model.playable.sampleRate.value_or(rate);
    const auto [secondsPerBlock, blockSeconds, leastBlockSeconds] =
        measure(signal, blocksPerRound(periodSamples, options.blockSamples), options.seconds);

    const double nanoseconds = 1e9 * secondsPerBlock / options.blockSamples,
                 realTimeFactor = 1e9 / (nanoseconds * rate);
    const auto microseconds = [&times = blockSeconds](double fraction) { return 1e6 * quantile(times, fraction); };
    const double ownMicroseconds = 1e6 * quantile(leastBlockSeconds, 0.999);
    const auto instructionSet = choice.load.pulse.instructionSet.empty() ? kernels::instructionSets().front()
                                                                         : choice.load.pulse.instructionSet;
    if (options.json) {
        printJson({{"ns_per_sample", nanoseconds},
                   {"real_time_factor", realTimeFactor},
                   {"median_block_us", microseconds(0.5)},
                   {"p999_block_us", microseconds(0.999)},
                   {"own_p999_block_us", ownMicroseconds},
                   {"worst_block_us", microseconds(1)},
                   {"timed_blocks", blockSeconds.size()},
                   {"load_ms", 1e3 * loadSeconds},
                   {"multiply_adds_per_sample", facts.multiplyAddsPerSample},
                   {"instruction_set", instructionSet},
                   {"block_samples", options.blockSamples},
                   {"channels", channels},
                   {"host_rate", rate},
                   {"chain", options.chain},
                   {"signal", options.signal}});
        return 0;
    }
    printFact("Played", options.signal + ", " + std::to_string(channels) +
                            (channels == 1 ? " channel at " : " channels at ") + number(rate) + " Hz, in blocks of " +
                            std::to_string(options.blockSamples) +
                            (options.chain ? ", through the whole chain" : ", through the network alone"));
    printFact("Speed", fixed(nanoseconds, 1) + " ns per sample: " + fixed(realTimeFactor, 1) + " times real time, " +
                           fixed(100 / realTimeFactor, 2) + "% of a core");
    printFact("Block time", "median " + fixed(microseconds(0.5), 1) + " us, 99.9th percentile " +
                                fixed(microseconds(0.999), 1) + " us (" + fixed(ownMicroseconds, 1) +
                                " us without interrupts), worst " + fixed(microseconds(1), 1) + " us, of " +
                                fixed(1e6 * options.blockSamples / rate, 0) + " us available");
    printFact("Load time", fixed(1e3 * loadSeconds, 1) + " ms");
    printFact("Work", fixed(facts.multiplyAddsPerSample, 0) + " multiply-adds per sample");
    printFact("Instruction set", instructionSet);
    return 0;
}

} // namespace tactus::cli
