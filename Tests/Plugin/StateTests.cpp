#include "Plugin/Fixtures.h"

#include <catch2/catch.hpp>

#include <algorithm>
#include <cmath>

namespace tactus::plugin::test {
namespace {

using Catch::Contains;
using stream::Parameter;

/// A project with everything in it, whose files have gone. Data/state-1.bin is one of these.
std::string fullProject() {
    const TemporaryFolder folder;
    folder.copyData("external.onnx.data");
    folder.write("external.tactus.json", R"({"sample_rate": 48000, "delay": 2})");
    Rig rig([] {});
    loadPlain(rig, folder.copyData("external.onnx"));
    rig.requestSettings({.delaySamples = 3});
    rig.requestCabinet(folder.write("cab.wav", wavFile({0, 0, 0, 0, 0.5f})));
    rig.set(Parameter::OutputGain, 20);
    rig.editorWidth = 1100;
    return rig.save();
}

void checkIsFullProject(Rig& rig) {
    const Signal input = noise(1000);
    CHECK(largestDifference(bounce(rig, input), scaled(input, 0.25f * 0.5f * 10, 4)) < 1e-5f);
    const Status status = rig.status();
    CHECK(status.error.empty());
    CHECK(status.latency.totalSamples() == 5);
    CHECK(status.workerMode == stream::WorkerMode::Off);
    CHECK(rig.editorWidth == 1100);
    CHECK_THAT(status.model->source->path, Contains("Straße 音箱 🎸"));
    CHECK(status.modelFileGone);
    CHECK(status.cabinetFileGone);
}

} // namespace

TEST_CASE("A project sounds the same when its model, weights, sidecar and impulse response have gone") {
    const std::string saved = fullProject();
    Rig rig([] {});
    rig.restore(saved);
    checkIsFullProject(rig);
    CHECK(rig.save() == saved);
}

TEST_CASE("A project that was saved in version 1 of the format opens") {
    Rig rig([] {});
    rig.restore(readData("state-1.bin"));
    checkIsFullProject(rig);
}

TEST_CASE("A bounce right after restoring has the model from its first sample") {
    const TemporaryFolder folder;
    Rig original([] {});
    loadPlain(original, folder.write("amp.nam", linearCapture(0.5)));
    original.set(Parameter::InputGain, -20);

    Rig rig([] {});
    rig.prepare({});
    const Signal input = noise(1000);
    Signal audio = input;
    float* channel = audio.data();
    if (GENERATE(false, true)) { // the transport was running
        rig.process(&channel, 1, 1000);
        rig.reset();
    }
    rig.restore(original.save());
    std::ranges::copy(input, audio.begin());
    rig.processOffline(&channel, 1, 1000);
    CHECK(largestDifference(audio, scaled(input, 0.05f)) < 1e-6f);
    rig.finishLoading();
    CHECK_FALSE(rig.status().modelFileGone);
}

TEST_CASE("Restoring the model that plays does not interrupt it") {
    Rig rig([] {});
    const auto plan = rig.status().model->playable.plan;
    const std::string saved = rig.save();
    rig.set(Parameter::Bass, 9);
    rig.restore(saved);
    CHECK(rig.status().model->playable.plan == plan);
    CHECK(rig.get(Parameter::Bass) == 5);
}

TEST_CASE("Every cut and every changed byte of a state is noticed") {
    const std::string saved = fullProject();
    for (size_t index = 0; index < saved.size(); ++index) {
        std::string changed = saved;
        changed[index] = static_cast<char>(changed[index] ^ (1 << (index % 8)));
        REQUIRE_THROWS_AS(decodeState(changed), std::runtime_error);
        REQUIRE_THROWS_AS(decodeState(saved.substr(0, index)), std::runtime_error);
    }
}

TEST_CASE("A state that cannot be used changes nothing, and is reported") {
    const std::string good = fullProject();
    SavedState state = decodeState(good);
    std::string bytes, cause;
    SECTION("another plugin's") {
        bytes = "<?xml version=\"1.0\"?><state/>";
        cause = "not written by Tactus";
    }
    SECTION("cut short") {
        bytes = good.substr(0, good.size() / 2);
        cause = "damaged";
    }
    SECTION("newer") {
        bytes = good;
        ++bytes[bytes.find('\n') + 2];
        cause = "newer version";
    }
    SECTION("with a parameter that is not a number") {
        state.parameters["mix"] = NAN;
        bytes = encodeState(state);
        cause = "damaged";
    }
    SECTION("with no model") {
        state.model.reset();
        bytes = encodeState(state);
        cause = "no model";
    }
    SECTION("with an impulse response that is no audio") {
        state.cabinet = std::make_shared<CabinetSource>(CabinetSource{"cab.wav", "RIFF"});
        bytes = encodeState(state);
    }
    SECTION("with a model that opens but cannot play") {
        state.settings.delaySamples = int64_t{1} << 40;
        bytes = encodeState(state);
    }

    Rig rig([] {});
    rig.set(Parameter::Treble, 7);
    const Signal input = noise(1000), sound = bounce(rig, input);
    const std::string before = rig.save();
    rig.restore(bytes);
    CHECK_THAT(rig.status().error, Contains("Nothing was restored") && Contains(cause));
    CHECK(rig.save() == before);
    CHECK(bounce(rig, input) == sound);
}

TEST_CASE("A project from a newer version is saved as it came, until something else is loaded") {
    std::string newer = Rig([] {}).save();
    ++newer[newer.find('\n') + 2];
    Rig rig([] {});
    rig.restore(newer);
    CHECK_THAT(rig.status().error, Contains("newer version") && Contains("keeps it"));
    rig.set(Parameter::Treble, 7);
    CHECK(rig.save() == newer);
    CHECK(rig.save() == newer);

    rig.requestProgram(1);
    CHECK(decodeState(rig.save()).model->factoryId == "declipper");
}

TEST_CASE("Parameters that a state lacks take their defaults, and unknown ones are ignored") {
    Rig rig([] {});
    SavedState state = decodeState(rig.save());
    state.parameters = {{"bass", 99}, {"reverb", 1}};
    rig.set(Parameter::Mix, 10);
    rig.restore(encodeState(state));
    CHECK(rig.get(Parameter::Mix) == 100);
    CHECK(rig.get(Parameter::Bass) == 10);
}

} // namespace tactus::plugin::test
