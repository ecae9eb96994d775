#include "stream/Rig.h"
#include "stream/Trap.h"

#include <catch2/catch.hpp>

#include <atomic>
#include <mutex>
#include <thread>

#ifdef __GLIBC__
#include <malloc.h>
#endif

using namespace tactus;
using namespace tactus::rig;

namespace {

std::vector<stream::PlayableModel> everyKindOfModel() {
    return {models::atRate(models::amp(), 48'000),
            models::atRate(models::recurrentAmp(), 44'100),
            models::atRate(models::spectralWire(64), 16'000),
            models::wire(700),
            models::fader(),
            models::fragile(),
            models::looping(),
            models::matrix({{1, 0.5}, {0.5, 1}}),
            {}};
}

void automate(stream::Engine& engine, std::mt19937& random) {
    const stream::ParameterInfo& info = stream::parameters[random() % stream::parameters.size()];
    engine.set(info.parameter, std::uniform_real_distribution(info.min, info.max)(random));
}

/// Checks that a model which changes nothing comes out exactly as late as is reported.
void requireAlignment(Rig& rig, double rate) {
    const Signal input = sine(1000 / rate, 8192), output = rig.play(input);
    REQUIRE(distance(ending(output, 1000), ending(delayed(input, rig.latency()), 1000)) < 2e-4);
}

} // namespace

TEST_CASE("Processing never allocates, frees or locks") {
    if (!trap::available())
        return;
    const auto countIn = [](auto action) {
        trap::arm(true);
        action();
        trap::arm(false);
        return trap::takeCount();
    };
    // The trap itself works.
    std::unique_ptr<int> memory;
    std::mutex mutex;
    REQUIRE(countIn([&] { memory = std::make_unique<int>(); }) == 1);
    REQUIRE(countIn([&] { memory.reset(); }) == 1);
    REQUIRE(countIn([&] { const std::scoped_lock lock(mutex); }) == 1);

    Rig rig({}, {.rate = 44'100,
                 .inputs = 2,
                 .outputs = 2,
                 .block = 256,
                 .worker = GENERATE(WorkerMode::Off, WorkerMode::On),
                 .raw = GENERATE(false, true)});
    rig.aroundCallback = trap::arm;
    rig.engine.openTap(true);
    std::mt19937 random(1);
    Signal input = noise(3000, 1, 2);
    input[100] = std::nanf("");
    for (const auto& model : everyKindOfModel()) {
        rig.engine.setModel(model);
        rig.engine.setImpulseResponse(cabinet(48'000, random(), 5000));
        for (const int block : {randomBlocks, 3000, randomBlocks, 256}) {
            rig.block = block;
            rig.play(input);
            CHECK(trap::takeCount() == 0);
            const int calls = countIn([&] {
                for (int move = 0; move < 10; ++move)
                    automate(rig.engine, random);
                rig.engine.setKnobPosition(0, block / 3000.0);
                if (block == 256)
                    rig.engine.reset();
            });
            CHECK(calls == 0);
        }
        rig.play(input);
    }
    CHECK(trap::takeCount() == 0);
}

// ThreadSanitizer and RealtimeSanitizer have the most to say here.
TEST_CASE("A thousand swaps, with automation and rate changes, while playing") {
    const auto kinds = everyKindOfModel();
    Rig rig({}, {.inputs = 2, .outputs = 2});
    std::atomic<int> swaps{0}, rounds{0};
    constexpr int swapCount = 1000;

    std::thread loader([&] {
        std::mt19937 random(1);
        for (; swaps < swapCount; ++swaps) {
            const int round = rounds;
            rig.engine.setModel(kinds[random() % kinds.size()]);
            if (random() % 8 == 0)
                rig.engine.setImpulseResponse(random() % 3 == 0 ? stream::ImpulseResponse{}
                                                                : cabinet(44'100, random()));
            if (random() % 8 == 0)
                rig.engine.setWorkerMode(static_cast<WorkerMode>(random() % 3));
            while (rounds == round)
                std::this_thread::sleep_for(std::chrono::microseconds(50));
        }
    });
    std::thread editor([&] {
        std::mt19937 random(2);
        Signal input(256), output(256);
        while (swaps < swapCount) {
            automate(rig.engine, random);
            rig.engine.openTap(random() % 8 != 0);
            rig.engine.readTap(input, output);
            rig.engine.takeMeters();
            rig.engine.latency();
            rig.engine.tailSamples();
            rig.engine.collectGarbage();
            std::this_thread::sleep_for(std::chrono::microseconds(200));
        }
    });

    std::mt19937 random(3);
    const Signal input = noise(1500);
    bool finite = true;
    for (; swaps < swapCount; ++rounds) {
        if (random() % 60 == 0) {
            const double rate = std::array{8'000, 16'000, 44'100, 48'000, 96'000}[random() % 5];
            rig.prepare({.rate = rate, .inputs = 1 + static_cast<int>(random() % 2), .outputs = 2, .block = 256});
        }
        if (random() % 20 == 0)
            rig.engine.reset();
        rig.block = randomBlocks;
        rig.pace = random() % 20 == 0 ? static_cast<Pace>(random() % 3) : rig.pace;
        automate(rig.engine, random);
        finite = std::isfinite(peakOf(rig.play(input))) && finite;
    }
    loader.join();
    editor.join();
    CHECK(finite);

    for (const stream::ParameterInfo& info : stream::parameters)
        rig.engine.set(info.parameter, info.defaultValue);
    rig.engine.setModel(kinds[2]);
    rig.engine.setImpulseResponse({});
    rig.engine.setWorkerMode(WorkerMode::Off);
    rig.prepare({.rate = 44'100});
    requireAlignment(rig, 44'100);
}

#ifdef __GLIBC__
TEST_CASE("An hour of swaps and automation neither drifts nor grows", "[.soak]") {
    constexpr int rate = 44'100;
    const auto kinds = everyKindOfModel();
    const std::array wires{kinds[2], kinds[3], models::atRate(models::wire(37), 48'000)};
    Rig rig({}, {.rate = rate, .inputs = 2, .outputs = 2, .block = 1024});
    rig.block = randomBlocks;
    std::mt19937 random(1);
    const Signal second = noise(rate);
    std::vector<size_t> heapBytes(360);
    for (size_t scene = 0; scene < heapBytes.size(); ++scene) { // of ten seconds and a bit
        for (int seconds = 0; seconds < 9; ++seconds) {
            for (int move = 0; move < 5; ++move)
                automate(rig.engine, random);
            if (seconds < 3) {
                rig.engine.setModel(seconds < 2 ? kinds[random() % kinds.size()] : wires[scene % wires.size()]);
                rig.engine.setImpulseResponse(seconds < 2 ? cabinet(48'000, random()) : stream::ImpulseResponse{});
                rig.engine.setWorkerMode(scene % 2 == 0 ? WorkerMode::On : WorkerMode::Off);
            }
            REQUIRE(std::isfinite(peakOf(rig.play(second))));
        }
        for (const stream::ParameterInfo& info : stream::parameters)
            rig.engine.set(info.parameter, info.defaultValue);
        rig.play(second);
        requireAlignment(rig, rate);
        rig.engine.collectGarbage();
        const auto heap = mallinfo2();
        heapBytes[scene] = heap.uordblks + heap.hblkhd;
    }
    // Scenes repeat their model and worker after six.
    const size_t early = heapBytes[11], late = heapBytes.back();
    WARN("heap after two minutes: " << early << " bytes; after an hour: " << late);
    CHECK(late < early + 128 * 1024);
    CHECK(rig.engine.takeMeters().missedDeadlines == 0);
}
#endif

TEST_CASE("A stream stays aligned beyond 2^32 samples", "[.soak]") {
    constexpr int rate = 44'100, piece = 1 << 20;
    Rig rig(models::atRate(models::spectralWire(64), 48'000), {.rate = rate, .block = 999, .worker = WorkerMode::On});
    rig.pace = Pace::Offline;
    const Signal input = noise(piece);
    for (int64_t played = 0; played < (int64_t{1} << 32) + 8 * piece; played += piece) {
        rig.play(input);
        requireAlignment(rig, rate);
    }
}
