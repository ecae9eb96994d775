#pragma once

#include "graph/Tensor.h"

#include <optional>
#include <utility>

namespace tactus::pulse {

using graph::Dim;
using graph::Extents;
using graph::Shape;
using graph::Type;

/// An offset into a buffer is `row * rowUnit + column`, so views can be made before the length of a row is known.
/// A stream's time runs along the columns, without end.
inline constexpr int64_t rowUnit = int64_t{1} << 36;

inline int64_t rowOf(int64_t offset) {
    return (offset + rowUnit / 2) >> 36;
}
inline int64_t columnOf(int64_t offset) {
    return offset - rowOf(offset) * rowUnit;
}

/// Axes from the outermost in memory to the innermost.
using Order = std::vector<int>;

/// Where a wire's elements lie, in floats. Layout changes, slices, windows and left padding only make new views.
/// A view whose time axis has stride 0 is the same at every moment.
struct View {
    int buffer = -1;
    Type type = Type::Float;
    int64_t offset = 0;
    Shape shape;
    Extents strides;

    int rank() const { return static_cast<int>(shape.size()); }
    int timeAxis() const { return graph::timeAxis(shape); }
    /// Columns from one frame to the next.
    int64_t advance() const { return timeAxis() < 0 ? 0 : strides[timeAxis()]; }
    bool isEmpty() const;
    /// The first column of frame 0, and one past its last.
    std::pair<int64_t, int64_t> columns() const;
    /// Whether `axis` can lie in vector lanes as it is.
    bool isAdjacentAlong(int axis) const { return strides[axis] == 1 || shape[axis] == 1; }
    Order order() const;

    View transposed(const Order& axes) const;
    View sliced(int axis, int64_t begin, const Dim& count, int64_t step = 1) const;
    /// Slides along `axis`, and adds a last axis for the window's elements.
    View windowed(int axis, const Dim& count, int64_t shift, int64_t size, int64_t stride) const;
    View broadcastTo(const Shape& to) const;
    /// With each repeated axis cut to size 1.
    View withoutRepeats() const;
    View withoutAxis(int axis) const;
    /// Nothing if the elements would have to move.
    std::optional<View> reshaped(const Shape& to) const;

    bool operator==(const View&) const = default;
};

inline int64_t floatsPer(Type type) {
    return type == Type::Int ? 2 : 1;
}

/// A dense view, in no buffer, whose axes lie in `order`.
View denseView(Type type, const Shape& shape, const Order& order);

/// A stage that gets fewer frames than this from a pulse may run on up to this many, when a long block brings them.
inline constexpr int64_t batchFrames = 16;

/// The most frames that a time axis of this size brings from a pulse, or a fixed axis's size.
int64_t pulseExtent(const Dim& size);
Extents pulseExtents(const Shape& shape);

Order rowMajor(int rank);
/// `order` with `axis` innermost, and time outermost unless it is `axis`.
Order withInnermost(Order order, int axis, const Shape& shape);

} // namespace tactus::pulse
