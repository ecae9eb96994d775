#pragma once

#include "formats/onnx/Call.h"

/// Building blocks that several families of operators share.
namespace tactus::formats::onnx {

Dim product(const Shape& shape, size_t begin = 0, size_t end = SIZE_MAX);
/// begin, begin + 1, ..., end - 1
std::vector<int> axisRange(int begin, int end);
/// Gives a list of values, one for each index of `axis`, the rank that broadcasts along it.
Term alongAxis(Builder& builder, Wire list, int axis, int rank);
Wire zeros(Builder& builder, Type type, Shape shape);
/// Slice `index` of `axis`, without that axis.
Wire pick(Builder& builder, Wire x, int axis, const Dim& index);
/// Joins tensors along a new axis.
Wire stack(Builder& builder, Wires parts, int axis);
/// Cuts `axis` into consecutive parts.
Wires split(Builder& builder, Wire x, int axis, const std::vector<Dim>& sizes);
/// Repeats each slice of `axis`, `times` in a row.
Wire repeatEach(Builder& builder, Wire x, int axis, int64_t times);

/// An activation with the parameters that ONNX calls alpha and beta. `name` is an operator's or, in a
/// recurrent layer, an activation's, in lower case.
struct Activation {
    Term (*apply)(Term x, double alpha, double beta);
    std::optional<double> alpha, beta; ///< the defaults, of the parameters that it takes
};
const Activation& activation(Text name);
Term softmax(Term x, const std::vector<int>& axes);

/// Maps (carried..., one slice of each scanned...) to (carried..., outputs...). Other outer wires must be
/// read through `Scope::capture`.
using Step = std::function<Wires(Scope&, const Wires&)>;
/// A Scan of `step` along axis 0 of `scanned`. Returns (carried..., stacked outputs...).
Wires scanSteps(Scope& scope, const Wires& carried, const Wires& scanned, const Step& step);
/// The same or, if each step works on whole streams, a copy of `step` for each slice.
Wires recur(Scope& scope, const Wires& carried, const Wires& scanned, const Step& step);
/// The Ints 0, 1, ..., count - 1. The count may grow with the audio.
Wire counter(Scope& scope, const Dim& count);

/// A fixed-length export writes out what it made from the length, such as zeros or a count of frames. If `x` is
/// such a constant beside a tensor of shape `stream`, returns it for any length; else returns `x`.
Wire stretchedAlongTime(Call& call, Wire x, const Shape& stream);

/// Indices that rise evenly along the time axis of their tensor: frame j is `first + j * step`.
struct Ramp {
    Wire first, step; ///< constants of the tensor's shape, with a size of 1 along `axis`
    int axis;
    Shape shape;
};
/// Recognises indices for an axis of `size` that are a `counter` under linear arithmetic or, in a fixed-length
/// export, such indices written out.
std::optional<Ramp> asRamp(const Call& call, Wire indices, const Dim& size);

} // namespace tactus::formats::onnx
