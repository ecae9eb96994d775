#pragma once

#include "formats/onnx/Scope.h"
#include "formats/onnx/Term.h"

namespace tactus::formats::onnx {

/// One ONNX node that is being lowered. Its accessors throw ModelError for what is missing or out of range.
struct Call {
    Scope& scope;
    Builder& builder;
    const NodeProto& node;
    Values inputs;

    bool has(size_t input) const {
        return input < inputs.size() && (inputs[input].isTensor() || inputs[input].sequence);
    }
    bool wants(size_t output) const { return output < node.outputs.size() && !node.outputs[output].empty(); }
    const Value& value(size_t input) const;
    Wire in(size_t input) const { return wireOf(value(input)); }
    Term term(size_t input) const { return {builder, in(input)}; }
    /// An input that is multiplied with the audio, where an infinite constant could only give NaN.
    Wire weights(size_t input) const;
    Shape shape(size_t input = 0) const;
    int rank(size_t input = 0) const { return static_cast<int>(shape(input).size()); }

    /// Inputs that must be known at load.
    std::vector<Dim> sizes(size_t input) const { return scope.sizesOf(value(input)); }
    Dim size(size_t input) const;
    /// A list that older opsets give as an attribute and newer ones as an input. Empty if it is absent.
    std::vector<Dim> list(Text attributeName, size_t input) const;

    const Attribute* attribute(Text name) const { return scope.attribute(node, name); }
    int64_t integer(Text name, std::optional<int64_t> fallback = {}) const;
    bool flag(Text name, bool fallback = false) const { return integer(name, fallback) != 0; }
    double real(Text name, double fallback) const;
    /// `count` integers, or that many of `fallback`.
    Extents integers(Text name, size_t count, int64_t fallback) const;
    /// An attribute that is one of `choices`; the first is the default.
    Text choice(Text name, std::initializer_list<Text> choices) const;
    const GraphProto& subgraph(Text name) const;
    /// The attribute `axis`, of input 0.
    int axis(std::optional<int64_t> fallback) const { return axisOf(integer("axis", fallback), rank()); }
    /// `list("axes", input)`, each once and none negative.
    std::vector<int> axes(size_t input, int ofRank) const;

    /// Counts a negative axis from the end.
    static int axisOf(int64_t axis, int ofRank);
    /// The length that the graph was exported for, if it is one that `size` depends on.
    std::optional<int64_t> exportedLength(const Dim& size) const;
    /// A size that wobbles with the audio's length, at the length that streams stand for.
    Dim settled(const Dim& size) const;
};

/// What an operator returns: its outputs, in order.
struct Results {
    Results(Wire wire) : values{wire} {}
    Results(Term term) : values{term.wire} {}
    Results(Value value) : values{std::move(value)} {}
    Results(const Wires& wires) : values(wires.begin(), wires.end()) {}
    Results(Values all) : values(std::move(all)) {}

    Values values;
};

struct Operator {
    Results (*lower)(Call&);
    /// How many of the first inputs have their elements only moved about, so that they may be symbolic.
    size_t movedInputs = 0;
};
using OperatorTable = std::map<std::string, Operator>;

/// Every supported operator, by name. Each family is one file in operators/.
const OperatorTable& operators();
OperatorTable elementwiseOperators();
OperatorTable layoutOperators();
OperatorTable indexingOperators();
OperatorTable generatingOperators();
OperatorTable convolutionOperators();
OperatorTable resizeOperators();
OperatorTable productOperators();
OperatorTable reductionOperators();
OperatorTable recurrentOperators();
OperatorTable signalOperators();
OperatorTable sequenceOperators();
OperatorTable controlOperators();
OperatorTable loopOperators();

} // namespace tactus::formats::onnx
