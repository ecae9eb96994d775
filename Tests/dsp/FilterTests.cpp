#include "dsp/DcFilter.h"
#include "dsp/Gate.h"
#include "dsp/Signals.h"
#include "dsp/Tone.h"

#include <catch2/catch.hpp>

using namespace tactus;
using namespace tactus::signals;

namespace {

Signal through(dsp::Tone& tone, const Signal& input) {
    const int samples = static_cast<int>(input.size());
    const dsp::Block block(1, samples);
    std::ranges::copy(input, block[0]);
    tone.process(block, samples);
    return {block[0], block[0] + samples};
}

double gainDb(const Signal& taps, double frequency) {
    return decibels(std::abs(responseOf(taps, frequency)));
}

} // namespace

TEST_CASE("A ramp waits, moves in even steps, and ends exactly on its target") {
    dsp::Ramp ramp(1);
    ramp.moveTo(0.2f, 4, 1);
    for (int i = 0; const float expected : {1.0f, 0.8f, 0.6f, 0.4f})
        CHECK(ramp.at(i++) == Approx(expected));
    CHECK(ramp.at(4) == 0.2f);
    ramp.advance(3);
    ramp.moveTo(0.2f, 100);
    CHECK(ramp.at(1) == 0.2f);
    ramp.moveTo(1, 2);
    CHECK(ramp.at(0) == Approx(0.8));
}

TEST_CASE("Wild samples are replaced, and the others kept") {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    Signal samples{0.5f, std::nanf(""), -infinity, -2, 11, -std::nanf("")};
    CHECK(std::isnan(dsp::peakOf(samples.data(), 6)));
    CHECK(dsp::replaceWild(samples.data(), 6, 10) == 2);
    CHECK(samples == Signal{0.5f, 0, 0, -2, 0, 0});
}

TEST_CASE("The DC filter has the same corner at every rate") {
    const double rate = GENERATE(8'000, 44'100, 192'000, 384'000);
    dsp::DcFilter filter(rate, 0);
    filter.switchTo(true, 0);
    Signal taps = impulseAt(0, static_cast<int>(rate / 2));
    filter.process(taps.data(), static_cast<int>(taps.size()));
    CHECK(gainDb(taps, 0) < -100);
    CHECK(gainDb(taps, dsp::DcFilter::cornerHz / rate) == Approx(-3.01).margin(0.01));
    CHECK(gainDb(taps, 1000 / rate) == Approx(0).margin(0.001));
}

TEST_CASE("The tone controls have their stated gains at every rate") {
    const double rate = GENERATE(22'050, 48'000, 384'000), direction = GENERATE(-1, 1);
    const auto knob = static_cast<float>(5 + 5 * direction);
    const auto tapsOf = [&](dsp::Tone::Knobs knobs) {
        dsp::Tone tone(rate, 1);
        tone.moveTo(knobs, 0);
        return through(tone, impulseAt(0, static_cast<int>(rate / 8)));
    };
    const auto isDb = [&](double expected) { return Approx(direction * expected).margin(0.02); };
    const Signal bass = tapsOf({.bass = knob}), middle = tapsOf({.middle = knob}), treble = tapsOf({.treble = knob});
    CHECK(gainDb(bass, 0) == isDb(20));
    CHECK(gainDb(bass, 150 / rate) == isDb(10));
    CHECK(gainDb(bass, 0.5) == isDb(0));
    CHECK(gainDb(middle, 425 / rate) == isDb(15));
    CHECK(gainDb(middle, 0) == isDb(0));
    CHECK(gainDb(treble, 0) == isDb(0));
    CHECK(gainDb(treble, 1800 / rate) == isDb(5));
    CHECK(gainDb(treble, 0.5) == isDb(10));
}

TEST_CASE("The tone controls return to flat bit for bit") {
    dsp::Tone tone(48'000, 1);
    const Signal input = noise(1000);
    tone.moveTo({10, 0, 10}, 500);
    CHECK(distance(through(tone, input), input) > 0.1);
    tone.moveTo({}, 500);
    CHECK(distance(View(through(tone, input)).subspan(500), View(input).subspan(500)) == 0);
}

TEST_CASE("The gate follows its curve, opens quickly and holds before it closes") {
    const int rate = GENERATE(44'100, 192'000), millisecond = rate / 1000;
    dsp::Gate gate(rate);
    gate.setThreshold(-40);
    gate.reset();
    const auto gainsFor = [&](double keyDb) {
        const Signal key(rate / 2, dsp::gainOf(keyDb));
        Signal gains(key.size(), 1);
        gate.process(key.data(), gains.data(), rate / 2);
        return gains;
    };
    CHECK(decibels(peakOf(gainsFor(-70))) == Approx(-80).margin(0.01));
    CHECK(decibels(gainsFor(-50).back()) == Approx(-20).margin(0.05));
    CHECK(decibels(gainsFor(-90).back()) == Approx(-80).margin(0.01));
    CHECK(gainsFor(-20)[7 * millisecond] == 1);
    const Signal closing = gainsFor(-200);
    CHECK(closing[74 * millisecond] == 1); // 66 ms for the level to fall by 20 dB, then the hold
    CHECK(closing[140 * millisecond] < 0.01);
    gate.setThreshold(std::nullopt);
    CHECK(gainsFor(-200)[7 * millisecond] == 1);
}
