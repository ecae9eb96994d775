#include "stream/GuardedPlayer.h"

#include "stream/Rates.h"

#include <algorithm>
#include <stdexcept>

namespace tactus::stream {

GuardedPlayer::GuardedPlayer(const PlayableModel& model, const Routing& routing, std::span<const float> knobs)
    : chunkSamples(std::max(usualChunkSamples, factsOf(model).longestPulseSamples)),
      restingLevels(routing.outputLanes, 1), inputCursor(static_cast<int>(routing.channelOfInputLane.size())),
      outputCursor(routing.outputLanes) {
    if (!model.plan)
        return;
    std::vector<float> values(knobs.begin(), knobs.end());
    if (knobs.empty())
        for (const Knob& knob : model.knobs)
            values.push_back(static_cast<float>(knob.defaultValue));
    if (const int count = runtime::factsOf(*model.plan).knobCount; std::ssize(values) != count)
        throw std::runtime_error("the model has " + std::to_string(count) + " knobs, not " +
                                 std::to_string(values.size()));
    player.emplace(model.plan, routing.copies, values);
    if (model.ampCapture) {
        const dsp::Block silence(static_cast<int>(routing.channelOfInputLane.size()), 1);
        player->process(silence.data(), restingLevels.data(), 1);
        player->reset();
        for (int lane = 0; lane < restingLevels.channels(); ++lane)
            dsp::replaceWild(restingLevels[lane], 1, finiteLimit);
    }
}

void GuardedPlayer::reset() noexcept {
    if (player)
        player->reset();
    watch = {};
}

void GuardedPlayer::process(const float* const* input, float* const* output, int samples) noexcept {
    const int lanes = restingLevels.channels();
    if (!player) {
        for (int lane = 0; lane < lanes; ++lane)
            if (input[lane] != output[lane])
                std::copy_n(input[lane], samples, output[lane]);
        return;
    }
    for (int done = 0, count = 0; done < samples; done += count) {
        count = watch.samplesLeft > 0 ? std::min(samples - done, watch.samplesLeft) : samples - done;
        float* const* made = outputCursor.at(output, done);
        player->process(inputCursor.at(input, done), made, count);

        int firstBad = count, lastBad = -1;
        for (int lane = 0; lane < lanes; ++lane) {
            if (dsp::isWithin(made[lane], count, finiteLimit))
                continue;
            for (int i = 0; i < count; ++i) {
                if (std::abs(made[lane][i]) <= finiteLimit)
                    continue;
                made[lane][i] = *restingLevels[lane];
                firstBad = std::min(firstBad, i);
                lastBad = std::max(lastBad, i);
            }
        }
        if (lastBad >= 0) {
            if (watch.samplesLeft == 0)
                watch.samplesLeft = firstBad + chunkSamples;
            watch.stuck = lastBad >= watch.samplesLeft - chunkSamples / 2;
        }
        watch.samplesLeft = std::max(watch.samplesLeft - count, 0);
        if (watch.stuck && watch.samplesLeft == 0)
            reset();
    }
}

} // namespace tactus::stream
