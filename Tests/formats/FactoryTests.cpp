#include "formats/Captures.h"

#include <numbers>
#include <numeric>

using namespace tactus;
using namespace tactus::test;

namespace {

constexpr int samples = 4800; ///< a tenth of a second, which holds whole periods of the tones below

formats::Model factory(const std::string& name) {
    return formats::importModel(formats::readModelFiles("Resources/Models/" + name + ".onnx"));
}

Values tone(double hertz, double level) {
    Values wave(2 * samples);
    for (size_t i = 0; i < wave.size(); ++i)
        wave[i] = level * std::sin(2 * std::numbers::pi * hertz * static_cast<double>(i) / 48000);
    return wave;
}

/// The mean product, away from the ends.
double correlation(const Values& a, const Values& b) {
    return std::inner_product(a.begin() + samples / 2, a.end() - samples / 2, b.begin() + samples / 2, 0.0) / samples;
}

double errorDb(Values estimate, const Values& truth) {
    std::ranges::transform(estimate, truth, estimate.begin(), std::minus<>());
    return 10 * std::log10(correlation(estimate, estimate) / correlation(truth, truth));
}

} // namespace

TEST_CASE("The factory models give silence for silence, from the first sample") {
    const Values silence(300);
    CHECK(play(factory("declipper"), silence) == silence);
    for (const double drive : {0.0, 0.5, 1.0})
        CHECK(play(factory("overdrive"), silence, {drive}) == silence);
}

TEST_CASE("The overdrive distorts more with its Drive knob, with no DC and below full scale") {
    const formats::Model overdrive = factory("overdrive");
    REQUIRE(overdrive.network.knobs.size() == 1);
    CHECK(overdrive.network.knobs[0].name == "Drive");
    CHECK(overdrive.metadata.sampleRate == 48000);
    double lastHarmonic = 0;
    for (const double drive : {0.0, 0.5, 1.0}) {
        const Values output = play(overdrive, tone(220, 0.1), {drive});
        const double harmonic = std::abs(correlation(output, tone(660, 1)));
        CHECK(harmonic > 2 * lastHarmonic);
        lastHarmonic = harmonic;
        CHECK(std::abs(correlation(output, Values(output.size(), 1))) < 1e-5);
        CHECK(std::ranges::max(play(overdrive, tone(220, 1), {drive})) < 0.8);
    }
}

TEST_CASE("The declipper restores clipped peaks at any level, and leaves clean audio alone") {
    const formats::Model declipper = factory("declipper");
    const double level = GENERATE(1.0, 0.01);
    Values clean = tone(220, 0.6 * level), clipped(clean.size());
    std::ranges::transform(clean, tone(550, 0.4 * level), clean.begin(), std::plus<>());
    std::ranges::transform(clean, clipped.begin(), [&](double x) { return std::clamp(x, -level / 2, level / 2); });
    CHECK(errorDb(play(declipper, clipped), clean) < errorDb(clipped, clean) - 6);
    CHECK(errorDb(play(declipper, clean), clean) < -50);
}
