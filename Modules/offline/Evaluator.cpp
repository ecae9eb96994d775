#include "offline/Evaluator.h"

#include "offline/Operators.h"

#include <algorithm>
#include <cmath>

namespace tactus::offline {

using namespace graph;

namespace {

using offline::compute;
using Inputs = std::span<const Tensor* const>;

std::vector<Tensor> run(const Graph& graph, Inputs inputs, int64_t length);

/// Runs a body once, and moves its first results to `carried`.
std::vector<Tensor> iterate(const Graph& body, Inputs arguments, std::span<Tensor> carried) {
    std::vector<Tensor> results = run(body, arguments, 0);
    std::move(results.begin(), results.begin() + std::ssize(carried), carried.begin());
    return results;
}

/// A body's first arguments: `carried`, set to their initial values, then the call's other inputs.
std::vector<const Tensor*> firstArguments(const Call& call, std::span<Tensor> carried) {
    std::vector<const Tensor*> arguments(call.inputs.begin(), call.inputs.end());
    for (size_t i = 0; i < carried.size(); ++i) {
        carried[i] = call.in(i);
        arguments[i] = &carried[i];
    }
    return arguments;
}

void compute(const Scan& op, const Call& call) {
    const std::span<Tensor> carried = call.outputs.first(op.carriedCount);
    std::vector<const Tensor*> arguments = firstArguments(call, carried);
    std::vector<Tensor> slices(op.scannedCount);
    for (int i = 0; i < op.scannedCount; ++i) {
        const Tensor& whole = call.in(op.carriedCount + i);
        slices[i] = zeros(whole.type, {whole.shape.begin() + 1, whole.shape.end()});
        arguments[op.carriedCount + i] = &slices[i];
    }
    for (int64_t step = 0; step < call.in(op.carriedCount).shape[0]; ++step) {
        for (int i = 0; i < op.scannedCount; ++i) {
            const int64_t size = std::ssize(slices[i].data);
            std::copy_n(call.in(op.carriedCount + i).data.begin() + step * size, size, slices[i].data.begin());
        }
        const std::vector<Tensor> results = iterate(*op.body, arguments, carried);
        for (size_t i = carried.size(); i < results.size(); ++i)
            std::ranges::copy(results[i].data, call.out(i).data.begin() + step * std::ssize(results[i].data));
    }
}

void compute(const Loop& op, const Call& call) {
    std::vector<const Tensor*> arguments = firstArguments(call, call.outputs);
    for (int64_t done = 0; done < op.maxIterations && call.out().data[0] != 0; ++done)
        iterate(*op.body, arguments, call.outputs);
}

// These have no inputs, and `run` reads their values where they are.
void compute(const Input&, const Call&) {}
void compute(const Constant&, const Call&) {}

std::vector<Tensor> runNode(const Graph& graph, const Node& node, Inputs inputs, int64_t length) {
    std::vector<Tensor> outputs;
    outputs.reserve(node.outputs.size());
    for (const Wire wire : node.outputs)
        outputs.push_back(zeros(graph.type(wire), extentsAt(graph.shape(wire), length)));
    // So an operator with one output can count on it having elements.
    if (std::ranges::all_of(outputs, [](const Tensor& output) { return output.data.empty(); }))
        return outputs;
    const Call call{inputs, outputs, length, timeAxis(graph.shape(node.inputs[0]))};
    std::visit([&](const auto& op) { compute(op, call); }, node.op);
    return outputs;
}

std::vector<Tensor> run(const Graph& graph, Inputs inputs, int64_t length) {
    std::vector<int> readersLeft(graph.facts.size());
    for (const Node& node : graph.nodes)
        for (const Wire wire : node.inputs)
            ++readersLeft[wire];
    for (const Wire wire : graph.outputs)
        ++readersLeft[wire];

    std::vector<Tensor> owned(graph.facts.size());
    std::vector<const Tensor*> values(graph.facts.size()), arguments;
    for (size_t i = 0; i < inputs.size(); ++i)
        values[graph.inputs[i]] = inputs[i];
    for (const Node& node : graph.nodes) {
        if (const auto* constant = std::get_if<Constant>(&node.op))
            values[node.outputs[0]] = constant->tensor.get();
        if (node.inputs.empty())
            continue;
        arguments.clear();
        for (const Wire wire : node.inputs)
            arguments.push_back(values[wire]);
        std::vector<Tensor> results = runNode(graph, node, arguments, length);
        for (size_t i = 0; i < results.size(); ++i)
            values[node.outputs[i]] = &(owned[node.outputs[i]] = std::move(results[i]));
        for (const Wire wire : node.inputs)
            if (--readersLeft[wire] == 0)
                owned[wire] = {};
    }
    std::vector<Tensor> outputs(graph.outputs.size());
    std::ranges::transform(graph.outputs, outputs.begin(), [&](Wire wire) { return *values[wire]; });
    return outputs;
}

int64_t streamLength(const Graph& graph, const std::vector<Tensor>& inputs) {
    for (size_t i = 0; i < inputs.size(); ++i) {
        const Shape& shape = graph.shape(graph.inputs[i]);
        if (const int axis = timeAxis(shape); axis >= 0 && axis < std::ssize(inputs[i].shape)) {
            const Dim& dim = shape[axis];
            const double periods = (static_cast<double>(inputs[i].shape[axis]) - dim.realAt(0)) / dim.growthPerPeriod();
            return std::max<int64_t>(0, std::llround(periods * static_cast<double>(dim.period())));
        }
    }
    return 0;
}

} // namespace

std::vector<Tensor> evaluate(const Graph& graph, const std::vector<Tensor>& inputs) {
    if (inputs.size() != graph.inputs.size())
        throw ModelError("the network takes " + std::to_string(graph.inputs.size()) + " inputs, not " +
                         std::to_string(inputs.size()));
    const int64_t length = streamLength(graph, inputs);
    std::vector<const Tensor*> arguments;
    for (size_t i = 0; i < inputs.size(); ++i) {
        const Shape& shape = graph.shape(graph.inputs[i]);
        if (inputs[i].shape != extentsAt(shape, length) || std::ssize(inputs[i].data) != elementCount(inputs[i].shape))
            throw ModelError("input " + std::to_string(i) + " has shape " + text(toShape(inputs[i].shape)) + " and " +
                             std::to_string(inputs[i].data.size()) + " values, where the network takes " + text(shape));
        arguments.push_back(&inputs[i]);
    }
    return run(graph, arguments, length);
}

Builder foldingBuilder() {
    return Builder([](const Graph& graph, const Node& node, Inputs inputs) { return runNode(graph, node, inputs, 0); });
}

} // namespace tactus::offline
