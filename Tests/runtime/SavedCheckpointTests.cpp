#include "formats/Model.h"
#include "kernels/InstructionSet.h"
#include "pulse/Pulse.h"
#include "runtime/Player.h"

#include <catch2/catch.hpp>

#include <cmath>
#include <fstream>
#include <sstream>

using namespace tactus;

namespace {

constexpr int samplesBeforeSaving = 777;

std::vector<float> play(runtime::Player& player, int first, int count) {
    std::vector<float> audio;
    for (int i = first; i < first + count; ++i)
        audio.push_back(0.3f * std::sin(1e-4f * static_cast<float>(i * i)));
    float* channel = audio.data();
    player.process(&channel, &channel, count);
    return audio;
}

std::shared_ptr<const runtime::Plan> planOf(const std::filesystem::path& model,
                                            const std::string& instructionSet = {}) {
    return pulse::pulse(formats::importModel(formats::readModelFiles(model)).network, {instructionSet}).plan;
}

std::string savedCheckpoint(const std::filesystem::path& model, int version) {
    const std::string name = model.stem().string() + ".version" + std::to_string(version) + ".checkpoint";
    std::stringstream saved;
    saved << std::ifstream("Tests/runtime/saved/" + name, std::ios::binary).rdbuf();
    return saved.str();
}

constexpr const char* unpadded = "Tests/onnx/exports/unpadded-wavenet-script.onnx";

} // namespace

// These files are never made again. If a change to the importers or the pulser moves a network's state, that change
// needs a new checkpoint version, and a way to go on from the old one.
TEST_CASE("Checkpoints of every version continue their streams, on every instruction set") {
    const auto [model, version] = GENERATE(table<const char*, int>({{"Tests/formats/Fixtures/classic.nam", 1},
                                                                    {"Tests/formats/Fixtures/lstm.nam", 1},
                                                                    {"Tests/formats/Fixtures/guitarml-gru.json", 1},
                                                                    {"Tests/onnx/exports/codec-opset9.onnx", 1},
                                                                    {"Tests/onnx/exports/spectral-gate-script.onnx", 1},
                                                                    {"Tests/onnx/exports/follower-script.onnx", 1},
                                                                    {unpadded, 1},
                                                                    {unpadded, 2}}));
    const std::string instructionSet = GENERATE(from_range(kernels::instructionSets()));
    CAPTURE(model, version, instructionSet);
    const auto plan = planOf(model, instructionSet);
    const std::vector<float> knobs(runtime::factsOf(*plan).knobCount, 0.5f);
    runtime::Player replayed(plan, 1, knobs), restored(plan, 1, knobs);
    play(replayed, 0, samplesBeforeSaving);

    restored.restore(savedCheckpoint(model, version));
    CHECK_THAT(play(restored, samplesBeforeSaving, 300),
               Catch::Approx(play(replayed, samplesBeforeSaving, 300)).margin(1e-5));
}

TEST_CASE("A stream in an earlier version's layout can be saved, reset, and given a present checkpoint") {
    const auto plan = planOf(unpadded);
    runtime::Player present(plan, 1, {}), earlier(plan, 1, {}), other(plan, 1, {});
    earlier.restore(savedCheckpoint(unpadded, 1));
    CHECK(earlier.checkpoint() == savedCheckpoint(unpadded, 1));
    play(earlier, 0, 50);
    other.restore(earlier.checkpoint());
    CHECK(play(other, 50, 100) == play(earlier, 50, 100));

    earlier.reset();
    CHECK_THAT(play(earlier, 0, 100), Catch::Approx(play(present, 0, 100)).margin(1e-5));
    earlier.restore(present.checkpoint());
    CHECK(earlier.checkpoint() == present.checkpoint());

    runtime::Player stereo(plan, 2, {});
    const std::string before = stereo.checkpoint();
    CHECK_THROWS_WITH(stereo.restore(savedCheckpoint(unpadded, 1)), Catch::Contains("number of channels"));
    CHECK(stereo.checkpoint() == before);
}
