#include "pulse/program/Schedule.h"

#include "graph/Error.h"
#include "graph/Limits.h"

#include <algorithm>

namespace tactus::pulse {
namespace {

using runtime::Dependency;
using runtime::pulseSamples;
using Stages = std::vector<runtime::Stage>;

void countFrames(const Stages& stages, int64_t samples, std::vector<int64_t>& frames) {
    frames.assign(stages.size(), samples);
    for (size_t index = 1; index < stages.size(); ++index)
        frames[index] = stages[index].framesPossible(frames.data());
}

[[noreturn]] void refuseLatency() {
    throw ModelError("the network looks further ahead than the limit of " + std::to_string(limits::latencySamples) +
                     " samples");
}

/// The fewest input samples after which `holds(frames)`, which stays true once it is.
template <class Condition>
int64_t samplesUntil(const Stages& stages, Condition holds) {
    std::vector<int64_t> frames;
    auto holdsAfter = [&](int64_t samples) {
        countFrames(stages, samples, frames);
        return holds(frames);
    };
    int64_t low = -1, high = 2 * limits::latencySamples;
    if (!holdsAfter(high))
        refuseLatency();
    while (high - low > 1) {
        const int64_t middle = (low + high) / 2;
        (holdsAfter(middle) ? high : low) = middle;
    }
    return high;
}

} // namespace

Schedule scheduleOf(const Stages& stages, int64_t periodSamples, int64_t alignmentSamples) {
    // Once every stage has made a frame, the counts repeat with the period.
    const int64_t underWay = samplesUntil(stages, [](const auto& frames) { return std::ranges::min(frames) > 0; });
    Schedule schedule;
    std::vector<int64_t> before(stages.size(), 0), after;
    std::vector<std::vector<Schedule::Lead>> leads(stages.size());

    auto noteLeads = [&](int64_t samples, double Schedule::Lead::* kind) {
        countFrames(stages, samples, after);
        for (size_t reader = 1; reader < stages.size(); ++reader) {
            const std::vector<Dependency>& dependencies = stages[reader].dependencies;
            leads[reader].resize(dependencies.size());
            for (size_t i = 0; i < dependencies.size(); ++i) {
                const Dependency& on = dependencies[i];
                const double read = static_cast<double>(before[reader] * on.demand) / static_cast<double>(on.supply);
                leads[reader][i].*kind = std::max(leads[reader][i].*kind, static_cast<double>(after[on.stage]) - read);
            }
        }
    };
    noteLeads(0, &Schedule::Lead::usual);
    // Counts never fall, so a long start can be covered in strides, at the price of a little memory.
    const int64_t startStride = 1 + underWay / 256;
    for (int64_t samples = 0; samples <= underWay + startStride + periodSamples;) {
        const int64_t stride = samples < underWay ? startStride : 1;
        countFrames(stages, samples, before);
        noteLeads(samples + stride - 1 + pulseSamples, &Schedule::Lead::usual);
        if (stages[0].mostFrames > pulseSamples)
            noteLeads(samples + stride - 1 + stages[0].mostFrames, &Schedule::Lead::longest);
        schedule.mostOutputAhead = std::max(schedule.mostOutputAhead, after.back() - samples + alignmentSamples);
        samples += stride;
    }
    for (size_t reader = 1; reader < stages.size(); ++reader)
        for (size_t i = 0; i < leads[reader].size(); ++i) {
            const auto [usual, longest] = leads[reader][i];
            schedule.leads[{static_cast<int>(reader), stages[reader].dependencies[i].stage}] = {
                usual, std::max(usual, longest)};
        }

    // The output lags most somewhere in a period, or just before an edge lets a stage begin.
    auto noteLag = [&](int64_t samples) {
        countFrames(stages, samples, after);
        schedule.latencySamples = std::max(schedule.latencySamples, samples - alignmentSamples - after.back());
    };
    for (int64_t phase = 0; phase < periodSamples; ++phase)
        noteLag(underWay + phase);
    for (const runtime::Stage& stage : stages)
        for (const Dependency& on : stage.dependencies)
            if (on.opensAtFrame > 0)
                noteLag(samplesUntil(stages, [&](const auto& frames) { return frames[on.stage] >= on.opensAtFrame; }) -
                        1);
    if (schedule.latencySamples > limits::latencySamples)
        refuseLatency();

    countFrames(stages, alignmentSamples + (underWay / pulseSamples + 1) * pulseSamples, schedule.typicalFrames);
    return schedule;
}

} // namespace tactus::pulse
