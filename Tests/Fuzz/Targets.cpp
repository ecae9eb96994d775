// libFuzzer's entry points. TACTUS_FUZZ_TARGET names the target; see the script `run` beside this file.
#include "Fuzz/JsonMutator.h"
#include "formats/Model.h"
#include "kernels/InstructionSet.h"
#include "pulse/Pulse.h"
#include "pulse/RandomNetwork.h"
#include "runtime/Checkpoint.h"
#include "runtime/Player.h"

#include <algorithm>

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t maxSize);

namespace {

using namespace tactus;

const std::string target = std::getenv("TACTUS_FUZZ_TARGET") ? std::getenv("TACTUS_FUZZ_TARGET") : "";

void playBlocks(runtime::Player& player) {
    std::vector<std::vector<float>> buffers(std::max(player.facts().inputChannels, player.facts().outputChannels),
                                            std::vector(100, 0.25f));
    std::vector<float*> channels(buffers.size());
    std::ranges::transform(buffers, channels.begin(), [](std::vector<float>& buffer) { return buffer.data(); });
    for (const int samples : {1, 0, 100, 37})
        player.process(channels.data(), channels.data(), samples);
}

/// Any failure but a ModelError is a finding.
void loadAndPlay(const formats::ModelFiles& files, size_t variant) {
    static const std::vector<std::string> sets = kernels::instructionSets();
    std::shared_ptr<const runtime::Plan> plan;
    try {
        const formats::Model model = formats::importModel(files, {.size = variant % 2 == 0 ? 1 : 0.4});
        plan = pulse::pulse(model.network, {sets[variant % sets.size()]}).plan;
    } catch (const ModelError&) {
        return;
    }
    // A valid model can be too heavy to play many times a second under the sanitizers.
    const runtime::PlanFacts& facts = runtime::factsOf(*plan);
    const int64_t samples = 1000 + facts.receptiveFieldSamples + facts.latencySamples + facts.tailSamples;
    if ((facts.multiplyAddsPerSample + 100) * static_cast<double>(samples) > 1e8)
        return;
    runtime::Player player(plan, 1, std::vector(facts.knobCount, 0.5f));
    playBlocks(player);
    player.setKnobs(std::vector(facts.knobCount, 1.0f));
    player.restore(player.checkpoint());
    playBlocks(player);
    player.finish();
}

/// Tries the text on each seed model that has a sidecar.
void fuzzSidecar(const std::string& text) {
    static const std::vector<formats::ModelFiles> models = [] {
        std::vector<formats::ModelFiles> found;
        for (const auto& entry : std::filesystem::directory_iterator("Tests/Fuzz/Seeds"))
            if (entry.path().extension() == ".onnx")
                found.push_back(formats::readModelFiles(entry.path()));
        std::erase_if(found, [](const formats::ModelFiles& files) { return !files.sidecar; });
        return found;
    }();
    for (formats::ModelFiles files : models) {
        files.sidecar = text;
        loadAndPlay(files, text.size());
    }
}

/// The first byte picks a network, and the second how much to cut from the end of its checkpoint, whose bits the
/// rest flips. The checksum is then made right again, as someone who forges a checkpoint would.
void fuzzCheckpoint(const std::string& bytes) {
    static std::map<char, runtime::Player> players;
    if (bytes.size() < 2)
        return;
    if (!players.contains(bytes[0])) {
        const auto plan = pulse::pulse(test::randomNetwork(static_cast<uint8_t>(bytes[0])).network).plan;
        players.try_emplace(bytes[0], plan, 1, std::vector(runtime::factsOf(*plan).knobCount, 0.5f));
    }
    runtime::Player& player = players.at(bytes[0]);
    player.reset();
    playBlocks(player);

    std::string forged = player.checkpoint();
    const size_t cut = sizeof(uint64_t) + static_cast<uint8_t>(bytes[1]);
    forged.resize(std::max(forged.size() - std::min(cut, forged.size()), bytes.size() - 2));
    std::transform(bytes.begin() + 2, bytes.end(), forged.begin(), forged.begin(), std::bit_xor<char>());
    const uint64_t checksum = runtime::hashBytes(forged);
    forged.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
    for (const std::string& checkpoint : {bytes, forged}) {
        try {
            player.restore(checkpoint);
        } catch (const std::runtime_error&) {
            continue;
        }
        playBlocks(player);
        player.finish();
    }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    const std::string bytes(data, data + size);
    if (target == "sidecar")
        fuzzSidecar(bytes);
    else if (target == "checkpoint")
        fuzzCheckpoint(bytes);
    else
        loadAndPlay({.name = "model." + target, .bytes = bytes}, size);
    return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t maxSize, unsigned seed) {
    const auto json =
        seed % 4 == 0 ? std::nullopt : test::mutateJson({reinterpret_cast<const char*>(data), size}, seed);
    if (!json || json->size() > maxSize)
        return LLVMFuzzerMutate(data, size, maxSize);
    std::ranges::copy(*json, data);
    return json->size();
}
