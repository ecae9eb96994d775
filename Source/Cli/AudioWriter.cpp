#include "Cli/AudioWriter.h"

#include "Cli/Terminal.h"

#include <sndfile.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace tactus::cli {
namespace {

struct Container {
    std::string_view ending;
    int code;
    std::string_view defaultBits; ///< empty for lossy codecs
};

constexpr std::array<Container, 11> containers{{{"wav", SF_FORMAT_WAV, "32"},
                                                {"rf64", SF_FORMAT_RF64, "32"},
                                                {"w64", SF_FORMAT_W64, "32"},
                                                {"aif", SF_FORMAT_AIFF, "32"},
                                                {"aiff", SF_FORMAT_AIFF, "32"},
                                                {"caf", SF_FORMAT_CAF, "32"},
                                                {"flac", SF_FORMAT_FLAC, "24"},
                                                {"ogg", SF_FORMAT_OGG | SF_FORMAT_VORBIS, ""},
                                                {"opus", SF_FORMAT_OGG | SF_FORMAT_OPUS, ""},
                                                {"mp3", SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III, ""},
                                                {"raw", SF_FORMAT_RAW | SF_ENDIAN_LITTLE, "32"}}};

struct Encoding {
    std::string_view bits;
    int code, integerBits;
};

constexpr std::array<Encoding, 4> encodings{{{"16", SF_FORMAT_PCM_16, 16},
                                             {"24", SF_FORMAT_PCM_24, 24},
                                             {"32", SF_FORMAT_FLOAT, 0},
                                             {"32i", SF_FORMAT_PCM_32, 32}}};

/// The file keeps its own record of failed writes, which the codecs do not all pass on.
SNDFILE* openPending(PendingFile& file, SF_INFO& info) {
    SF_VIRTUAL_IO io{};
    io.get_filelen = [](void* self) -> sf_count_t { return static_cast<PendingFile*>(self)->size(); };
    io.tell = [](void* self) -> sf_count_t { return static_cast<PendingFile*>(self)->position(); };
    io.seek = [](sf_count_t offset, int from, void* self) -> sf_count_t {
        const auto origin = from == SEEK_CUR ? std::ios::cur : from == SEEK_END ? std::ios::end : std::ios::beg;
        return static_cast<PendingFile*>(self)->seek(offset, origin);
    };
    io.write = [](const void* bytes, sf_count_t count, void* self) -> sf_count_t {
        static_cast<PendingFile*>(self)->write(bytes, count);
        return count;
    };
    return sf_open_virtual(&io, SFM_WRITE, &info, &file);
}

bool isContainer(int code, int container) {
    return (code & SF_FORMAT_TYPEMASK) == container;
}

} // namespace

std::vector<std::string> outputEndings() {
    std::vector<std::string> endings(containers.size());
    std::ranges::transform(containers, endings.begin(), &Container::ending);
    return endings;
}

std::vector<std::string> bitChoices() {
    std::vector<std::string> choices(encodings.size());
    std::ranges::transform(encodings, choices.begin(), &Encoding::bits);
    return choices;
}

OutputFormat outputFormat(const std::string& fileName, const std::string& bits) {
    auto ending = fileName == pipeName ? ".raw" : textOf(pathOf(fileName).extension());
    ending = ending.empty() ? "wav" : lowerCase(ending.substr(1));
    const auto container = std::ranges::find(containers, ending, &Container::ending);
    if (container == containers.end()) {
        std::string known;
        for (const auto& each : outputEndings())
            known += " ." + each;
        throw UsageError("cannot write ." + ending + " files; the output's name may end in" + known);
    }
    if (container->defaultBits.empty()) {
        if (!bits.empty())
            throw UsageError("--bits does not apply to ." + ending + " files");
        return {.code = container->code};
    }

    const auto encoding = std::ranges::find(encodings, bits.empty() ? container->defaultBits : bits, &Encoding::bits);
    const SF_INFO info{.samplerate = 48000, .channels = 1, .format = container->code | encoding->code};
    if (!sf_format_check(&info))
        throw UsageError("." + ending + " files cannot have --bits " + bits);
    return {.code = info.format, .integerBits = encoding->integerBits, .floating = encoding->integerBits == 0};
}

AudioWriter::AudioWriter(std::string fileName, OutputFormat wanted, const audiofile::Layout& layout)
    : name(std::move(fileName)), format(wanted) {
    SF_INFO info{.samplerate = layout.sampleRate, .channels = layout.channels, .format = format.code};
    // The sizes in WAV and AIFF headers have 32 bits.
    const double bytesPerFrame = layout.channels * (format.floating ? 4.0 : format.integerBits / 8.0);
    const bool tooLong = static_cast<double>(layout.frames.value_or(0)) * bytesPerFrame > 4e9;
    if (tooLong && isContainer(format.code, SF_FORMAT_AIFF))
        throw std::runtime_error("cannot write " + name + ": an AIFF file holds at most 4 GB");
    const bool mayNeedRf64 = (tooLong || !layout.frames) && isContainer(format.code, SF_FORMAT_WAV);
    if (mayNeedRf64)
        info.format = (format.code & ~SF_FORMAT_TYPEMASK) | SF_FORMAT_RF64;

    if (name == pipeName)
        name = "standard output";
    else
        pending.emplace(pathOf(name));
    file = audiofile::openSoundFile(
        [&] { return pending ? openPending(*pending, info) : sf_open_fd(1, SFM_WRITE, &info, SF_FALSE); },
        "cannot write " + std::to_string(layout.channels) + " channels at " + std::to_string(layout.sampleRate) +
            " Hz to " + name);

    if (mayNeedRf64)
        sf_command(file.get(), SFC_RF64_AUTO_DOWNGRADE, nullptr, SF_TRUE);
    if (format.floating && !isContainer(info.format, SF_FORMAT_RF64)) {
        // A peak chunk costs a pass over the audio, and its time stamp makes equal renders differ.
        sf_command(file.get(), SFC_SET_ADD_PEAK_CHUNK, nullptr, SF_FALSE);
    } else if (!format.floating && format.integerBits == 0) {
        double quality = 0.8;
        sf_command(file.get(), SFC_SET_VBR_ENCODING_QUALITY, &quality, sizeof quality);
    }
}

void AudioWriter::measureClipping(std::span<const float> samples) {
    for (const float sample : samples)
        if (std::abs(sample) > 1) {
            ++clippedSamples;
            peak = std::max(peak, std::abs(sample));
        }
}

void AudioWriter::write(std::span<const float> samples) {
    if (!format.floating)
        measureClipping(samples);
    sf_count_t written = 0;
    if (format.integerBits == 0) {
        written = sf_write_float(file.get(), samples.data(), std::ssize(samples));
    } else {
        // libsndfile's own conversion truncates, or scales differently from its reader.
        const double fullScale = std::ldexp(1.0, format.integerBits - 1);
        integers.resize(samples.size());
        std::ranges::transform(samples, integers.begin(), [&](float sample) {
            const auto steps = std::lrint(std::clamp(sample * fullScale, -fullScale, fullScale - 1));
            return static_cast<int>(steps) << (32 - format.integerBits);
        });
        written = sf_write_int(file.get(), integers.data(), std::ssize(samples));
    }
    if (pending)
        pending->requireIntact();
    if (written != std::ssize(samples))
        throw std::runtime_error("cannot write " + name + ": " + sf_strerror(file.get()));
}

void AudioWriter::commit() {
    // FLAC writes its header with its first samples, and there may have been none.
    if (isContainer(format.code, SF_FORMAT_FLAC))
        sf_command(file.get(), SFC_UPDATE_HEADER_NOW, nullptr, 0);
    if (const int error = sf_close(file.release()); error != SF_ERR_NO_ERROR)
        throw std::runtime_error("cannot write " + name + ": " + sf_error_number(error));
    if (pending)
        pending->commit();
    if (clippedSamples > 0)
        complain("warning: " + name + " clips: " + std::to_string(clippedSamples) +
                 " samples are over full scale, by up to " + fixed(20 * std::log10(peak), 1) +
                 " dB. Lower the output gain, or write a float WAV file.");
}

} // namespace tactus::cli
