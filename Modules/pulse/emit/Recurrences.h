#pragma once

#include "graph/Ops.h"
#include "pulse/program/Program.h"

namespace tactus::pulse {

/// One layer of a stack of equal LSTMs or GRUs.
struct RecurrentLayer {
    const graph::Tensor* weights = nullptr;    ///< [G * H, H]
    const graph::Tensor* hiddenBias = nullptr; ///< of a GRU
    std::vector<View> initialState;            ///< h, and for an LSTM c
    /// [G * H, inputs] and [G * H]; the inputs are the layer before, or for the first layer the signals, if any.
    std::vector<double> inputWeights, inputBias;
};

/// The first layer's gates are `gates` plus the projection of `signals` [steps, batch, inputs]. Returns the last
/// layer's outputs, as graph::Recurrent has them.
std::vector<View> emitRecurrence(Program& program, graph::Recurrent op, const View& gates,
                                 const std::optional<View>& signals, const std::vector<RecurrentLayer>& layers);

} // namespace tactus::pulse
