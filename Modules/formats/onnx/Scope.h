#pragma once

#include "formats/onnx/Proto.h"
#include "graph/Builder.h"

#include <functional>
#include <unordered_map>

namespace tactus::formats::onnx {

using namespace graph;
using Wires = std::vector<Wire>;

/// What an ONNX name stands for while a graph is lowered.
struct Value {
    Value() = default; ///< an optional input that was left out
    Value(Wire tensor) : wire(tensor) {}

    bool isTensor() const { return wire >= 0; }
    bool isPlain() const { return isTensor() && !symbolic; }

    Wire wire = -1;
    /// Set for shape arithmetic that depends on the audio's length, to the type of its elements. `wire` is
    /// then a constant of indices into Context::sizes, so operators that only move elements work unchanged.
    std::optional<Type> symbolic;
    std::shared_ptr<const std::vector<Value>> sequence;
    /// Set for a sequence with an item for each frame. `sequence` then holds them as one stream, along axis 0.
    bool ofFrames = false;
    /// Why the value could not be made. That only matters if a wanted output depends on it.
    std::shared_ptr<const std::string> failure;
    ElementType storedType = ElementType::Undefined; ///< where it is known; quantisation saturates to it
};
using Values = std::vector<Value>;

/// How a graph that was exported for one length of audio is read for any length.
struct FixedLength {
    int64_t samples;
    /// Whether a slice of less than half of the time axis is still a stream, rather than a few frames at one end.
    bool shortSlicesStream = false;
};

/// What all the scopes of one lowering share.
struct Context {
    const ModelProto& model;
    const ExternalData& externalData;
    std::optional<FixedLength> fixedLength;
    std::vector<Dim> sizes{0};
    int64_t steps = 0, failures = 0;
    bool countsFrames = false; ///< whether any Range has run along time yet

    /// Counts the importer's own work, which folding and unrolling could make endless. Throws past the limit.
    void spend(int64_t count);
};

/// The body of a Loop that runs once for each frame. There a stream is the present frame, broadcast along time:
/// reading or writing it at `iteration` leaves only the frame, and any other use leaves a stream, which is refused.
struct LoopOverTime {
    Wire iteration = -1;
    std::set<Wire> written; ///< the streams that differ from another only in the present frame
};

/// The names of one ONNX graph, and the builder that its nodes go to.
class Scope {
public:
    Scope(Context& shared, Builder& target);
    /// A subgraph, which also sees the names of `outer`. If `target` is a nested builder, the outer wires that
    /// it reads become its further inputs.
    Scope(Scope& outer, Builder& target);

    /// Lowers `graph`. An output that could not be made carries its failure.
    Values run(const GraphProto& graph, const Values& inputs);

    Value lookUp(Text name);
    /// `value` of the outer scope, as this one's builder sees it.
    Value capture(const Value& value);
    /// The outer wires behind the inputs that `capture` has added, in order.
    const Wires& captured() const { return capturedWires; }

    /// Follows a reference to the attributes of the function's caller. Null if absent.
    const Attribute* attribute(const NodeProto& node, Text name) const;

    /// Elements of a constant or symbolic tensor. Throws for one that is only known while playing.
    std::vector<Dim> sizesOf(const Value& value) const;
    /// A constant if every size is one, else a symbolic tensor.
    Value fromSizes(Type type, Extents shape, const std::vector<Dim>& sizes);
    /// A constant or symbolic tensor as a symbolic one.
    Value asSymbolic(const Value& value);
    /// The sizes that a wire of indices stands for, as from `fromSizes`.
    Value fromIndices(Type type, Wire indices);

    Context& context;
    Builder& builder;
    int64_t opset;
    LoopOverTime* loopOverTime = nullptr;

private:
    Values lower(const NodeProto& node, const Values& inputs);
    Values call(const FunctionProto& function, const NodeProto& node, Values inputs);

    Scope* parent = nullptr;
    int depth = 0;
    std::unordered_map<Text, Value> names;
    std::unordered_map<Text, const TensorProto*> initializers;
    std::shared_ptr<const std::map<Text, const Attribute*>> callerAttributes;
    std::map<Wire, Wire> innerWires;
    Wires capturedWires;
};

/// Throws the first failure among `values`.
void requireMade(const Values& values);
/// The wire of a tensor that exists while playing; throws ModelError for any other value.
Wire wireOf(const Value& value);
/// A constant from the file. Throws ModelError if it holds NaN.
Value storedConstant(Scope& scope, const TensorProto& tensor);

/// The operators that the model uses and the importer lacks.
std::set<std::string> unknownOperators(const ModelProto& model);

} // namespace tactus::formats::onnx
