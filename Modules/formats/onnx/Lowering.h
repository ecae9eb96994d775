#pragma once

#include "formats/onnx/Call.h"
#include "graph/Composites.h"

/// Building blocks that several families of operators share.
namespace tactus::formats::onnx {

/// The least value of a size that wobbles with the audio's length but does not grow.
Dim leastOf(const Dim& size);
/// How many times faster `a` grows than `b`.
double ratioOfRates(const Dim& a, const Dim& b);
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

/// Lowers a Loop that runs once for each frame: `trips` times, or until a counter reaches a length.
Values loopOverTime(Call& call, const std::optional<Dim>& trips);
/// In such a loop, the frame that `stream` is a broadcast of, with a size of 1 along time.
Wire presentFrame(const Scope& scope, Wire stream);
/// Slices `indices` of `axis`, which may be time.
Wire gatherAxis(Call& call, Wire data, Wire indices, int axis);
/// A sequence of the frames along axis 0 of `stream`.
Value frameSequence(Wire stream);

/// A value as a single Bool, and that Bool if it is known at load.
Wire asCondition(Builder& builder, const Value& value);
std::optional<bool> knownTruth(const Builder& builder, Wire condition);
/// Chooses between two results that have both been computed, so that the work is the same for either.
Wire either(Builder& builder, Wire condition, const Value& ifTrue, const Value& ifFalse);
Wires wiresOf(const Values& values);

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

} // namespace tactus::formats::onnx
