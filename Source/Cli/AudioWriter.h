#pragma once

#include "Cli/PendingFile.h"
#include "audiofile/Reader.h"

#include <vector>

namespace tactus::cli {

/// The name of standard input or output.
inline constexpr std::string_view pipeName = "-";

/// A container and an encoding.
struct OutputFormat {
    int code = 0;        ///< libsndfile's
    int integerBits = 0; ///< 0 for float and for lossy codecs
    bool floating = false;
};

/// The file endings that can be written, and the values of --bits.
std::vector<std::string> outputEndings();
std::vector<std::string> bitChoices();

/// What a file's name and --bits, which may be empty, ask for. Throws UsageError if there is no such format.
OutputFormat outputFormat(const std::string& fileName, const std::string& bits);

/// Writes a file or standard output. Failures throw std::runtime_error, naming the cause.
class AudioWriter {
public:
    AudioWriter(std::string fileName, OutputFormat wanted, const audiofile::Layout& layout);

    /// Takes whole, interleaved frames.
    void write(std::span<const float> samples);
    /// Gives the file its name, and warns if it clipped. Without this call nothing is left behind.
    void commit();

private:
    void measureClipping(std::span<const float> samples);

    std::string name;
    OutputFormat format;
    std::optional<PendingFile> pending;
    audiofile::SoundFile file;
    std::vector<int> integers;
    int64_t clippedSamples = 0;
    float peak = 0;
};

} // namespace tactus::cli
