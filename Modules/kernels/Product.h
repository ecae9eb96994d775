#pragma once

#include "kernels/Kernel.h"

#include <optional>
#include <span>

namespace tactus::kernels {

/// Which axis of a Product's output lies in the vector lanes; the other one makes its rows.
enum class Lanes {
    Positions, ///< weights are broadcast, so every lane works at any width; inputs have adjacent positions
    Channels,  ///< inputs are broadcast, so they may lie anywhere; for wide layers on few positions
    Depthwise  ///< as Channels, but each output channel reads its own input channel, and those are adjacent
};

enum class Activation { None, PRelu, Tanh, Gate, Silu };

/// Inputs of a Product that share a base address.
struct Term {
    Operand input; ///< its rowStride is from one position to the next, unless positions are in the lanes
    int32_t count;
    const int32_t* offsets;
};

/// Adjacent output channels that are computed together. Its terms leave out the inputs that all its
/// channels weigh by zero, which is all that grouped and banded layers need.
struct Panel {
    int32_t firstChannel, channels;
    std::span<const Term> terms;
    /// Rows of `panelStride` floats: the biases, the PRelu slopes, then the weights of each input.
    const float* weights;
};

/// One panel of a convolution or matrix product with what follows it, made in registers:
/// y = activation(bias + sum of weight * input + addend) * factor + residual; sum = summand + y.
struct Product {
    struct Optional : Operand {
        bool present = false;
    };

    /// A second product, of y alone, made while y is still in registers. With Lanes::Positions and all channels only.
    struct Follower {
        int32_t channels = 0;
        const float* weights; ///< for each channel, the bias and then a weight for each channel of y
        Operand output;
        Optional addend;
    };

    Panel panel;
    Count positions;
    bool mayOverwriteLanes; ///< the rest of the last vector of each output row is free
    Activation activation;
    Optional output, addend, factor, residual, summand, sum;
    Follower follower;
    /// Weights that are computed at run time, a row for each input, with adjacent channels. With
    /// Lanes::Channels only; the panel then holds just biases and slopes.
    Optional weights;
};

/// How one instruction set wants a Product's panels.
struct PanelLayout {
    int mostChannels;
    int channelMultiple; ///< `panelStride` is the panel's channels, rounded up to this
    Kernel (*kernelFor)(int channels);
    /// If it is set, the first kernel only leaves the sums in `output`, even where that is not `present`. This gives
    /// the kernel that does the rest, or null if nothing is left.
    Kernel (*secondKernelFor)(const Product& product) = nullptr;
};

PanelLayout panelLayout(InstructionSet set, Lanes lanes);

/// A quicker layout for groups of so many channels and inputs, if there is one. It needs Lanes::Positions and
/// `mayOverwriteLanes`, and takes no follower.
std::optional<PanelLayout> twoPassLayout(InstructionSet set, int64_t channels, int64_t inputs);

} // namespace tactus::kernels
