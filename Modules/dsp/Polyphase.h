#pragma once

#include "kernels/InstructionSet.h"

#include <vector>

namespace tactus::dsp {

/// A resampling filter. Row r holds the taps, oldest first, for an output `r / rows` of a sample after its newest
/// input. Rates with a small common multiple have a row for each phase; others interpolate between rows.
struct Polyphase {
    /// Rows are padded to a multiple of this.
    static constexpr int tapGroup = 8;
    /// The length of a row when the rates are close, as 44.1 and 48 kHz are. This much of each row is unrolled.
    static constexpr int leastTaps = 4 * tapGroup;

    /// Where the next output lies: `phase / phases` of a sample after the last of the inputs from `first` on.
    struct Position {
        int first = 0, phase = 0;
    };
    /// Makes `count` outputs, and moves `position` past them.
    using Kernel = void (*)(const Polyphase&, const float* input, Position& position, float* output,
                            int count) noexcept;
    static Kernel kernelFor(kernels::InstructionSet set);

    int phases = 1, step = 1; ///< each output moves on by `step / phases` inputs
    int rows = 1, taps = 0;
    std::vector<float> table; ///< `rows + 1` rows
};

} // namespace tactus::dsp
