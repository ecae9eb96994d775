#pragma once

#include "kernels/Recurrence.h"

#include <functional>
#include <vector>

namespace tactus::kernels {

/// The weights of a stack of equal LSTMs or GRUs, with gates in the order i, f, g, o or z, r, n.
struct RecurrentLayers {
    struct Layer {
        std::span<const double> weights;    ///< [G * H, H]
        std::span<const double> hiddenBias; ///< of a GRU's n
        /// [G * H, inputs] and [G * H], or empty; the inputs are the layer before, or for the first the signals.
        std::vector<double> inputWeights, inputBias;
    };

    bool lstm;
    int64_t units; ///< H
    std::vector<Layer> layers;
    std::vector<double> headWeights; ///< [H], or empty
};

/// Gives zeroed floats at the start of a cache line, which outlive the Recurrence.
using AllocateFloats = std::function<std::span<float>(size_t count)>;

struct PackedLayers {
    Kernel kernel; ///< takes a twin
    std::vector<Recurrence::Block> blocks;
    const float* headWeights;
    bool outgrowsCache;
};

/// Lays the stack out as one wide layer, the way that one instruction set's kernel reads it.
PackedLayers pack(const RecurrentLayers& stack, InstructionSet set, const AllocateFloats& allocate);

} // namespace tactus::kernels
