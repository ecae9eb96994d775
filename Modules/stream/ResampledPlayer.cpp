#include "stream/ResampledPlayer.h"

#include "kernels/Denormals.h"
#include "stream/Rates.h"
#include "stream/Snapshot.h"

#include <algorithm>
#include <stdexcept>

namespace tactus::stream {

struct ResampledPlayer::Parts {
    Parts(const PlayableModel& model, const HostFormat& hostFormat, std::span<const float> knobs)
        : format(hostFormat), rates(model, format.sampleRate), routing(format, factsOf(model)),
          guarded(model, routing, knobs), chunkSamples(hostChunkSamples(model)),
          staged(format.inputChannels, roomSamples()), made(routing.outputLanes, roomSamples()),
          restingLevels(format.outputChannels, 1), sources(static_cast<size_t>(format.inputChannels)),
          inputLanes(routing.channelOfInputLane.size()), outputCursor(format.outputChannels) {
        routing.gather(guarded.restingLevels.data(), restingLevels.data(), 1);
        if (!rates.differ())
            return;
        // The way back takes whatever brings the whole trip to the reported latency.
        const double delayThere = dsp::Resampler::leastDelay(rates.host, rates.model);
        const double delayBack = rates.toModel(rates.latency.totalSamples() - delayThere) -
                                 static_cast<double>(rates.lagSamples + rates.groupSamples - 1);
        const int heldBack = static_cast<int>(std::ceil(rates.toHost(rates.groupSamples)));
        resamplers.resize(static_cast<size_t>(staged.channels()),
                          {rates.host, rates.model, delayThere, roomSamples() + heldBack});
        resamplers.resize(resamplers.size() + static_cast<size_t>(made.channels()),
                          {rates.model, rates.host, delayBack, roomSamples() + rates.groupSamples});
        resetResamplers();
    }

    int hostChunkSamples(const PlayableModel& model) const {
        const double fitting = rates.toHost(guarded.chunkSamples - (rates.differ() ? rates.groupSamples : 0));
        return std::clamp(static_cast<int>(fitting), 1, chunkSamplesFor(model, format.sampleRate));
    }

    /// Enough for a chunk at either rate.
    int roomSamples() const noexcept { return std::max(chunkSamples, guarded.chunkSamples); }

    dsp::Resampler& toModel(int channel) noexcept { return resamplers[channel]; }
    dsp::Resampler& toHost(int lane) noexcept { return resamplers[staged.channels() + lane]; }

    void resetResamplers() noexcept {
        if (!rates.differ())
            return;
        for (int channel = 0; channel < staged.channels(); ++channel)
            toModel(channel).reset();
        for (int lane = 0; lane < made.channels(); ++lane) {
            toHost(lane).reset(*guarded.restingLevels[lane]);
            for (int primed = 1; primed < rates.groupSamples; ++primed)
                toHost(lane).write(guarded.restingLevels[lane], 1);
        }
    }

    /// `samples` itself if they are finite, else a repaired copy.
    const float* finite(int channel, const float* samples, int count) noexcept {
        if (dsp::isWithin(samples, count, finiteLimit))
            return samples;
        std::copy_n(samples, count, staged[channel]);
        dsp::replaceWild(staged[channel], count, finiteLimit);
        return staged[channel];
    }

    void playModel(const float* const* channels, float* const* lanes, int samples) noexcept {
        for (size_t lane = 0; lane < inputLanes.size(); ++lane)
            inputLanes[lane] = channels[routing.channelOfInputLane[lane]];
        guarded.process(inputLanes.data(), lanes, samples);
    }

    /// Takes whole groups of samples from the one set of resamplers, through the model, to the other.
    void playResampled(int groupSamples) noexcept {
        const int samples = std::min(toModel(0).ready(), guarded.chunkSamples) & -groupSamples;
        for (int channel = 0; channel < staged.channels(); ++channel)
            toModel(channel).read(staged[channel], samples);
        playModel(staged.data(), made.data(), samples);
        for (int lane = 0; lane < made.channels(); ++lane)
            toHost(lane).write(made[lane], samples);
    }

    /// Comes before a change to the model, so that the block size cannot decide which samples see it.
    void playHeldBack() noexcept {
        if (rates.groupSamples > 1)
            playResampled(1);
    }

    void process(const float* const* input, float* const* output, int samples) noexcept {
        for (int done = 0, count = 0; done < samples; done += count) {
            count = std::min(samples - done, chunkSamples);
            for (int channel = 0; channel < staged.channels(); ++channel)
                sources[channel] = finite(channel, input[channel] + done, count);
            float* const* channels = outputCursor.at(output, done);
            float* const* lanes = routing.oneToOne ? channels : made.data();
            if (rates.differ()) {
                for (int channel = 0; channel < staged.channels(); ++channel)
                    toModel(channel).write(sources[channel], count);
                playResampled(rates.groupSamples);
                for (int lane = 0; lane < made.channels(); ++lane)
                    toHost(lane).read(lanes[lane], count);
            } else {
                playModel(sources.data(), lanes, count);
            }
            if (!routing.oneToOne)
                routing.gather(lanes, channels, count);
        }
    }

    /// Takes the ending of a lane to the host's rate, making `samples` of it.
    std::vector<float> resampleEnding(int lane, std::span<const float> ending, int samples) {
        std::vector<float> result(static_cast<size_t>(samples));
        for (size_t done = 0, next = 0; done < result.size(); ++next) {
            done += static_cast<size_t>(toHost(lane).read(&result[done], samples - static_cast<int>(done)));
            toHost(lane).write(next < ending.size() ? &ending[next] : guarded.restingLevels[lane], 1);
        }
        return result;
    }

    std::array<int64_t, 5> identity() const {
        return {rates.host, rates.model, format.inputChannels, format.outputChannels, rates.latency.totalSamples()};
    }

    HostFormat format;
    Rates rates;
    Routing routing;
    GuardedPlayer guarded;
    int chunkSamples; ///< at the host's rate; they make no more than the guard's chunk at the model's
    std::vector<dsp::Resampler> resamplers; ///< one for each input channel, then one for each output lane
    dsp::Block staged, made, restingLevels;
    std::vector<const float*> sources, inputLanes;
    dsp::Cursor<float> outputCursor;
};

ResampledPlayer::ResampledPlayer(const PlayableModel& model, const HostFormat& format, std::span<const float> knobs)
    : parts(std::make_unique<Parts>(model, format, knobs)) {}
ResampledPlayer::~ResampledPlayer() = default;
ResampledPlayer::ResampledPlayer(ResampledPlayer&&) noexcept = default;
ResampledPlayer& ResampledPlayer::operator=(ResampledPlayer&&) noexcept = default;

Latency ResampledPlayer::latency() const noexcept {
    return parts->rates.latency;
}

float ResampledPlayer::restingLevel(int channel) const noexcept {
    return *parts->restingLevels[channel];
}

void ResampledPlayer::process(const float* const* input, float* const* output, int samples) noexcept {
    const kernels::FlushDenormals flush;
    parts->process(input, output, samples);
}

void ResampledPlayer::setKnobs(std::span<const float> knobs) noexcept {
    const kernels::FlushDenormals flush;
    parts->playHeldBack();
    if (parts->guarded.player)
        parts->guarded.player->setKnobs(knobs);
}

void ResampledPlayer::reset() noexcept {
    parts->guarded.reset();
    parts->resetResamplers();
}

std::string ResampledPlayer::checkpoint() const {
    Snapshot snapshot{parts->identity(), parts->guarded.watch};
    for (const dsp::Resampler& resampler : parts->resamplers)
        snapshot.resamplers.push_back(resampler.state());
    if (parts->guarded.player)
        snapshot.player = parts->guarded.player->checkpoint();
    return snapshot.encode();
}

void ResampledPlayer::restore(std::string_view checkpoint) {
    const Snapshot snapshot = Snapshot::decode(checkpoint);
    auto& player = parts->guarded.player;
    if (snapshot.format != parts->identity() || snapshot.player.empty() == player.has_value() ||
        !std::ranges::equal(parts->resamplers, snapshot.resamplers, &dsp::Resampler::accepts))
        throw std::runtime_error("the checkpoint is from another model, sample rate or number of channels");
    if (player)
        player->restore(snapshot.player);
    parts->guarded.watch = snapshot.watch;
    for (size_t i = 0; i < parts->resamplers.size(); ++i)
        parts->resamplers[i].restore(snapshot.resamplers[i]);
}

std::vector<std::vector<float>> ResampledPlayer::finish() {
    Parts& p = *parts;
    std::vector<std::vector<float>> channels(static_cast<size_t>(p.format.outputChannels));
    if (!p.guarded.player)
        return channels;
    const auto extend = [&](int samples) {
        std::vector<float*> added;
        for (std::vector<float>& channel : channels) {
            channel.resize(channel.size() + static_cast<size_t>(samples));
            added.push_back(channel.data() + channel.size() - samples);
        }
        return added;
    };

    // Silence brings the last of the input out of the resampler before the network ends.
    const int flushed =
        p.rates.differ() ? static_cast<int>(std::ceil(2 * dsp::Resampler::leastDelay(p.rates.host, p.rates.model))) : 0;
    process(dsp::Block(p.format.inputChannels, flushed).data(), extend(flushed).data(), flushed);

    p.playHeldBack();
    std::vector<std::vector<float>> ending = p.guarded.player->finish();
    const auto surplus = static_cast<double>(std::ssize(ending.front()) - p.rates.lagSamples);
    const int samples =
        std::max(p.rates.latency.totalSamples() + static_cast<int>(std::lround(p.rates.toHost(surplus))) - flushed, 0);
    std::vector<const float*> lanes;
    for (std::vector<float>& lane : ending) {
        dsp::replaceWild(lane.data(), static_cast<int>(lane.size()), finiteLimit);
        if (p.rates.differ())
            lane = p.resampleEnding(static_cast<int>(lanes.size()), lane, samples);
        lanes.push_back(lane.data());
    }
    p.routing.gather(lanes.data(), extend(samples).data(), samples);
    reset();
    return channels;
}

} // namespace tactus::stream
