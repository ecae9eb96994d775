#pragma once

#include "graph/Ops.h"
#include "pulse/program/Program.h"

namespace tactus::pulse {

/// One layer of a stack of equal LSTMs or GRUs.
struct RecurrentLayer {
    const graph::Tensor* weights = nullptr;      ///< [G * H, H]
    const graph::Tensor* hiddenBias = nullptr;   ///< of a GRU
    std::vector<View> initialState;              ///< h, and for an LSTM c
    const graph::Tensor* inputWeights = nullptr; ///< [H, G * H], of each layer but the first
    std::vector<double> inputBias;
};

/// Returns the last layer's outputs, as graph::Recurrent has them.
std::vector<View> emitRecurrence(Program& program, graph::Recurrent op, const View& gates,
                                 const std::vector<RecurrentLayer>& layers);

} // namespace tactus::pulse
