#include "dsp/Resampler.h"
#include "dsp/Signals.h"

#include <catch2/catch.hpp>

#include <numbers>

using namespace tactus::signals;
using tactus::dsp::Resampler;

namespace {

Signal convert(Resampler resampler, const Signal& input, int block) {
    Signal output;
    for (int done = 0; done < std::ssize(input); done += block) {
        resampler.write(&input[done], std::min(block, static_cast<int>(input.size()) - done));
        std::array<float, 256> piece{};
        while (const int count = resampler.read(piece.data(), piece.size()))
            output.insert(output.end(), piece.begin(), piece.begin() + count);
    }
    return output;
}

} // namespace

TEST_CASE("The resampler is flat, on time, and keeps aliases out of its band") {
    const int host = GENERATE(8'000, 22'050, 44'100, 47'999, 88'200, 96'000, 192'000, 384'000);
    const int model = GENERATE(16'000, 48'000);
    const auto [from, to] = GENERATE_COPY(std::pair(host, model), std::pair(model, host));
    CAPTURE(from, to);
    const double lower = std::min(from, to), edge = Resampler::flatFraction * lower;
    const double delay = Resampler::leastDelay(from, to) + 0.37;
    const Resampler resampler(from, to, delay, 512);
    const int samples = static_cast<int>(500 * from / lower), settled = static_cast<int>(40 * to / lower);
    const auto play = [&, rate = from](double hertz) {
        return convert(resampler, sine(hertz / rate, samples, 1), 512);
    };

    double ripple = 0, lateness = 0, alias = 0;
    const auto noteAlias = [&, rate = to](const Signal& output, double hertz, double wanted) {
        const double folded = std::abs(std::remainder(hertz, rate));
        if (folded <= edge && folded > 0.02 * lower && std::abs(folded - wanted) > 0.02 * lower)
            alias = std::max(alias, std::abs(toneIn(output, folded / rate, settled)));
    };
    for (int step = 1; step <= 20; ++step) {
        const double hertz = edge * step / 20, turnsLate = hertz * delay / from + 0.25;
        const Signal output = play(hertz);
        const auto gain = toneIn(output, hertz / to, settled) * std::polar(1.0, 2 * std::numbers::pi * turnsLate);
        ripple = std::max(ripple, std::abs(decibels(std::abs(gain))));
        lateness = std::max(lateness, std::abs(std::arg(gain)));
        for (int image = 1; image <= 4; ++image)
            for (const double sign : {-1, 1})
                noteAlias(output, image * from + sign * hertz, hertz);
    }
    // The stop band is worst at its start.
    for (int step = 0; step < 30; ++step)
        if (const double hertz = lower - edge + 0.0011 * lower * step * step; hertz < from / 2.0)
            noteAlias(play(hertz), hertz, -lower);

    CAPTURE(ripple, decibels(alias));
    CHECK(ripple < 0.035);
    CHECK(lateness < 1e-4);
    CHECK(decibels(alias) < -94);
}

TEST_CASE("The resampler's output does not depend on the block size") {
    const auto [from, to] = GENERATE(std::pair(44'100, 48'000), std::pair(192'000, 16'000), std::pair(8'000, 44'101));
    const Resampler resampler(from, to, Resampler::leastDelay(from, to), 1000);
    const Signal input = noise(3000), whole = convert(resampler, input, 1000);
    CHECK(std::ssize(whole) == (int64_t{3000} * to + from - 1) / from);
    for (const int block : {1, 7, 997})
        CHECK(distance(convert(resampler, input, block), whole) == 0);
}

TEST_CASE("A resampler that starts at a level holds it from the first sample") {
    Resampler resampler(48'000, 44'100, 20, 100);
    resampler.reset(0.25f);
    const Signal output = convert(resampler, Signal(1000, 0.25f), 100);
    CHECK(distance(output, Signal(output.size(), 0.25f)) < 2e-7);
}

TEST_CASE("The resampler is the same on every instruction set") {
    const auto [from, to] = GENERATE(std::pair(48'000, 44'100), std::pair(96'000, 44'101));
    const auto convertOn = [&, from = from, to = to](const std::string& name) {
        const auto set = tactus::kernels::findInstructionSet(name);
        return convert({from, to, Resampler::leastDelay(from, to), 100, set}, noise(1000), 100);
    };
    for (const std::string& name : tactus::kernels::instructionSets())
        CHECK(distance(convertOn(name), convertOn({})) < 3e-7);
}
