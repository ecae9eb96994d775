#pragma once

#include <string_view>
#include <vector>

namespace tactus {

struct DecodedAudio {
    double sampleRate = 0;
    std::vector<std::vector<float>> channels; ///< at least one, of equal length, not empty, all finite
};

/// Decodes a whole WAV, AIFF, FLAC, Ogg or MP3 file, for impulse responses and other short audio. Throws
/// std::runtime_error, naming the cause, for anything else and for more than 2^24 samples over all channels.
DecodedAudio decodeAudio(std::string_view fileBytes);

} // namespace tactus
