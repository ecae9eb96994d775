#include "stream/Worker.h"

#include <algorithm>

namespace tactus::stream {
namespace {

constexpr size_t batchFramesLimit = 256; // results come out in pieces of this size, however far behind the worker is
constexpr size_t knobMovesLimit = 1024;
constexpr double backlogSeconds = 0.25; // further behind than this, starting again is quicker than catching up
constexpr float glideMark = 1, jumpMark = 2;

void interleave(const float* const* channels, int channelCount, int samples, float* frames, size_t width) noexcept {
    for (int channel = 0; channel < channelCount; ++channel)
        for (int i = 0; i < samples; ++i)
            frames[i * width + channel] = channels[channel][i];
}

void deinterleave(const float* frames, size_t width, int samples, float* const* channels, int channelCount) noexcept {
    for (int channel = 0; channel < channelCount; ++channel)
        for (int i = 0; i < samples; ++i)
            channels[channel][i] = frames[i * width + channel];
}

void nap() {
    std::this_thread::sleep_for(std::chrono::microseconds(20));
}

} // namespace

Worker::Worker(GlidingPlayer& target, const Setup& setup, const Latency& total)
    : player(target), beforeWork(setup.beforeWork), latency(total), inputChannels(setup.format.inputChannels),
      outputChannels(setup.format.outputChannels),
      longestCoveredBlock((setup.blockSamples + latency.workerSamples) / 2),
      inputs(latency.workerSamples + setup.chunkSamples + dsp::samplesIn(backlogSeconds, setup.format.sampleRate),
             inputChannels + 1),
      outputs(inputs.capacity() + latency.workerSamples + setup.chunkSamples, outputChannels),
      knobMoves(knobMovesLimit, std::max<size_t>(player.knobCount(), 1)),
      callbackFrames(setup.chunkSamples * std::max(inputs.width(), outputs.width())), knobTargets(knobMoves.width()),
      batch(outputChannels, batchFramesLimit),
      batchFrames(batchFramesLimit * std::max(inputs.width(), outputs.width())), batchKnobs(player.knobCount()) {
    restart();
    thread = std::thread([this] { run(); });
}

Worker::~Worker() {
    quitting = restartWanted = true;
    wake.post();
    thread.join();
}

void Worker::run() {
    raiseThreadPriority();
    for (wake.wait(); !quitting; wake.wait()) {
        wakeSent.exchange(false);
        if (tryClaim()) {
            if (beforeWork)
                beforeWork();
            const Stopwatch stopwatch;
            drain();
            busyNanoseconds.fetch_add(stopwatch.nanoseconds(), std::memory_order_relaxed);
            release();
        }
        --wakesUnserved;
    }
}

void Worker::drain() noexcept {
    while (inputs.available() > 0 && !restartWanted) {
        size_t frames = std::min(inputs.available(), batchFramesLimit);
        inputs.peek(batchFrames.data(), frames);
        const auto markOf = [&](size_t frame) { return batchFrames[frame * inputs.width() + inputChannels]; };
        if (markOf(0) != 0) {
            knobMoves.read(batchKnobs.data(), 1);
            player.moveKnobs(batchKnobs, markOf(0) == jumpMark ? Change::Jump : Change::Glide);
        }
        for (size_t frame = 1; frame < frames; ++frame)
            if (markOf(frame) != 0)
                frames = frame;
        playBatch(static_cast<int>(frames));
        inputs.consume(frames);
    }
}

void Worker::playBatch(int frames) noexcept {
    deinterleave(batchFrames.data(), inputs.width(), frames, batch.data(), inputChannels);
    player.process(batch.data(), batch.data(), frames);
    interleave(batch.data(), outputChannels, frames, batchFrames.data(), outputs.width());
    outputs.write(batchFrames.data(), frames);
}

void Worker::restart() noexcept {
    inputs.clear();
    outputs.clear();
    knobMoves.clear();
    player.reset();
    for (int channel = 0; channel < outputChannels; ++channel)
        batchFrames[channel] = player.restingLevel(channel);
    for (int frame = 0; frame < latency.workerSamples; ++frame)
        outputs.write(batchFrames.data(), 1);
    framesToDrop = 0;
    restartWanted = false;
}

void Worker::reset() noexcept {
    restartWanted = true;
    samplesToRefill = 0;
}

void Worker::moveKnobs(std::span<const float> targets, Change change) noexcept {
    std::ranges::copy(targets, knobTargets.begin());
    if (unsentMove != Change::Jump)
        unsentMove = change;
}

Worker::Outcome Worker::process(const float* const* input, float* const* output, int samples,
                                Callback callback) noexcept {
    const bool worksHere = callback.offline || callback.samples > longestCoveredBlock;
    bool holdsClaim = (worksHere || restartWanted) && tryClaim();
    for (; callback.offline && !holdsClaim; holdsClaim = tryClaim())
        nap();

    if (holdsClaim && restartWanted) {
        restart();
        unsentMove = unsentMove.value_or(Change::Glide); // in place of those that it cleared
    }
    if (holdsClaim && worksHere)
        drain();
    if (restartWanted || inputs.headroom() < static_cast<size_t>(samples)) {
        restartWanted = true;
        samplesToRefill = latency.totalSamples() + samples;
        if (holdsClaim)
            release();
        return Outcome::Late;
    }

    submit(input, samples);
    if (holdsClaim && worksHere)
        drain();
    if (holdsClaim)
        release();
    if (inputs.available() > 0 && !wakeSent.exchange(true)) {
        ++wakesUnserved;
        wake.post();
    }

    if (callback.offline)
        samplesToRefill = 0;
    if (samplesToRefill > 0) {
        samplesToRefill -= samples;
        framesToDrop += samples;
        collect(output, 0);
        return Outcome::Refilling;
    }
    return collect(output, samples) ? Outcome::Played : Outcome::Late;
}

void Worker::submit(const float* const* input, int samples) noexcept {
    std::fill_n(callbackFrames.data(), samples * inputs.width(), 0.0f);
    interleave(input, inputChannels, samples, callbackFrames.data(), inputs.width());
    if (unsentMove && player.knobCount() > 0 && knobMoves.write(knobTargets.data(), 1)) {
        callbackFrames[inputChannels] = unsentMove == Change::Jump ? jumpMark : glideMark;
        unsentMove.reset();
    }
    inputs.write(callbackFrames.data(), samples);
}

bool Worker::collect(float* const* output, int samples) noexcept {
    const size_t dropped = std::min(framesToDrop, outputs.available());
    outputs.consume(dropped);
    framesToDrop -= dropped;
    if (framesToDrop > 0 || !outputs.read(callbackFrames.data(), samples)) {
        framesToDrop += samples;
        return false;
    }
    deinterleave(callbackFrames.data(), outputs.width(), samples, output, outputChannels);
    return true;
}

void Worker::waitUntilIdle() const {
    while (wakesUnserved > 0)
        nap();
}

} // namespace tactus::stream
