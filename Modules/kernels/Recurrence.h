#pragma once

#include "kernels/Kernel.h"

#include <span>

namespace tactus::kernels {

/// LSTM or GRU layers. One step is bound by its own latency, so independent work is interleaved with it:
/// two streams or batch rows at a time, and stacked layers one step apart as if they were one wide layer.
struct Recurrence {
    enum class Form {
        Single,
        Double, ///< the first of two blocks that read the same units, and are summed together
        Half    ///< it fills at most half a vector, so its `weights` have four sums in two vectors
    };
    /// One vector of units.
    struct Block {
        int32_t firstInput, endInput; ///< the units whose last values it reads
        /// Rows of one vector for each of four sums: the biases, then the weights of each of `signals`. The sums are
        /// i, f, g, o for an LSTM, and z, r, the hidden part of n, and the rest of n for a GRU.
        /// Those that go through a sigmoid are halved.
        const float* startWeights;
        /// A row of the same kind for each unit that it reads, with `RecurrenceLayout::sums` sums.
        const float* weights;
        Form form;
    };
    struct Sequence : Operand { ///< a row is a step
        int32_t batchStride = 0;
    };

    Count steps, batch;
    int32_t layers, unitsPerLayer;
    std::span<const Block> blocks;
    Sequence gates; ///< the first layer's input projection, gate after gate
    /// A few inputs whose projection is added to `gates` here, where there is time to spare for it.
    Sequence signals;
    int32_t signalCount, signalStride;
    Sequence output; ///< all layers' units, of which only the last layer's belong to the row's step
    /// A row for each of the batch, of three parts, each `stateStride` long: h, c, and room to work in.
    Operand state;
    int32_t stateStride;
};

struct RecurrenceLayout {
    Kernel kernel; ///< takes a twin
    int lanes, sums;
};

RecurrenceLayout recurrenceLayout(InstructionSet set, bool lstm, bool stacked);

} // namespace tactus::kernels
