#include "stream/Rig.h"
#include "stream/WorkerChoice.h"

#include <catch2/catch.hpp>

#include <atomic>
#include <numeric>
#include <thread>

using namespace tactus;
using namespace tactus::rig;

namespace {

/// Holds the worker thread in the middle of its work.
class Brake {
public:
    std::function<void()> hook() {
        return [this] {
            holding = applied.load();
            while (applied)
                std::this_thread::sleep_for(std::chrono::microseconds(100));
        };
    }

    /// Returns what `rig` played meanwhile.
    Signal stall(Rig& rig, double seconds) {
        applied = true;
        rig.pace = Pace::Hurried;
        const Signal first = rig.playSine(100, 0.001);
        while (!holding)
            std::this_thread::yield();
        return first + rig.playSine(100, seconds);
    }

    void release() { applied = false; }

private:
    std::atomic<bool> applied{false}, holding{false};
};

} // namespace

TEST_CASE("The worker is chosen only for a burst that would not fit the block") {
    const stream::Setup setup{.blockSamples = 48};
    CHECK(stream::workerSamplesFor(WorkerMode::Auto, 0.0004, setup) == 0);
    CHECK(stream::workerSamplesFor(WorkerMode::Auto, 0.0006, setup) == 48 + 256);
    CHECK(stream::workerSamplesFor(WorkerMode::Auto, 0.01, setup) == 48 + 1024);
    CHECK(stream::workerSamplesFor(WorkerMode::Off, 0.01, setup) == 0);
    CHECK(stream::workerSamplesFor(WorkerMode::On, 0, setup) == 48 + 256);

    // Both margins are so wide that no machine's speed or load decides them.
    Rig rig(models::bursty(), {.block = 1, .worker = WorkerMode::Auto});
    const stream::Latency latency = rig.engine.latency();
    CHECK(latency.workerSamples > 0);
    rig.prepare({.block = 1});
    CHECK(rig.engine.latency() == latency);
    rig.engine.setModel(models::wire());
    rig.prepare({.block = 8192});
    CHECK(rig.latency() == 0);
}

TEST_CASE("The worker changes nothing but the latency, paced or bounced") {
    const auto model = GENERATE(models::recurrentAmp(), models::fader(), models::counter(), models::spectralWire(16));
    const auto render = [&](WorkerMode worker, Pace pace, int block) {
        const auto dawdle = [] { std::this_thread::sleep_for(std::chrono::microseconds(200)); };
        Rig rig(models::atRate(model, 48'000),
                {.rate = 44'100, .inputs = 2, .outputs = 2, .worker = worker, .beforeWork = dawdle});
        rig.pace = pace;
        rig.block = block;
        Signal output = rig.play(noise(1001));
        for (const float knob : {0.1f, 0.9f}) {
            rig.engine.set(Parameter::Knob1, knob);
            output = output + rig.play(noise(777));
        }
        output = delayed(output + rig.play(Signal(rig.latency() + 500)), -rig.latency());
        CHECK(rig.engine.takeMeters().missedDeadlines == 0);
        return Signal(output.begin(), output.begin() + 3000);
    };
    const Signal expected = render(WorkerMode::Off, Pace::RealTime, 64);
    const auto [pace, block] = GENERATE(std::pair(Pace::RealTime, randomBlocks), std::pair(Pace::RealTime, 3000),
                                        std::pair(Pace::Offline, 1), std::pair(Pace::Offline, 3000));
    CHECK(distance(render(WorkerMode::On, pace, block), expected) <= 1e-6 * peakOf(expected));
}

TEST_CASE("Many instances each keep their order") {
    std::vector<std::unique_ptr<Rig>> rigs(12);
    std::vector<Signal> outputs(rigs.size());
    for (auto& rig : rigs)
        rig = std::make_unique<Rig>(models::counter(), Options{.block = 600, .worker = WorkerMode::On});
    for (int round = 0; round < 8; ++round) {
        for (size_t i = 0; i < rigs.size(); ++i) {
            rigs[i]->pace = Pace::Hurried;
            outputs[i] = outputs[i] + rigs[i]->play(Signal(600));
        }
        for (const auto& rig : rigs)
            rig->engine.waitForWorker();
    }
    Signal counts(4800);
    std::iota(counts.begin(), counts.end(), 1.0f);
    for (size_t i = 0; i < rigs.size(); ++i)
        CHECK(distance(outputs[i], delayed(counts, rigs[i]->latency())) == 0);
}

TEST_CASE("A stalled worker fades to the dry path, is counted, and comes back in line") {
    const double stallSeconds = GENERATE(0.001, 0.05, 2.0); // the longest overflows the input ring
    Brake brake;
    Rig rig(models::atRate(models::wire(300, -1), 44'100), {.worker = WorkerMode::On, .beforeWork = brake.hook()});
    const int latency = rig.latency();
    Signal output = rig.playSine(100, 0.0525);
    const auto distanceFromInput = [&](double gain) {
        const Signal input = sine(100.0 / 48'000, static_cast<int>(output.size()), 0.5 * gain);
        return distance(ending(output, 500), ending(delayed(input, latency), 500));
    };

    output = output + brake.stall(rig, rig.engine.latency().workerSamples / 48'000.0 + stallSeconds);
    if (stallSeconds > 0.02)
        CHECK(distanceFromInput(1) < 1e-6);
    brake.release();
    rig.engine.waitForWorker();
    rig.pace = Pace::RealTime;
    output = output + rig.playSine(100, latency / 48'000.0 + 0.03);
    CHECK(rig.latency() == latency);
    CHECK(distanceFromInput(-1) < 2e-4);
    CHECK(steepestStep(output) < 0.012);

    const uint64_t missed = rig.engine.takeMeters().missedDeadlines;
    CHECK(static_cast<double>(missed) == Approx(stallSeconds * 48'000 / 64).margin(4));
    CHECK(missed > 0);
    rig.playSine(100, 0.01);
    CHECK(rig.engine.takeMeters().missedDeadlines == missed);
}

TEST_CASE("A reset does not wait for a stalled worker, and a bounce does") {
    Brake brake;
    Rig rig(models::counter(), {.worker = WorkerMode::On, .beforeWork = brake.hook()});
    brake.stall(rig, 0.05);
    rig.engine.reset();
    std::thread releaser([&] { brake.release(); });
    rig.pace = Pace::Offline;
    const Signal output = rig.play(Signal(rig.latency() + 100));
    releaser.join();
    CHECK(output[rig.latency()] == 1);
    CHECK(output.back() == 100);
}
