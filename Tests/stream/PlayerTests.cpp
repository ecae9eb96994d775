#include "stream/Rig.h"

#include <catch2/catch.hpp>

#include <fstream>
#include <sstream>

using namespace tactus;
using namespace tactus::rig;
using stream::ResampledPlayer;

namespace {

Signal play(ResampledPlayer& player, Signal audio) {
    float* channel = audio.data();
    player.process(&channel, &channel, static_cast<int>(audio.size()));
    return audio;
}

} // namespace

TEST_CASE("A restored player continues bit for bit") {
    const auto model =
        models::atRate(GENERATE(models::recurrentAmp(), models::amp(), models::spectralWire(16)), 48'000);
    const stream::HostFormat format{GENERATE(8'000.0, 44'100.0, 48'000.0, 192'000.0)};
    ResampledPlayer original(model, format), restored(model, format);
    play(original, noise(GENERATE(0, 1, 1234)));
    restored.restore(original.checkpoint());
    CHECK(distance(play(restored, noise(3000, 2)), play(original, noise(3000, 2))) == 0);
}

TEST_CASE("A large model's checkpoint holds its long wait for a NaN to pass") {
    const auto model = models::fragileBursty();
    ResampledPlayer original(model, {}), restored(model, {});
    play(original, Signal(2000, -3));
    restored.restore(original.checkpoint());
    const Signal output = play(restored, noise(20'000));
    CHECK(distance(output, play(original, noise(20'000))) == 0);
    CHECK(peakOf(View(output).first(15'000)) == 0);
    CHECK(peakOf(ending(output, 1000)) > 0.01);
}

TEST_CASE("A checkpoint that does not belong is refused, and changes nothing") {
    const auto model = models::atRate(models::wire(3), 48'000);
    ResampledPlayer player(model, {44'100}), untouched(model, {44'100});
    play(player, noise(100));
    const std::string good = player.checkpoint();
    player.reset();

    const auto otherModel = models::atRate(models::wire(3, 0.5), 48'000);
    CHECK_THROWS_WITH(player.restore(ResampledPlayer(otherModel, {44'100}).checkpoint()), Catch::Contains("another"));
    CHECK_THROWS_WITH(player.restore(ResampledPlayer(model, {96'000}).checkpoint()), Catch::Contains("another"));
    for (size_t at = 0; at < good.size(); ++at) {
        std::string damaged = good;
        damaged[at] ^= 0x44;
        REQUIRE_THROWS_AS(player.restore(damaged), std::runtime_error);
        REQUIRE_THROWS_AS(player.restore(good.substr(0, at)), std::runtime_error);
    }
    CHECK(distance(play(player, noise(200)), play(untouched, noise(200))) == 0);
}

TEST_CASE("A checkpoint of the first version still opens") {
    // A wire at 48 kHz in a 44.1 kHz host, after noise(100).
    std::stringstream saved;
    saved << std::ifstream("Tests/stream/version1.checkpoint", std::ios::binary).rdbuf();
    const auto model = models::atRate(models::wire(), 48'000);
    ResampledPlayer restored(model, {44'100}), replayed(model, {44'100});
    play(replayed, noise(100));
    restored.restore(saved.str());
    CHECK(distance(play(restored, Signal(100)), play(replayed, Signal(100))) < 1e-6);
}

TEST_CASE("Finishing gives the rest of the output, and starts again") {
    const double rate = GENERATE(16'000, 44'100, 48'000, 96'000);
    const auto model = models::atRate(GENERATE(models::wire(), models::wire(333), models::spectralWire(32)), 48'000);
    ResampledPlayer finished(model, {rate}), padded(model, {rate});
    const Signal input = noise(GENERATE(0, 1, 2000));
    const Signal expected = play(padded, input + Signal(padded.latency().totalSamples()));
    for (int round = 0; round < 2; ++round) {
        const Signal played = play(finished, input);
        CHECK(distance(played + finished.finish().at(0), expected) < 1e-5);
    }
}
