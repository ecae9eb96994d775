#include "runtime/State.h"

#include <cstring>

namespace tactus::runtime {
namespace {

int64_t framesAwaitedBy(const Tape& tape) {
    return tape.start.mode == Edge::Mode::Reflect ? tape.start.frames + 1 : 1;
}

} // namespace

const PlanFacts& factsOf(const Plan& plan) noexcept {
    return plan.facts;
}

State::State(const Plan& toPlay, int copyCount, std::span<const float> knobs, int64_t primingSamples)
    : plan(toPlay), copies(copyCount),
      memory(storage.allocate<float>(size_t(copies) * plan.memorySize, Arena::cacheLineBytes).data()),
      cursors(plan.cursors.advance.size()), frames(plan.stages.size()), knobValues(knobs.begin(), knobs.end()),
      outputRings(size_t(copies) * plan.facts.outputChannels,
                  ring::RingBuffer(primingSamples + plan.mostOutputAhead + plan.facts.longestPulseSamples)) {
    for (int copy = 0; copy < copies; ++copy) {
        float* own = memoryOf(copy);
        std::ranges::copy(plan.constants, own);
        if (plan.poisonsScratch)
            std::fill(own + plan.recurrentEnd, own + plan.memorySize, std::numeric_limits<float>::quiet_NaN());
        for (const Tape& tape : plan.tapes)
            if (tape.start.mode == Edge::Mode::Value || tape.start.mode == Edge::Mode::Frames)
                tape.writeStart(own);
    }
    for (ring::RingBuffer& ring : outputRings)
        ring.fill(0, primingSamples);
    for (size_t i = 0; i < cursors.size(); ++i)
        if (const Tape* tape = plan.cursors.tape[i])
            cursors[i] = tape->offsetOf(plan.cursors.firstElement[i]);
    runOnEach(plan.constantSteps);
    applyKnobs();
    runOnEach(plan.startSteps);
    pulse(nullptr, 0, 0);
}

void State::runOnEach(std::span<const Step> steps) noexcept {
    for (int copy = 0; copy < copies; ++copy)
        runSteps(steps, contextOf(copy, 1));
}

void State::applyKnobs() noexcept {
    for (int copy = 0; copy < copies; ++copy)
        for (size_t i = 0; i < knobValues.size(); ++i)
            memoryOf(copy)[plan.knobOffsets[i]] = knobValues[i];
    runOnEach(plan.knobSteps);
}

void State::setKnobs(std::span<const float> values) noexcept {
    values = values.first(std::min(values.size(), knobValues.size()));
    if (std::equal(values.begin(), values.end(), knobValues.begin()))
        return;
    std::ranges::copy(values, knobValues.begin());
    applyKnobs();
}

void State::pulse(const float* const* input, ptrdiff_t offset, int samples) noexcept {
    const Tape& source = plan.tapes.front();
    for (int copy = 0; copy < copies; ++copy)
        for (int row = 0; row < source.rows; ++row) {
            float* to = memoryOf(copy) + cursors[source.writeCursor] + ptrdiff_t{row} * source.rowStride;
            if (input)
                std::memcpy(to, input[copy * source.rows + row] + offset, samples * sizeof(float));
            else
                std::fill_n(to, samples, 0.0f);
        }
    runStage(0, samples);

    for (size_t index = 1; index < plan.stages.size(); ++index) {
        const Stage& stage = plan.stages[index];
        for (const int64_t possible = stage.framesPossible(frames.data()); frames[index] < possible;)
            runStage(index, static_cast<int>(std::min<int64_t>(possible - frames[index], stage.mostFrames)));
    }
}

void State::pulseEndlessSilence() noexcept {
    flooding = true;
    pulse(nullptr, 0, 1);
    flooding = false;
}

void State::runStage(size_t index, int count) noexcept {
    const Stage& stage = plan.stages[index];
    const int64_t first = frames[index];
    for (int copy = 0; copy < copies; copy += 2) {
        kernels::Context context = contextOf(copy, count);
        if (copy + 1 < copies) {
            context.twin = memoryOf(copy + 1);
            runForTwins(stage, first, context);
        } else {
            runFor(stage, first, context);
        }
    }
    if (index + 1 == plan.stages.size()) {
        ring::RingBuffer* ring = outputRings.data();
        for (int copy = 0; copy < copies; ++copy)
            for (ptrdiff_t row = 0; row < plan.facts.outputChannels; ++row)
                ring++->write(plan.output.in(contextOf(copy, count)) + row * plan.output.rowStride, count);
    }
    frames[index] += count;
    for (const Tape* tape : stage.awaitedStarts)
        if (first < framesAwaitedBy(*tape) && frames[index] >= framesAwaitedBy(*tape))
            for (int copy = 0; copy < copies; ++copy)
                tape->writeStart(memoryOf(copy));

    int32_t* __restrict cursor = cursors.data();
    const int32_t *advance = plan.cursors.advance.data(), *ringEnd = plan.cursors.ringEnd.data(),
                  *ringSize = plan.cursors.ringSize.data();
    for (int32_t i = stage.firstCursor, last = stage.endCursor; i < last; ++i) {
        const int32_t moved = cursor[i] + count * advance[i];
        cursor[i] = moved - (ringSize[i] & -static_cast<int32_t>(moved >= ringEnd[i]));
    }
}

inline void State::completeWrite(const Tape& tape, int64_t firstFrame, const kernels::Context& context) const noexcept {
    tape.mirrorWrite(context, plan.copy);
    if (flooding) [[unlikely]]
        tape.flood(context.memory, firstFrame);
    if (endedAtSamples != notEnded) [[unlikely]]
        tape.writeEnd(context.memory, tape.framesForLength(endedAtSamples), firstFrame, firstFrame + context.frames);
}

void State::runFor(const Stage& stage, int64_t firstFrame, const kernels::Context& context) noexcept {
    for (const Stage::Run& run : stage.runs) {
        for (const Step& step : run.steps)
            step.kernel(step.arguments, context);
        if (run.filled)
            completeWrite(*run.filled, firstFrame, context);
    }
}

// Each step runs for both streams while its weights are in cache.
void State::runForTwins(const Stage& stage, int64_t firstFrame, const kernels::Context& both) noexcept {
    const kernels::Context each[] = {{both.memory, both.cursors, both.frames, nullptr},
                                     {both.twin, both.cursors, both.frames, nullptr}};
    for (const Stage::Run& run : stage.runs) {
        for (const Step& step : run.steps) {
            step.kernel(step.arguments, step.takesTwin ? both : each[0]);
            if (!step.takesTwin)
                step.kernel(step.arguments, each[1]);
        }
        if (run.filled)
            for (const kernels::Context& context : each)
                completeWrite(*run.filled, firstFrame, context);
    }
}

bool State::isUnderWay() const noexcept {
    const auto isMet = [&](const Dependency& on) {
        return frames[on.stage] + 1 >= std::max(on.reach, on.opensAtFrame);
    };
    return std::ranges::all_of(plan.stages,
                               [&](const Stage& stage) { return std::ranges::all_of(stage.dependencies, isMet); });
}

std::span<const float> State::recurrentState() const noexcept {
    return {memory + plan.recurrentBegin, memory + plan.recurrentEnd};
}

void State::end() noexcept {
    endedAtSamples = inputSamples();
    // A wire that the network crops at its end may have run past that end already.
    for (const Tape& tape : plan.tapes)
        for (int copy = 0; copy < copies; ++copy)
            tape.writeEnd(memoryOf(copy), tape.framesForLength(endedAtSamples),
                          frames[tape.stage] - tape.historySize / tape.frameSize, frames[tape.stage]);
}

size_t State::historySize() const noexcept {
    size_t size = recurrentState().size();
    for (const Tape& tape : plan.tapes)
        size += size_t(tape.rows) * tape.historySize;
    return size * copies;
}

Snapshot State::snapshot() const {
    const size_t waiting = outputRings.front().available();
    Snapshot saved{inputSamples(), knobValues, std::vector<float>(historySize()),
                   std::vector<float>(waiting * outputRings.size())};
    float* to = saved.history.data();
    for (int copy = 0; copy < copies; ++copy) {
        to = std::copy(memoryOf(copy) + plan.recurrentBegin, memoryOf(copy) + plan.recurrentEnd, to);
        for (const Tape& tape : plan.tapes)
            to = tape.saveHistory(memoryOf(copy), frames[tape.stage], to);
    }
    for (size_t channel = 0; channel < outputRings.size(); ++channel)
        outputRings[channel].peek(saved.output.data() + channel * waiting, waiting);
    return saved;
}

bool State::fits(const Snapshot& saved) const {
    // Far beyond any real stream, and low enough that no count of elements overflows.
    constexpr int64_t mostSamples = int64_t{1} << 44;
    if (saved.inputSamples < 0 || saved.inputSamples > mostSamples || saved.knobs.size() != knobValues.size() ||
        saved.history.size() != historySize())
        return false;
    std::vector<int64_t> then(frames.size(), saved.inputSamples);
    for (size_t index = 1; index < then.size(); ++index)
        then[index] = plan.stages[index].framesPossible(then.data());
    const auto waitingNow = static_cast<int64_t>(outputRings.front().available());
    const int64_t waiting = waitingNow + (then.back() - then.front()) - (outputSamples() - inputSamples());
    return std::ssize(saved.output) == waiting * std::ssize(outputRings);
}

void State::seek(int64_t samples) noexcept {
    for (size_t index = 0; index < frames.size(); ++index) {
        const Stage& stage = plan.stages[index];
        frames[index] = index == 0 ? samples : stage.framesPossible(frames.data());
        for (int32_t i = stage.firstCursor; i < stage.endCursor; ++i)
            if (const Tape* tape = plan.cursors.tape[i])
                cursors[i] = tape->offsetOf(plan.cursors.firstElement[i] +
                                            frames[index] % tape->ringSize * plan.cursors.advance[i]);
    }
}

void State::restore(const Snapshot& saved) noexcept {
    endedAtSamples = notEnded;
    seek(saved.inputSamples);
    const float* from = saved.history.data();
    for (int copy = 0; copy < copies; ++copy) {
        std::copy_n(from, recurrentState().size(), memoryOf(copy) + plan.recurrentBegin);
        from += recurrentState().size();
        for (const Tape& tape : plan.tapes)
            from = tape.loadHistory(memoryOf(copy), frames[tape.stage], from);
    }
    const size_t waiting = saved.output.size() / outputRings.size();
    for (size_t channel = 0; channel < outputRings.size(); ++channel) {
        outputRings[channel].clear();
        outputRings[channel].write(saved.output.data() + channel * waiting, waiting);
    }
}

} // namespace tactus::runtime
