#include "Plugin/Rig.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace tactus::plugin {
namespace {

bool decodes(const std::string& bytes) {
    SavedState state;
    try {
        state = decodeState(bytes);
    } catch (const std::runtime_error&) {
        return false;
    }
    const std::string saved = encodeState(state);
    if (encodeState(decodeState(saved)) != saved)
        std::abort();
    return state.model != nullptr;
}

void play(const std::string& bytes) {
    static Rig rig([] {});
    if (rig.status().hostRate == 0)
        rig.prepare({.format = {44'100, 1, 1}, .blockSamples = 64});
    rig.restore(bytes);
    rig.reset();
    std::array<float, 200> audio{0.5f, -1};
    float* channel = audio.data();
    rig.processOffline(&channel, 1, static_cast<int>(audio.size()));
    if (!std::ranges::all_of(audio, [](float sample) { return std::isfinite(sample); }))
        std::abort();
}

} // namespace
} // namespace tactus::plugin

/// Tries the bytes as a state and, to get past the checksum, as a state's contents.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    const std::string bytes(reinterpret_cast<const char*>(data), size);
    for (const std::string& candidate : {bytes, tactus::plugin::sealState(bytes)})
        if (tactus::plugin::decodes(candidate))
            tactus::plugin::play(candidate);
    return 0;
}
