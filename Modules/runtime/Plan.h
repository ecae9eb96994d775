#pragma once

#include "runtime/Arena.h"
#include "runtime/PlanFacts.h"
#include "runtime/Step.h"
#include "runtime/Tape.h"

#include <limits>

namespace tactus::runtime {

/// The input samples that a plan is laid out for. Longer blocks are cut up, which keeps the work in cache.
inline constexpr int pulseSamples = 64;

/// What one stage needs of an earlier one, whose frames are `supply` units each: its own frame j can be made
/// once `j * demand + reach` units, and at least `opensAtFrame` frames, exist.
struct Dependency {
    int stage;
    int64_t supply, demand, reach;
    int64_t opensAtFrame = 0;
};

/// Steps that always make the same number of frames.
struct Stage {
    /// Steps, and then the tape that they have filled, if any.
    struct Run {
        std::span<const Step> steps;
        const Tape* filled;
    };

    std::vector<Dependency> dependencies;
    std::vector<Run> runs;
    int32_t mostFrames; ///< in one run of the steps
    int32_t firstCursor, endCursor;
    std::vector<const Tape*> awaitedStarts; ///< its tapes whose left edge is made of their first frames

    /// How many frames it can have made, given how many each earlier stage has.
    int64_t framesPossible(const int64_t* frames) const noexcept {
        int64_t possible = std::numeric_limits<int64_t>::max();
        for (const Dependency& on : dependencies) {
            const int64_t spare = frames[on.stage] * on.supply - on.reach;
            if (spare < 0 || frames[on.stage] < on.opensAtFrame)
                return 0;
            possible = std::min(possible, (on.demand == 1 ? spare : spare / on.demand) + 1);
        }
        return possible;
    }
};

/// The positions in tapes that move as their stage makes frames, one array for each property.
struct CursorTable {
    std::vector<int32_t> advance, ringEnd, ringSize;
    std::vector<const Tape*> tape; ///< null for a cursor that does not follow a tape
    std::vector<int64_t> firstElement;
};

/// A network that is ready to stream. Immutable, and shared by all its streams.
///
/// The first stage stands for the input and the last for the output. A stream's memory holds, in order,
/// constants and what depends on knobs, recurrent state, scratch, and tapes.
struct Plan {
    PlanFacts facts;
    uint64_t fingerprint = 0; ///< of the network

    std::vector<Stage> stages;
    std::vector<Tape> tapes; ///< the first is the input's
    CursorTable cursors;
    kernels::Operand output; ///< a row for each channel
    std::function<int64_t(int64_t)> outputSamplesForLength;
    int64_t mostOutputAhead = 0; ///< by how many samples the output can outrun the input

    /// Makes the plan whose state a checkpoint of version 1 holds, if that is not this one.
    std::function<std::shared_ptr<const Plan>()> planOfVersion1;

    std::span<const Step> constantSteps; ///< run once
    std::span<const Step> knobSteps;     ///< run whenever a knob has moved
    std::span<const Step> startSteps;    ///< set the recurrent state, after the other two
    std::vector<int32_t> knobOffsets;

    std::vector<float> constants;
    int32_t recurrentBegin = 0, recurrentEnd = 0, memorySize = 0;
    bool startsSettled = false, poisonsScratch = false;
    kernels::Kernel copy = nullptr;
    Arena arena; ///< owns the steps, their arguments and the packed weights
};

} // namespace tactus::runtime
