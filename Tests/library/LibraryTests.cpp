#include <tactus/Tactus.h>

#include <catch2/catch.hpp>

#include <cmath>

using namespace tactus;
using Catch::Contains;
using Samples = std::vector<float>;

namespace {

constexpr auto overdrive = "Resources/Models/overdrive.onnx", declipper = "Resources/Models/declipper.onnx";
constexpr auto echo = R"({"version": "0.5.4", "architecture": "Linear", "sample_rate": 48000,
                          "config": {"receptive_field": 3, "bias": false}, "weights": [1, 0, 0.5]})";

Samples tone(size_t length) {
    Samples samples(length);
    for (size_t index = 0; index < length; ++index)
        samples[index] = 0.4f * std::sin(0.05f * static_cast<float>(index));
    return samples;
}

Samples play(Stream& stream, Samples samples) {
    float* channels[] = {samples.data()};
    stream.process(channels, channels, static_cast<int>(samples.size()));
    return samples;
}

} // namespace

TEST_CASE("A stream plays a model from memory, and outlives it") {
    auto stream = Model::loadFromMemory("echo.nam", echo).prepare(48000, 1);
    CHECK(stream.latencySamples() == 0);
    CHECK(play(stream, {1, 0, 0, 1}) == Samples{1, 0, 0.5f, 1});
    stream.reset();
    CHECK(play(stream, {0, 0, 0}) == Samples{0, 0, 0});
}

TEST_CASE("A resampled stream is as late as it says") {
    const auto model = Model::loadFromMemory("echo.nam", echo, {.sampleRate = 96000});
    CHECK(model.sampleRate() == 96000);
    auto stream = model.prepare(44100, 1);
    Samples impulse(500);
    impulse[100] = 1;
    const auto response = play(stream, impulse);
    CHECK(stream.latencySamples() > 0);
    CHECK(std::ranges::max_element(response) - response.begin() == 100 + stream.latencySamples());
}

TEST_CASE("Knobs can be set at the start or later, and only all together") {
    const auto model = Model::load(overdrive);
    REQUIRE(model.knobs().size() == 1);
    const Samples full{model.knobs()[0].max}, two{0, 0};
    auto usual = model.prepare(48000, 1), driven = model.prepare(48000, 1, full);
    const auto usualSound = play(usual, tone(2000)), drivenSound = play(driven, tone(2000));
    CHECK(usualSound != drivenSound);

    CHECK_FALSE(usual.setKnobs(two));
    CHECK_THROWS_WITH(model.prepare(48000, 1, two), Contains("knobs"));
    CHECK(usual.setKnobs(full));
    CHECK(play(usual, tone(20000)).back() == Approx(play(driven, tone(20000)).back()).margin(1e-3));
}

TEST_CASE("A checkpoint continues bit for bit, in the same model only") {
    const auto model = Model::load(declipper);
    const double rate = GENERATE(48000, 44100);
    auto first = model.prepare(rate, 1), second = model.prepare(rate, 1);
    play(first, tone(777));
    second.restore(first.checkpoint());
    CHECK(play(first, tone(1000)) == play(second, tone(1000)));
    CHECK_THROWS_AS(Model::load(overdrive).prepare(rate, 1).restore(first.checkpoint()), std::runtime_error);
}

TEST_CASE("Finishing gives the samples that the latency held back") {
    const auto model = Model::load(declipper);
    auto stream = model.prepare(model.sampleRate().value_or(48000), 1);
    REQUIRE(stream.latencySamples() > 0);
    const auto start = play(stream, tone(3000));
    CHECK(std::ssize(stream.finish().at(0)) == stream.latencySamples());
    CHECK(play(stream, tone(3000)) == start);
}

TEST_CASE("What cannot be loaded or played is refused in words") {
    CHECK_THROWS_AS(Model::load("no such file.nam"), std::runtime_error);
    CHECK_THROWS_WITH(Model::loadFromMemory("echo.nam", echo, {.size = NAN}), Contains("size"));
    CHECK_THROWS_WITH(Model::loadFromMemory("echo.nam", echo, {.sampleRate = 0}), Contains("rate"));
    CHECK_THROWS_WITH(Model::loadFromMemory("echo.nam", echo, {.delaySamples = -1}), Contains("delay"));
    CHECK_THROWS_WITH(Model::loadFromMemory("echo.nam", echo).prepare(NAN, 1), Contains("rate"));
    CHECK_THROWS_WITH(Model::loadFromMemory("echo.nam", echo).prepare(48000, 0), Contains("channel"));
}
