#include "formats/onnx/Scope.h"

#include "formats/onnx/Call.h"
#include "graph/Limits.h"

#include <algorithm>
#include <cmath>

namespace tactus::formats::onnx {
namespace {

std::string fullName(const NodeProto& node) {
    return printable(node.domain) + (node.domain.empty() ? "" : ".") + printable(node.operatorName);
}

const FunctionProto* findFunction(const ModelProto& model, const NodeProto& node) {
    const auto found = model.functions.find({node.domain, node.operatorName, node.overload});
    return found == model.functions.end() ? nullptr : &found->second;
}

const Operator* findOperator(const NodeProto& node) {
    const auto found = operators().find(node.domain.empty() ? std::string(node.operatorName) : fullName(node));
    return found == operators().end() ? nullptr : &found->second;
}

/// Arithmetic on a length takes time in proportion to its period, which is the product of the strides before it.
int64_t longestPeriod(const Graph& graph, const Values& values) {
    int64_t period = 1;
    for (const Value& value : values)
        if (value.isPlain())
            for (const Dim& size : graph.shape(value.wire))
                period = std::max(period, size.period());
    return period;
}

Value failed(std::string reason) {
    Value value;
    value.failure = std::make_shared<const std::string>(std::move(reason));
    return value;
}

void collectUnknown(const ModelProto& model, const GraphProto& graph, std::set<std::string>& unknown) {
    for (const NodeProto& node : graph.nodes) {
        if (!findOperator(node) && !findFunction(model, node))
            unknown.insert(fullName(node));
        for (const Attribute& attribute : node.attributes)
            if (attribute.graph)
                collectUnknown(model, *attribute.graph, unknown);
    }
}

} // namespace

const OperatorTable& operators() {
    static const OperatorTable table = [] {
        OperatorTable all;
        for (const auto family :
             {elementwiseOperators, layoutOperators, indexingOperators, generatingOperators, convolutionOperators,
              resizeOperators, productOperators, reductionOperators, recurrentOperators, signalOperators,
              sequenceOperators, controlOperators, loopOperators})
            all.merge(family());
        return all;
    }();
    return table;
}

std::set<std::string> unknownOperators(const ModelProto& model) {
    std::set<std::string> unknown;
    collectUnknown(model, model.graph, unknown);
    for (const auto& [key, function] : model.functions)
        collectUnknown(model, function.body, unknown);
    return unknown;
}

void Context::spend(int64_t count) {
    constexpr int64_t mostSteps = int64_t{1} << 21;
    steps += std::clamp<int64_t>(count, 0, mostSteps + 1);
    if (steps > mostSteps)
        throw ModelError("working out the shapes and unrolling the loops takes more than the limit of " +
                         std::to_string(mostSteps) + " steps");
}

void requireMade(const Values& values) {
    for (const Value& value : values)
        if (value.failure)
            throw ModelError(*value.failure);
}

Wire wireOf(const Value& value) {
    if (value.failure)
        throw ModelError(*value.failure);
    if (value.symbolic)
        throw ModelError("it computes with the length of the whole audio, which a stream does not have");
    if (!value.isTensor())
        throw ModelError(value.sequence ? "it is given a sequence in place of a tensor" : "an input is missing");
    return value.wire;
}

Value storedConstant(Scope& scope, const TensorProto& tensor) {
    requireWithinLimits(tensor.shape);
    scope.context.spend(elementCount(tensor.shape) / 64);
    Tensor values = decode(tensor, scope.context.externalData);
    if (std::ranges::any_of(values.data, [](double value) { return std::isnan(value); }))
        throw ModelError("the weights " + inQuotes(tensor.name) + " hold NaN, as after training that diverged");
    Value made = scope.builder.constant(std::move(values));
    made.storedType = tensor.type;
    return made;
}

Scope::Scope(Context& shared, Builder& target) : context(shared), builder(target), opset(shared.model.opset) {}

Scope::Scope(Scope& outer, Builder& target)
    : context(outer.context), builder(target), opset(outer.opset), parent(&outer), depth(outer.depth + 1),
      callerAttributes(outer.callerAttributes) {
    if (&target == &outer.builder)
        loopOverTime = outer.loopOverTime;
    // Each module of a network may be a function, so scopes nest deeper than loops do.
    constexpr int deepest = 4 * limits::nestingDepth;
    if (depth > deepest)
        throw ModelError("functions and subgraphs are nested deeper than the limit of " + std::to_string(deepest));
}

Value Scope::capture(const Value& value) {
    Builder& outer = parent->builder;
    if (&outer == &builder)
        return value;
    Value inner = value;
    if (value.sequence) {
        context.spend(std::ssize(*value.sequence));
        Values items;
        for (const Value& item : *value.sequence)
            items.push_back(capture(item));
        inner.sequence = std::make_shared<const Values>(std::move(items));
    }
    if (!value.isTensor())
        return inner;
    if (!innerWires.contains(value.wire)) {
        if (outer.constantOf(value.wire)) {
            const Origin origin = builder.currentOrigin();
            innerWires[value.wire] = builder.copyNode(outer.graph(), outer.graph().producer(value.wire), {})[0];
            builder.setOrigin(origin);
        } else {
            Shape shape = outer.shape(value.wire);
            if (loopOverTime)
                std::ranges::replace_if(shape, &Dim::grows, 1);
            innerWires[value.wire] =
                builder.broadcast(builder.input(outer.type(value.wire), shape), outer.shape(value.wire));
            capturedWires.push_back(value.wire);
        }
    }
    inner.wire = innerWires[value.wire];
    return inner;
}

Value Scope::lookUp(Text name) {
    if (name.empty())
        return {};
    if (const auto found = names.find(name); found != names.end())
        return found->second;
    if (const auto found = initializers.find(name); found != initializers.end())
        return names[name] = storedConstant(*this, *found->second);
    if (!parent)
        throw ModelError(inQuotes(name) + " is read before anything makes it: the graph has a cycle, or lacks a node");
    return capture(parent->lookUp(name));
}

const Attribute* Scope::attribute(const NodeProto& node, Text name) const {
    const auto found = std::ranges::find(node.attributes, name, &Attribute::name);
    if (found == node.attributes.end())
        return nullptr;
    if (found->reference.empty())
        return &*found;
    return callerAttributes && callerAttributes->contains(found->reference) ? callerAttributes->at(found->reference)
                                                                            : nullptr;
}

Values Scope::call(const FunctionProto& function, const NodeProto& node, Values inputs) {
    context.spend(std::ssize(function.defaults) + std::ssize(node.attributes));
    std::map<Text, const Attribute*> bound;
    for (const Attribute& fallback : function.defaults)
        bound[fallback.name] = &fallback;
    for (const Attribute& given : node.attributes)
        if (const Attribute* resolved = attribute(node, given.name))
            bound[given.name] = resolved;

    Scope inner(*this, builder);
    inner.callerAttributes = std::make_shared<const std::map<Text, const Attribute*>>(std::move(bound));
    inner.opset = function.opset != 0 ? function.opset : opset;
    inputs.resize(function.body.inputs.size());
    return inner.run(function.body, inputs);
}

Values Scope::lower(const NodeProto& node, const Values& inputs) {
    const Operator* known = findOperator(node);
    if (!known) {
        if (const FunctionProto* function = findFunction(context.model, node))
            return call(*function, node, inputs);
        throw ModelError("the operator is not supported");
    }
    Call request{*this, builder, node, inputs};
    const size_t moved = std::min(known->movedInputs, inputs.size());
    const auto symbolic = std::find_if(inputs.begin(), inputs.begin() + static_cast<ptrdiff_t>(moved),
                                       [](const Value& value) { return value.symbolic.has_value(); });
    if (symbolic - inputs.begin() == static_cast<ptrdiff_t>(moved)) {
        const int64_t nodesBefore = std::ssize(builder.graph().nodes);
        Values outputs = known->lower(request).values;
        const int64_t added = std::ssize(builder.graph().nodes) - nodesBefore;
        context.spend((added + 2) * longestPeriod(builder.graph(), inputs) / 32);
        return outputs;
    }

    for (size_t i = 0; i < moved; ++i)
        request.inputs[i] = asSymbolic(inputs[i]).wire;
    Values outputs = known->lower(request).values;
    for (Value& output : outputs)
        output = fromIndices(*symbolic->symbolic, output.wire);
    return outputs;
}

Values Scope::run(const GraphProto& graph, const Values& inputs) {
    constexpr int64_t stepsPerNode = 8, mostFailures = 32;
    if (inputs.size() != graph.inputs.size())
        throw ModelError("a subgraph takes " + std::to_string(graph.inputs.size()) + " inputs but is given " +
                         std::to_string(inputs.size()));
    context.spend(stepsPerNode + std::ssize(inputs) + std::ssize(graph.initializers) + std::ssize(graph.outputs));
    for (size_t i = 0; i < inputs.size(); ++i)
        names[graph.inputs[i].name] = inputs[i];
    for (const TensorProto& initializer : graph.initializers)
        initializers[initializer.name] = &initializer;

    const Origin outerOrigin = builder.currentOrigin();
    for (const NodeProto& node : graph.nodes) {
        context.spend(stepsPerNode + std::ssize(node.inputs) + std::ssize(node.outputs));
        const Origin origin{printable(node.name.empty() && !node.outputs.empty() ? node.outputs[0] : node.name),
                            fullName(node)};
        builder.setOrigin(origin);
        Values outputs;
        try {
            Values arguments;
            for (const Text name : node.inputs)
                arguments.push_back(lookUp(name));
            const auto broken = std::ranges::find_if(arguments, [](const Value& value) { return !!value.failure; });
            outputs = broken == arguments.end() ? lower(node, arguments) : Values(node.outputs.size(), *broken);
        } catch (const ModelError& error) {
            const std::string reason = origin.text() + ": " + error.what();
            if (++context.failures > mostFailures)
                throw ModelError(reason);
            outputs.assign(node.outputs.size(), failed(reason));
        }
        for (size_t i = 0; i < node.outputs.size(); ++i)
            names[node.outputs[i]] =
                i < outputs.size()
                    ? outputs[i]
                    : failed(origin.text() + ": its output " + std::to_string(i + 1) + " is not supported");
    }
    builder.setOrigin(outerOrigin);

    Values outputs;
    for (const ValueInfo& output : graph.outputs)
        outputs.push_back(lookUp(output.name));
    return outputs;
}

std::vector<Dim> Scope::sizesOf(const Value& value) const {
    const Tensor* known = builder.constantOf(value.symbolic ? value.wire : wireOf(value));
    if (!known)
        throw ModelError("a size, an axis or a setting depends on the audio or on a knob; it must be known at load");
    context.spend(std::ssize(known->data));
    std::vector<Dim> sizes;
    sizes.reserve(known->data.size());
    for (const double element : known->data)
        sizes.push_back(value.symbolic ? context.sizes.at(static_cast<size_t>(element)) : Dim::real(element));
    for (const Dim& size : sizes)
        context.spend(size.period() / 64);
    return sizes;
}

Value Scope::fromSizes(Type type, Extents shape, const std::vector<Dim>& sizes) {
    const bool constant = std::ranges::all_of(sizes, &Dim::isConstant);
    Tensor tensor{constant ? type : Type::Int, std::move(shape), {}};
    for (const Dim& size : sizes) {
        tensor.data.push_back(constant ? size.realAt(0) : static_cast<double>(context.sizes.size()));
        if (!constant)
            context.sizes.push_back(size);
    }
    Value made = builder.constant(std::move(tensor));
    if (!constant)
        made.symbolic = type;
    return made;
}

Value Scope::asSymbolic(const Value& value) {
    if (value.symbolic)
        return value;
    Tensor indices{Type::Int, fixedExtents(builder.shape(wireOf(value))), {}};
    for (const Dim& size : sizesOf(value)) {
        indices.data.push_back(static_cast<double>(context.sizes.size()));
        context.sizes.push_back(size);
    }
    Value made = builder.constant(std::move(indices));
    made.symbolic = builder.type(value.wire);
    return made;
}

Value Scope::fromIndices(Type type, Wire indices) {
    Value symbolic = indices;
    symbolic.symbolic = type;
    const std::vector<Dim> sizes = sizesOf(symbolic);
    return fromSizes(type, fixedExtents(builder.shape(indices)), sizes);
}

} // namespace tactus::formats::onnx
