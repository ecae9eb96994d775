#include "stream/Rig.h"

#include <catch2/catch.hpp>

#include <numbers>

using namespace tactus;
using namespace tactus::rig;

namespace {

/// How far an impulse response's phase puts it from `expected`, in samples.
double timingError(const Signal& response, int expected, double frequency) {
    const double turn = 2 * std::numbers::pi * frequency;
    return std::arg(responseOf(response, frequency) * std::polar(1.0, turn * expected)) / turn;
}

} // namespace

TEST_CASE("The reported latency is the measured one") {
    static const auto lookingAhead = models::wire(37);
    const double rate = GENERATE(44'100, 48'000, 88'200, 96'000, 192'000), modelRate = GENERATE(16'000, 48'000);
    const int block = GENERATE(1, 31, 512, 8192);
    const WorkerMode worker = GENERATE(WorkerMode::Off, WorkerMode::On);
    CAPTURE(rate, modelRate, block, worker);
    Rig rig(models::atRate(lookingAhead, modelRate), {.rate = rate, .block = block, .worker = worker});
    const stream::Latency latency = rig.engine.latency();
    CHECK(latency.modelSamples == std::lround(37 * rate / modelRate));
    CHECK((latency.resamplerSamples > 0) == (rate != modelRate));
    CHECK((latency.workerSamples > 0) == (worker == WorkerMode::On));
    CHECK(latency == stream::latencyOf(models::atRate(lookingAhead, modelRate), rate, latency.workerSamples));

    // Each block waits for the worker thread, which a busy machine may be slow to run.
    rig.pace = block == 1 ? Pace::Offline : Pace::RealTime;
    const Signal response = rig.play(impulseAt(5, rig.latency() + 600));
    CHECK(peakPosition(response) == 5 + rig.latency());
    CHECK(std::abs(timingError(response, 5 + rig.latency(), 3000 / rate)) < 0.001);
    CHECK(rig.engine.takeMeters().missedDeadlines == 0);
}

TEST_CASE("A 48 kHz model costs a 44.1 kHz project at most 40 samples, and a 48 kHz one none") {
    const auto model = models::atRate(models::wire(), 48'000);
    CHECK(stream::latencyOf(model, 44'100).totalSamples() == 40);
    CHECK(stream::latencyOf(models::atRate(models::recurrentAmp(), 48'000), 44'100).totalSamples() == 26);
    CHECK(stream::latencyOf(model, 48'000).totalSamples() == 0);
    CHECK(stream::latencyOf(models::wire(9), 44'100) == stream::Latency{9, 0, 0});
}

TEST_CASE("There and back is flat and on time at any rate") {
    const double rate = GENERATE(8'000, 11'025, 44'100, 44'101, 176'400, 384'000);
    const double modelRate = GENERATE(16'000, 44'100, 48'000), edge = 0.41 * std::min(rate, modelRate) / rate;
    CAPTURE(rate, modelRate);
    Rig rig(models::atRate(models::spectralWire(32), modelRate), {.rate = rate, .block = 512});
    for (const double frequency : {edge / 100, edge / 2, edge}) {
        const Signal input = sine(frequency, 4 * rig.latency()), output = rig.play(input);
        const int settled = 2 * rig.latency();
        CHECK(decibels(distance(ending(output, settled), ending(delayed(input, rig.latency()), settled)) / 0.5) <
              (frequency < edge ? -65 : -42)); // -42 dB is a gain within 0.07 dB
    }
}

TEST_CASE("Mix at 0% and bypass are the delayed input, bit for bit") {
    const auto [parameter, value] = GENERATE(std::pair(Parameter::Mix, 0.0f), std::pair(Parameter::Bypass, 1.0f));
    const int block = GENERATE(1, 61, 3000, randomBlocks);
    const WorkerMode worker = GENERATE(WorkerMode::Off, WorkerMode::On);
    Rig rig(models::atRate(models::wire(100, 3), 48'000),
            {.rate = 44'100, .inputs = 2, .outputs = 2, .worker = worker});
    rig.engine.set(parameter, value);
    rig.engine.set(Parameter::InputGain, 6);
    rig.engine.set(Parameter::Bass, 9);
    rig.engine.setImpulseResponse(cabinet(48'000));
    rig.block = block;
    rig.pace = Pace::Hurried;
    const Channels input{noise(5000, 1), noise(5000, 2)}, output = rig.play(input);
    for (const int channel : {0, 1})
        CHECK(distance(output[channel], delayed(input[channel], rig.latency())) == 0);
}

TEST_CASE("A model that looks ahead makes no comb at 50% mix") {
    Rig rig(models::wire(50));
    rig.engine.set(Parameter::Mix, 50);
    const Signal input = noise(2000);
    CHECK(rig.latency() == 50);
    CHECK(distance(rig.play(input), delayed(input, 50)) < 1e-6);
}

TEST_CASE("A delay baked into a model nulls once the user states it") {
    auto model = models::atRate(models::lagging(11), 48'000);
    const double rate = GENERATE(44'100, 48'000);
    const Signal input = sine(2000 / rate, 2000);
    const auto residue = [&] {
        Rig rig(model, {.rate = rate});
        return distance(ending(rig.play(input), 1000), ending(delayed(input, rig.latency()), 1000));
    };
    CHECK(stream::latencyOf(model, rate).modelSamples == 0);
    CHECK(residue() > 0.5);
    model.extraDelaySamples = 11;
    CHECK(residue() < 2e-4);
}

TEST_CASE("The tail covers the model, the filters and the impulse response") {
    Rig rig(models::atRate(models::lagging(300), 48'000), {.rate = 96'000});
    CHECK(rig.engine.tailSamples() == 600 + 52);
    rig.engine.setImpulseResponse(cabinet(48'000, 1, 4800));
    CHECK(rig.engine.tailSamples() == Approx(652 + 9600).margin(1));
    rig.engine.set(Parameter::DcFilter, 1);
    rig.engine.set(Parameter::Bass, 10);
    const int end = 1000 + rig.latency() + static_cast<int>(rig.engine.tailSamples());
    const Signal output = rig.play(Signal(1000, 0.1f) + Signal(end, 0));
    CHECK(decibels(peakOf(View(output).subspan(end)) / peakOf(output)) < -60);
}

TEST_CASE("What cannot be played is refused, and the old model plays on") {
    Rig rig(models::wire(7, 0.5));
    auto late = models::wire();
    late.extraDelaySamples = -1;
    CHECK_THROWS_WITH(rig.engine.setModel(late), Catch::Contains("delay"));
    for (const double rate : {0.0, -48'000.0, 1e12, std::nan("")}) {
        CHECK_THROWS_WITH(rig.engine.setModel(models::atRate(models::wire(), rate)), Catch::Contains("model's sample"));
        CHECK_THROWS_WITH(rig.prepare({.rate = rate}), Catch::Contains("audio's sample rate"));
    }
    CHECK_THROWS_WITH(rig.prepare({.inputs = 2, .outputs = 1}), Catch::Contains("channels"));
    CHECK_THROWS_WITH(rig.engine.setImpulseResponse({{{0, 0}}, 48'000}), Catch::Contains("silent"));
    CHECK_THROWS_WITH(rig.engine.setImpulseResponse({{{1, std::nanf("")}}, 48'000}), Catch::Contains("NaN"));
    CHECK_THROWS_WITH(rig.engine.setImpulseResponse({{{1}}, 0}), Catch::Contains("sample rate"));
    CHECK_THROWS_WITH(rig.engine.setImpulseResponse({{Signal(90'000, 1)}, 8000}), Catch::Contains("10 seconds"));
    const Signal input = noise(500);
    CHECK(rig.latency() == 7);
    CHECK(distance(rig.play(input), delayed(scaled(input, 0.5), 7)) == 0);
}
