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

} // namespace

// These files are never made again. If a change to the importers or the pulser moves a network's state, that change
// needs a new checkpoint version and a migration.
TEST_CASE("Checkpoints of version 1 continue their streams, on every instruction set") {
    const std::filesystem::path model =
        GENERATE("Tests/formats/Fixtures/classic.nam", "Tests/formats/Fixtures/lstm.nam",
                 "Tests/formats/Fixtures/guitarml-gru.json", "Tests/onnx/exports/codec-opset9.onnx",
                 "Tests/onnx/exports/spectral-gate-script.onnx", "Tests/onnx/exports/follower-script.onnx");
    const std::string instructionSet = GENERATE(from_range(kernels::instructionSets()));
    CAPTURE(model, instructionSet);
    const auto plan = pulse::pulse(formats::importModel(formats::readModelFiles(model)).network, {instructionSet}).plan;
    const std::vector<float> knobs(runtime::factsOf(*plan).knobCount, 0.5f);
    runtime::Player replayed(plan, 1, knobs), restored(plan, 1, knobs);
    play(replayed, 0, samplesBeforeSaving);

    const std::string path = "Tests/runtime/saved/" + model.stem().string() + ".version1.checkpoint";
    std::stringstream saved;
    saved << std::ifstream(path, std::ios::binary).rdbuf();
    restored.restore(saved.str());
    CHECK_THAT(play(restored, samplesBeforeSaving, 300),
               Catch::Approx(play(replayed, samplesBeforeSaving, 300)).margin(1e-5));
}
