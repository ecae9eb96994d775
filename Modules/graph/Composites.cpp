#include "graph/Composites.h"

namespace tactus::graph {

Wire overlapAdd(Builder& builder, Wire frames, int axis, int64_t shift) {
    if (shift < 1)
        throw ModelError("frames must be laid at least 1 apart");
    const int last = builder.rank(frames) - 1;
    const int64_t size = builder.size(frames, last).value();
    const int64_t pieces = (size + shift - 1) / shift;
    const Dim count = builder.size(frames, axis);

    frames = builder.pad(frames, last, 0, pieces * shift - size);
    auto piece = [&](int64_t i) {
        return builder.pad(builder.slice(frames, last, i * shift, shift), axis, i, pieces - 1 - i);
    };
    Wire sum = piece(0);
    for (int64_t i = 1; i < pieces; ++i)
        sum = builder.add(sum, piece(i));

    const Wire laid = mergeAxes(builder, builder.moveAxis(sum, last, axis + 1), axis);
    return builder.slice(laid, axis, 0, (count - 1) * shift + size);
}

Wire splitAxis(Builder& builder, Wire x, int axis, const Shape& sizes) {
    Shape shape = builder.shape(x);
    shape.insert(shape.erase(shape.begin() + axis), sizes.begin(), sizes.end());
    return builder.reshape(x, shape);
}

Wire mergeAxes(Builder& builder, Wire x, int axis) {
    Shape shape = builder.shape(x);
    shape[axis] = shape[axis] * shape[axis + 1];
    shape.erase(shape.begin() + axis + 1);
    return builder.reshape(x, shape);
}

Wire reversed(Builder& builder, Wire x, int axis) {
    const Dim size = builder.size(x, axis);
    return builder.slice(x, axis, size - 1, size, -1);
}

} // namespace tactus::graph
