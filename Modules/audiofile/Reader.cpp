#include "audiofile/Reader.h"

#include "stream/Engine.h"

#include <sndfile.h>

#include <algorithm>
#include <cmath>

namespace tactus::audiofile {
namespace {

/// True if a WAV or AIFF file's header gives its audio more room than the whole file has.
bool promisesMore(SNDFILE* file, uintmax_t fileBytes) {
    constexpr unsigned placeholderBytes = 0x7F00'0000; // programs that write to a pipe put this, or more
    for (SF_CHUNK_INFO chunk : {SF_CHUNK_INFO{.id = "data", .id_size = 4}, SF_CHUNK_INFO{.id = "SSND", .id_size = 4}})
        if (const auto* found = sf_get_chunk_iterator(file, &chunk); found && sf_get_chunk_size(found, &chunk) == 0)
            return chunk.datalen > fileBytes && chunk.datalen < placeholderBytes;
    return false;
}

} // namespace

template <class Open>
void Reader::open(const std::optional<Layout>& rawLayout, Open openWith) {
    SF_INFO info{};
    if (rawLayout)
        info = {.samplerate = rawLayout->sampleRate,
                .channels = rawLayout->channels,
                .format = SF_FORMAT_RAW | SF_FORMAT_FLOAT | SF_ENDIAN_LITTLE};
    file = openSoundFile([&] { return openWith(&info); }, "cannot read " + name + " as audio");
    found = {.sampleRate = info.samplerate, .channels = info.channels};
    if (info.seekable && info.frames != SF_COUNT_MAX) {
        found.frames = info.frames;
        exactLength = (info.format & SF_FORMAT_TYPEMASK) != SF_FORMAT_MPEG; // which may only have an estimate
    } else if (info.seekable) {
        cutShort = (info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_OGG; // whose length is on its last page
    }
}

Reader::Reader(std::string fileName, const std::filesystem::path& path, const std::optional<Layout>& rawLayout)
    : name(std::move(fileName)) {
    std::error_code error;
    if (std::filesystem::is_directory(path, error) || error)
        throw std::runtime_error("cannot read " + name + ": " + (error ? error.message() : "it is a folder"));
    const auto fileBytes = std::filesystem::file_size(path, error);
    if (fileBytes == 0 && !rawLayout)
        throw std::runtime_error("cannot read " + name + ": it is empty");
#ifdef _WIN32
    open(rawLayout, [&](SF_INFO* info) { return sf_wchar_open(path.c_str(), SFM_READ, info); });
#else
    open(rawLayout, [&](SF_INFO* info) { return sf_open(path.c_str(), SFM_READ, info); });
#endif
    cutShort |= promisesMore(file.get(), fileBytes);
}

Reader::Reader(std::string fileName, int descriptor, const std::optional<Layout>& rawLayout)
    : name(std::move(fileName)) {
    open(rawLayout, [&](SF_INFO* info) { return sf_open_fd(descriptor, SFM_READ, info, SF_FALSE); });
}

Reader::Reader(std::string fileName, std::string_view fileBytes) : name(std::move(fileName)), memory(fileBytes) {
    SF_VIRTUAL_IO io{};
    io.get_filelen = [](void* self) -> sf_count_t { return std::ssize(static_cast<Reader*>(self)->memory); };
    io.tell = [](void* self) -> sf_count_t { return static_cast<Reader*>(self)->memoryPosition; };
    io.seek = [](sf_count_t offset, int from, void* self) -> sf_count_t {
        auto& reader = *static_cast<Reader*>(self);
        const int64_t size = std::ssize(reader.memory);
        const int64_t origin = from == SEEK_CUR ? reader.memoryPosition : from == SEEK_END ? size : 0;
        return reader.memoryPosition = origin + std::clamp<int64_t>(offset, -origin, size - origin);
    };
    io.read = [](void* into, sf_count_t count, void* self) -> sf_count_t {
        auto& reader = *static_cast<Reader*>(self);
        count = static_cast<sf_count_t>(reader.memory.copy(static_cast<char*>(into), count, reader.memoryPosition));
        reader.memoryPosition += count;
        return count;
    };
    open({}, [&](SF_INFO* info) { return sf_open_virtual(&io, SFM_READ, info, this); });
    cutShort |= promisesMore(file.get(), memory.size());
}

int64_t Reader::read(std::span<float> samples) {
    const auto wanted = std::ssize(samples) / found.channels;
    const auto frames = sf_readf_float(file.get(), samples.data(), wanted);
    framesRead += frames;
    if (sf_error(file.get()) != SF_ERR_NO_ERROR)
        throw std::runtime_error(name + " is damaged: " + sf_strerror(file.get()));
    if (frames < wanted && exactLength && framesRead < *found.frames)
        throw std::runtime_error(name + " is cut short: it ends after " + std::to_string(framesRead) + " of " +
                                 std::to_string(*found.frames) + " samples");
    return frames;
}

stream::ImpulseResponse readImpulseResponse(Reader& reader) {
    constexpr int maxSamples = 1 << 24, stepFrames = 1024;
    constexpr auto maxSeconds = static_cast<int64_t>(stream::Engine::maxImpulseSeconds);
    const auto [rate, channels, statedFrames] = reader.layout();
    if (reader.isCutShort())
        throw std::runtime_error("the impulse response is cut short");

    stream::ImpulseResponse response{std::vector<std::vector<float>>(channels), static_cast<double>(rate)};
    std::vector<float> samples(static_cast<size_t>(stepFrames * channels));
    int64_t total = 0;
    while (const auto frames = reader.read(samples)) {
        total += frames;
        if (total > maxSeconds * rate)
            throw std::runtime_error("the impulse response is longer than " + std::to_string(maxSeconds) + " seconds");
        if (total * channels > maxSamples)
            throw std::runtime_error("the impulse response has more than " + std::to_string(maxSamples) + " samples");
        for (int64_t at = 0; at < frames * channels; ++at) {
            if (!std::isfinite(samples[at]))
                throw std::runtime_error("the impulse response holds NaN or infinity");
            response.channels[at % channels].push_back(samples[at]);
        }
    }
    if (total == 0)
        throw std::runtime_error("the impulse response has no samples");
    return response;
}

stream::ImpulseResponse decodeImpulseResponse(std::string_view fileBytes) {
    Reader reader("the impulse response", fileBytes);
    return readImpulseResponse(reader);
}

} // namespace tactus::audiofile
