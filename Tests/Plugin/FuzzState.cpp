#include "Plugin/SavedState.h"

#include <cstdlib>

using namespace tactus::plugin;

/// Tries the bytes as a state and, to get past the checksum, as a state's contents.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    const std::string bytes(reinterpret_cast<const char*>(data), size);
    for (const std::string& candidate : {bytes, sealState(bytes)}) {
        SavedState state;
        try {
            state = decodeState(candidate);
        } catch (const std::runtime_error&) {
            continue;
        }
        const std::string saved = encodeState(state);
        if (encodeState(decodeState(saved)) != saved)
            std::abort();
    }
    return 0;
}
