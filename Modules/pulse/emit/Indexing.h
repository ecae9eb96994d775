#pragma once

#include "graph/Ops.h"
#include "pulse/program/Program.h"

namespace tactus::pulse {

/// `known` is the indices if they are constant.
View emitGather(Program& program, const View& data, const View& indices, const graph::Tensor* known, int axis,
                const Shape& shape);

/// With `inPlace`, `data` is overwritten and returned.
View emitScatter(Program& program, const View& data, const View& indices, const graph::Tensor* known,
                 const View& updates, const graph::Scatter& scatter, bool inPlace);

} // namespace tactus::pulse
