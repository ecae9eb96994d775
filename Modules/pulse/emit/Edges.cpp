#include "pulse/emit/Edges.h"

#include "graph/Limits.h"
#include "pulse/emit/Moves.h"

#include <cstring>

namespace tactus::pulse {
namespace {

using runtime::Edge;

bool accepts(const Edge& edge, float value) {
    return edge.mode == Edge::Mode::None || (edge.mode == Edge::Mode::Value && edge.value == value);
}

/// Whether the frames just outside the view are outside its buffer too, where `value` can stand.
bool canPadInPlace(const Buffer& buffer, const View& view, bool before, bool after, float value) {
    if (!buffer.frames)
        return false;
    const auto [first, end] = view.columns();
    const Dim pastEnd = view.shape[view.timeAxis()] * view.advance() + first - *buffer.frames * buffer.frameSize;
    return (!before || (accepts(buffer.start, value) && end <= view.advance())) &&
           (!after || (accepts(buffer.end, value) && min(pastEnd, 0) == 0));
}

View copyWithBrake(Program& program, const View& view, const std::optional<View>& brake) {
    const View copy = program.allocate(view.type, view.shape, naturalOrder(view));
    program.emit({view, brake.value_or(view)}, {copy}, [=](Linker& linker) { linkCopy(linker, view, copy); });
    return copy;
}

Edge edgeOf(const graph::Tensor* frames, const View& view, const Buffer& buffer) {
    if (!frames || frames->data.empty())
        return {};
    Edge edge{Edge::Mode::Frames, 0, frames->shape[view.timeAxis()]};
    edge.contents.resize(frames->data.size() * floatsPer(view.type));
    Extents index(view.rank(), 0);
    for (const double value : frames->data) {
        int64_t offset = 0;
        for (int axis = 0; axis < view.rank(); ++axis)
            offset += index[axis] * view.strides[axis];
        float* to = &edge.contents[rowOf(offset) * edge.frames * buffer.frameSize + columnOf(offset)];
        if (view.type == Type::Int)
            std::memcpy(to, &value, sizeof value);
        else
            *to = static_cast<float>(value);
        graph::nextIndex(index, frames->shape);
    }
    return edge;
}

} // namespace

View padAlongTime(Program& program, const View& view, const graph::Pad& pad, const Shape& padded) {
    const int64_t before = pad.before.value(), after = (padded[pad.axis] - view.shape[pad.axis] - before).greatest();
    const auto value = static_cast<float>(pad.value);
    const bool constant = pad.mode == graph::PadMode::Constant;
    const std::optional<View> brake = after > 0 ? program.brakeFor(view) : std::nullopt;
    const bool inPlace =
        constant && !brake && canPadInPlace(program.buffers[view.buffer], view, before > 0, after > 0, value);
    const View own = inPlace ? view : copyWithBrake(program, view, brake);

    const Edge::Mode mode = constant                           ? Edge::Mode::Value
                            : pad.mode == graph::PadMode::Edge ? Edge::Mode::Repeat
                                                               : Edge::Mode::Reflect;
    Buffer& buffer = program.buffers[own.buffer];
    if (before > 0)
        buffer.start = {mode, value, before};
    if (after > 0)
        buffer.end = {mode, value, constant ? limits::stateElements : after};
    return own.sliced(pad.axis, -before, padded[pad.axis]);
}

View encloseAlongTime(Program& program, const graph::Tensor* before, const View& view, const graph::Tensor* after,
                      const Shape& enclosed) {
    const View own = copyWithBrake(program, view, after ? program.brakeFor(view) : std::nullopt);
    Buffer& buffer = program.buffers[own.buffer];
    buffer.start = edgeOf(before, own, buffer);
    buffer.end = edgeOf(after, own, buffer);
    return own.sliced(view.timeAxis(), -buffer.start.frames, enclosed[view.timeAxis()]);
}

} // namespace tactus::pulse
