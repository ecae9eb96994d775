#pragma once

#include "audiofile/SoundFile.h"
#include "stream/PlayableModel.h"

#include <filesystem>
#include <span>
#include <string_view>

/// Decodes WAV in every flavour, AIFF, FLAC, Ogg, MP3 and all else that libsndfile knows.
/// Failures throw std::runtime_error, naming the cause.
namespace tactus::audiofile {

struct Layout {
    int sampleRate = 0;
    int channels = 1;
    std::optional<int64_t> frames; ///< as the header says
};

class Reader {
public:
    /// `fileName` is for messages. With `rawLayout`, the input is 32-bit little-endian float with no header.
    Reader(std::string fileName, const std::filesystem::path& path, const std::optional<Layout>& rawLayout);
    Reader(std::string fileName, int descriptor, const std::optional<Layout>& rawLayout);
    /// The bytes must outlive the reader.
    Reader(std::string fileName, std::string_view fileBytes);
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;

    const Layout& layout() const { return found; }
    /// True for a file whose end is missing. What it holds can be read.
    bool isCutShort() const { return cutShort; }

    /// Fills `samples` with interleaved frames and returns their number, which falls short only at the end.
    int64_t read(std::span<float> samples);

private:
    template <class Open>
    void open(const std::optional<Layout>& rawLayout, Open openWith);

    std::string name;
    std::string_view memory;
    int64_t memoryPosition = 0;
    SoundFile file;
    Layout found;
    bool exactLength = false, cutShort = false;
    int64_t framesRead = 0;
};

/// Refuses a response that is empty, is not finite, lasts over stream::Engine::maxImpulseSeconds or has more than
/// 2^24 samples in all, before it has taken more memory than that.
stream::ImpulseResponse readImpulseResponse(Reader& reader);
stream::ImpulseResponse decodeImpulseResponse(std::string_view fileBytes);

} // namespace tactus::audiofile
