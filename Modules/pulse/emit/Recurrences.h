#pragma once

#include "graph/Ops.h"
#include "kernels/RecurrentLayers.h"
#include "pulse/emit/Products.h"

namespace tactus::pulse {

/// A stack of equal LSTMs or GRUs that has been emitted.
class Recurrence {
public:
    /// The first layer's gates are `gates` plus the projection of `signals` [steps, batch, inputs]. Each layer's
    /// initial state is h, and for an LSTM c.
    Recurrence(Program& program, kernels::RecurrentLayers stack, bool reverse, const View& gates,
               const std::optional<View>& signals, const std::vector<std::vector<View>>& initialStates);

    /// The last layer's, as graph::Recurrent has them.
    std::vector<View> outputs() const;

    /// The output of `next`, made by the same kernel, if `next` only mixes the units down to one channel.
    std::optional<View> addHead(Program& program, const Linear& next);

private:
    struct Task;

    std::shared_ptr<Task> task;
    std::shared_ptr<Operation> operation;
};

} // namespace tactus::pulse
