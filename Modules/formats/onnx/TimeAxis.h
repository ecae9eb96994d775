#pragma once

#include "formats/onnx/Call.h"

/// Exporters describe time in ways that only suit a whole signal: by tensors of indices, by constants as long as
/// the example audio, and merged into a batch. These functions recover a time axis that can stream.
namespace tactus::formats::onnx {

/// Indices that rise evenly with time: those of frame j are `first + j * step`.
struct Ramp {
    Wire first, step; ///< constants of the tensor's shape, with a size of 1 along `axis`
    int axis;         ///< -1 in a loop over time, where j is the iteration
    Shape shape;
};

/// Recognises indices into an axis of `size` that are a Range or a loop's iteration under linear arithmetic or,
/// in a fixed-length export, such indices written out.
std::optional<Ramp> asRamp(const Call& call, Wire indices, const Dim& size);

/// Whether `node` counts the frames for a Range.
bool isRange(const Node& node);

/// Lengthens a constant that repeats itself over most of axis 0 to `size`, and keeps its two ends.
std::optional<Wire> stretchedPattern(Call& call, Wire x, const Dim& size);

/// The value of a constant whose elements are all equal.
std::optional<double> uniformValue(const Builder& builder, Wire x);

/// A fixed-length export writes out what it made from the length: zeros, a count of frames, the overlap of
/// windows. If `x` is such a constant beside a tensor of shape `stream`, returns it for any length; else `x`.
Wire stretchedAlongTime(Call& call, Wire x, const Shape& stream);

/// Applies `compute`, which treats each index of the time axis alone and alike, to `operands`. If one was
/// reshaped so that other axes come before time within one axis, as in [bins * T, channels], then `compute` sees
/// them apart, and the Reshape that later parts them again cancels out.
Wire withTimeApart(Builder& builder, Wires operands, const std::function<Wire(const Wires&)>& compute);

} // namespace tactus::formats::onnx
