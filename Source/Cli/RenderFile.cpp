#include "Cli/RenderFile.h"

#include "Cli/Terminal.h"
#include "library/Factory.h"

#include <cmath>
#include <future>

namespace tactus::cli {
namespace {

/// Samples of all channels that are read, played and written at a time. A pipe may be live, so it waits for fewer.
constexpr int fileChunkSamples = 1 << 17, pipeChunkSamples = 1 << 12;

audiofile::Reader openInput(const std::string& name, const RenderOptions& options) {
    std::optional<audiofile::Layout> raw;
    if (options.rawRate)
        raw = {.sampleRate = *options.rawRate, .channels = options.rawChannels};
    if (name == pipeName)
        return {raw ? "standard input" : "standard input (raw samples need --rate)", 0, raw};
    if (name == std::string(factoryPrefix) + "demo")
        return {name, library::demoAudio()};
    return {name, pathOf(name), raw};
}

/// The input, followed by silence.
class PaddedInput {
public:
    PaddedInput(audiofile::Reader& input, int64_t paddingFrames) : reader(input), silenceFrames(paddingFrames) {}

    /// Returns the part of `samples` that it filled, which is empty at the end.
    std::span<float> read(std::span<float> samples) {
        const int channels = reader.layout().channels;
        const int64_t room = std::ssize(samples) / channels;
        const int64_t frames = ended ? 0 : reader.read(samples);
        ended = frames < room;
        const int64_t silence = std::min(silenceFrames, room - frames);
        silenceFrames -= silence;
        std::ranges::fill(samples.subspan(frames * channels, silence * channels), 0.0f);
        return samples.first((frames + silence) * channels);
    }

private:
    audiofile::Reader& reader;
    int64_t silenceFrames;
    bool ended = false;
};

/// Plays interleaved chunks in place, cut into the blocks that were asked for.
class BlockFeeder {
public:
    BlockFeeder(stream::Engine& target, int channelCount, std::optional<int> fixedSize)
        : engine(target), blockSamples(fixedSize), channels(channelCount) {}

    void play(std::span<float> samples) {
        const size_t count = channels.size(), frames = samples.size() / count;
        if (count == 1) {
            playPlanar(samples.data(), frames);
            return;
        }
        planar.resize(samples.size());
        transpose(samples.data(), planar.data(), frames, count);
        playPlanar(planar.data(), frames);
        transpose(planar.data(), samples.data(), count, frames);
    }

private:
    static void transpose(const float* from, float* to, size_t rows, size_t columns) {
        if (rows > columns) { // the inner loop takes the long side
            for (size_t column = 0; column < columns; ++column)
                for (size_t row = 0; row < rows; ++row)
                    to[column * rows + row] = from[row * columns + column];
        } else {
            for (size_t row = 0; row < rows; ++row)
                for (size_t column = 0; column < columns; ++column)
                    to[column * rows + row] = from[row * columns + column];
        }
    }

    void playPlanar(float* samples, size_t frames) {
        for (size_t at = 0; at < frames;) {
            const auto size = std::min<size_t>(frames - at, blockSamples ? *blockSamples : randomSizes.next());
            pointToChannels(channels, samples, frames, at);
            engine.processOffline(channels.data(), channels.data(), static_cast<int>(size));
            at += size;
        }
    }

    stream::Engine& engine;
    std::optional<int> blockSamples;
    RandomBlockSizes randomSizes;
    std::vector<float*> channels;
    std::vector<float> planar;
};

int64_t tailFrames(const stream::Engine& engine, const RenderOptions& options, int sampleRate) {
    if (!options.keepTail && !options.tailSeconds)
        return 0;
    return (options.tailSeconds ? std::llround(*options.tailSeconds * sampleRate) : engine.tailSamples()) +
           (options.keepLatency ? engine.latency().totalSamples() : 0);
}

/// Returns the largest block to play.
int prepare(stream::Engine& engine, const Rig& rig, const RenderOptions& options, const RenderJob& job,
            const audiofile::Layout& layout) {
    const stream::HostFormat format{static_cast<double>(layout.sampleRate), layout.channels, layout.channels};
    try {
        const int blockSamples = options.blockSamples.value_or(
            job.input == pipeName ? stream::usualChunkSamples
                                  : stream::chunkSamplesFor(rig.model.playable, format.sampleRate));
        rig.prepare(engine, {.format = format, .blockSamples = blockSamples, .raw = options.raw});
        return blockSamples;
    } catch (const std::runtime_error& error) {
        throw std::runtime_error("cannot play " + job.input + ": " + error.what());
    }
}

} // namespace

void renderFile(const Rig& rig, const RenderOptions& options, const RenderJob& job,
                const std::function<void(double)>& report) {
    auto reader = openInput(job.input, options);
    auto layout = reader.layout();
    const int channels = layout.channels;

    stream::Engine engine;
    const int blockSamples = prepare(engine, rig, options, job, layout);
    const int64_t dropped = options.keepLatency ? 0 : engine.latency().totalSamples();
    const int64_t tail = tailFrames(engine, options, layout.sampleRate);
    if (layout.frames)
        *layout.frames += tail;

    PaddedInput input(reader, dropped + tail);
    BlockFeeder feeder(engine, channels, options.randomBlocks ? std::nullopt : std::optional(blockSamples));
    AudioWriter writer(job.output, job.format, layout);

    // While one chunk plays, the next is decoded and the last is encoded.
    const int chunkBlocks = (job.input == pipeName ? pipeChunkSamples : fileChunkSamples) / channels / blockSamples;
    std::array<std::vector<float>, 3> chunks;
    chunks.fill(std::vector<float>(static_cast<size_t>(std::max(chunkBlocks, 1)) * blockSamples * channels));
    const auto startReading = [&](size_t turn) {
        return std::async(std::launch::async, &PaddedInput::read, &input, std::span(chunks[turn % chunks.size()]));
    };
    auto reading = startReading(0);
    auto writing = std::async(std::launch::deferred, [] {});
    int64_t played = 0;
    for (size_t turn = 1;; ++turn) {
        const auto samples = reading.get();
        if (samples.empty())
            break;
        reading = startReading(turn);
        feeder.play(samples);

        const int64_t frames = std::ssize(samples) / channels;
        const auto kept = samples.subspan(std::clamp<int64_t>(dropped - played, 0, frames) * channels);
        writing.get();
        writing = std::async(std::launch::async, &AudioWriter::write, &writer, kept);
        played += frames;
        if (layout.frames)
            report(static_cast<double>(played) / static_cast<double>(*layout.frames + dropped));
    }
    writing.get();

    const int64_t inputFrames = played - dropped - tail;
    if (reader.isCutShort() && inputFrames == 0)
        throw std::runtime_error(job.input + " is cut short before its first sample");
    if (reader.isCutShort() || inputFrames == 0)
        complain(
            "warning: " + job.input +
            (inputFrames == 0 ? " has no samples" : " is cut short after " + std::to_string(inputFrames) + " samples"));
    writer.commit();
}

} // namespace tactus::cli
