#pragma once

#include "formats/onnx/Call.h"

/// Changes of rate along time: as Resize states them, and as PyTorch's dynamo exporter spells them out, with
/// indices and weights that it computes from a Range.
namespace tactus::formats::onnx {

/// `up` frames come out for each `down` that go in.
struct RateChange {
    static constexpr int64_t largestTerm = 4096;

    /// From one length of a stream to another.
    RateChange(const Dim& size, const Dim& count);

    int64_t up, down;
};

/// `count` frames, where frame j weighs input i by `response[j * down - i * up - offset]`. Frames beyond either
/// end repeat the edge. An empty response stands for `up` ones, which holds each input.
Wire resample(Builder& builder, Wire x, int axis, const Dim& count, int64_t offset, std::vector<double> response);

/// Gathers along time, if the list of `indices` holds or skips frames at a steady rate.
std::optional<Wire> gatherAtSteadyRate(Call& call, Wire data, Wire indices, int axis);

/// Whether `wire` is a short piecewise-linear calculation on a Range over time, and on nothing else.
bool dependsOnlyOnPosition(const Call& call, Wire wire);

/// Such a wire as a repeated constant if it is periodic, as interpolation weights are; else `wire`. Computed from
/// a position in float32, the weights would be wrong after a few minutes.
Wire asPattern(Call& call, Wire wire);

/// `x * weights`, if `weights` is such a pattern after a few zeros. Interpolation's first outputs give their second
/// frame no weight, and must not wait for it.
std::optional<Wire> weighAfterZeros(Builder& builder, Wire x, Wire weights);

} // namespace tactus::formats::onnx
