#include "Shared/AudioDecoding.h"

#include <juce_audio_formats/juce_audio_formats.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace tactus {

DecodedAudio decodeAudio(std::string_view fileBytes) {
    constexpr juce::int64 maxSamples = 1 << 24;

    juce::AudioFormatManager formats;
    formats.registerBasicFormats();
    const std::unique_ptr<juce::AudioFormatReader> reader(
        formats.createReaderFor(std::make_unique<juce::MemoryInputStream>(fileBytes.data(), fileBytes.size(), false)));
    if (!reader || reader->numChannels == 0 || !(reader->sampleRate > 0))
        throw std::runtime_error("it is not a WAV, AIFF, FLAC, Ogg or MP3 file");
    if (reader->lengthInSamples <= 0)
        throw std::runtime_error("it holds no audio");
    if (reader->lengthInSamples > maxSamples / reader->numChannels)
        throw std::runtime_error("it is too long: the limit is " + std::to_string(maxSamples) +
                                 " samples over all channels");

    const int length = static_cast<int>(reader->lengthInSamples);
    DecodedAudio audio{reader->sampleRate, {reader->numChannels, std::vector<float>(length)}};
    std::vector<float*> channels(reader->numChannels);
    std::ranges::transform(audio.channels, channels.begin(), [](auto& channel) { return channel.data(); });
    if (!reader->read(channels.data(), static_cast<int>(channels.size()), 0, length))
        throw std::runtime_error("its audio is damaged");
    for (const auto& channel : audio.channels)
        if (!std::ranges::all_of(channel, [](float sample) { return std::isfinite(sample); }))
            throw std::runtime_error("it holds samples that are not numbers");
    return audio;
}

} // namespace tactus
