#pragma once

#include "kernels/Kernel.h"

#include <algorithm>
#include <span>

namespace tactus::kernels {

/// LSTM or GRU layers. One step is bound by its own latency, so independent work is interleaved with it:
/// two streams or batch rows at a time, stacked layers one step apart as if they were one wide layer, and the
/// narrow products before and after the layers.
struct Recurrence {
    /// How a block is summed, unless blocks are in groups.
    enum class Form {
        Single,
        Double, ///< one of two blocks that read the same units, and are summed together
        Half    ///< it fills at most half a vector, so its `weights` have four sums in two vectors
    };
    /// One vector of units. Each unit has four sums: i, f, g and o for an LSTM, and for a GRU r, the hidden part
    /// of n, the rest of n, and z. Those that go through a sigmoid are scaled by `sumScale`.
    struct Block {
        int32_t firstQuad, quads; ///< the units whose last values it reads, in fours
        /// Rows of one vector for each sum: the biases, then the weights of each of `signals`.
        const float* startWeights;
        /// A row of the same kind for each unit that it reads, without the third sum in an unstacked GRU. If there is
        /// just one block the rows are diagonals: in row 4q + j, lane 4k + i weighs unit (i + j) % 4 of quad
        /// (k + q) % `quads`.
        const float* weights;
        Form form;
    };
    struct Sequence : Operand { ///< a row is a step
        int32_t batchStride = 0;
    };
    /// One weighted sum of the last layer's units for each step. For a batch of one.
    struct Head {
        const float* weights = nullptr; ///< a vector for each block, or null for no head
        float bias = 0;
        Operand output, addend; ///< with adjacent steps
        bool hasAddend = false;
    };

    Count steps, batch;
    int32_t layers, unitsPerLayer;
    std::span<const Block> blocks;
    bool outgrowsCache; ///< every other step then takes the blocks backwards, starting with the weights last used
    Sequence gates;     ///< the first layer's input projection, gate after gate
    /// A few inputs whose projection is added to `gates` here, where there is time to spare for it.
    Sequence signals;
    int32_t signalCount, signalStride;
    bool signalsAreFinite;
    Sequence output; ///< all layers' units, of which only the last layer's belong to the row's step
    bool hasOutput;
    Head head;
    /// A row for each of the batch, of three parts, each `stateStride` long: h, c, and room to work in.
    Operand state;
    int32_t stateStride;
    Operand openings; ///< two rows to work in, each four times `stateStride` long
};

/// Which gate a sum belongs to, in the order i, f, g, o or z, r, n.
constexpr int gateOfSum(bool lstm, int sum) {
    return lstm ? sum : sum == 0 ? 1 : sum == 3 ? 0 : 2;
}

/// A sigmoid is made as 1 / (1 + 2^x). A GRU wants 1 - z, which that form gives more exactly than z.
constexpr double sumScale(bool lstm, int sum) {
    constexpr double log2OfE = 1.4426950408889634;
    return gateOfSum(lstm, sum) == 2 ? 1 : !lstm && sum == 3 ? log2OfE : -log2OfE;
}

/// With few registers, blocks are summed in groups of three, after one or two pairs, so that none is left alone. The
/// blocks of a group read the same units.
constexpr int blocksInGroup(int blocksLeft) {
    return blocksLeft % 3 == 0 ? 3 : std::min(blocksLeft, 2);
}

struct RecurrenceLayout {
    Kernel kernel; ///< takes a twin
    int lanes;
    bool inGroups;
};

/// `units` counts those of all layers.
RecurrenceLayout recurrenceLayout(InstructionSet set, bool lstm, bool stacked, int64_t units);

} // namespace tactus::kernels
