#pragma once

#include "graph/Ops.h"
#include "pulse/program/Program.h"

/// What comes before and after a stream. It is history that is there from the start, so it costs nothing to play.
namespace tactus::pulse {

View padAlongTime(Program& program, const View& view, const graph::Pad& pad, const Shape& padded);

/// Either constant may be null.
View encloseAlongTime(Program& program, const graph::Tensor* before, const View& view, const graph::Tensor* after,
                      const Shape& enclosed);

} // namespace tactus::pulse
