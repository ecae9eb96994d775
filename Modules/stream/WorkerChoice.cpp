#include "stream/WorkerChoice.h"

#include "stream/Rates.h"
#include "stream/Threads.h"

#include <bit>
#include <limits>
#include <random>

namespace tactus::stream {
namespace {

/// The rest of a block's time is the host's, and covers caches that are colder in a session than in a trial.
constexpr double callbackShare = 0.5;
constexpr double wakeSeconds = 0.003; // allowed for the system to wake the worker
constexpr int trials = 8, leastTrialSamples = 1024, longestTimedBlock = 2048;
constexpr double patienceSeconds = 0.1;

bool fitsCallback(double seconds, const Setup& setup) {
    return seconds <= callbackShare * setup.blockSamples / setup.format.sampleRate;
}

} // namespace

double timeWorstBlock(GlidingPlayer& player, const PlayableModel& model, const Setup& setup) {
    const Rates rates(model, setup.format.sampleRate);
    const int block = std::min(setup.blockSamples, longestTimedBlock);
    const dsp::Block noise(setup.format.inputChannels, block), output(setup.format.outputChannels, block);
    std::minstd_rand random;
    std::uniform_real_distribution<float> level(-0.25f, 0.25f);
    for (int channel = 0; channel < noise.channels(); ++channel)
        std::generate_n(noise[channel], block, [&] { return level(random); });

    const auto worstOver = [&](double samples) {
        double worst = 0;
        const Stopwatch whole;
        for (int done = 0; done < samples && whole.seconds() < patienceSeconds; done += block) {
            const Stopwatch stopwatch;
            player.process(noise.data(), output.data(), block);
            worst = std::max(worst, stopwatch.seconds());
        }
        return worst * setup.blockSamples / block;
    };

    // The later layers have no work until the look-ahead has filled. After that each trial sees a whole period,
    // and the quickest is the one that the system disturbed least.
    const runtime::PlanFacts& facts = factsOf(model);
    worstOver(rates.toHost(static_cast<double>(facts.latencySamples)));
    const double trialSamples =
        std::max<double>(rates.toHost(static_cast<double>(facts.periodSamples)), leastTrialSamples);
    double seconds = std::numeric_limits<double>::max();
    const Stopwatch allTrials;
    for (int trial = 0; trial < trials && !fitsCallback(seconds, setup); ++trial)
        if (trial < 3 || allTrials.seconds() < patienceSeconds)
            seconds = std::min(seconds, worstOver(trialSamples));
    player.reset();
    return seconds;
}

int workerSamplesFor(WorkerMode mode, double worstBlockSeconds, const Setup& setup) {
    if (mode == WorkerMode::Off || (mode == WorkerMode::Auto && fitsCallback(worstBlockSeconds, setup)))
        return 0;
    // One block, since its output is due before its input can be seen, and time to wake and work. That is
    // rounded up coarsely, so that the same model nearly always gets the same latency.
    const double workSeconds = std::min(wakeSeconds + 1.5 * worstBlockSeconds, 1.0);
    const auto workSamples = static_cast<unsigned>(dsp::samplesIn(workSeconds, setup.format.sampleRate));
    return setup.blockSamples + static_cast<int>(std::bit_ceil(workSamples));
}

} // namespace tactus::stream
