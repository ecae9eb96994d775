// The builder's bookkeeping, and the operators that hold subgraphs.
#include "graph/Builder.h"

#include "graph/Limits.h"

#include <algorithm>

namespace tactus::graph {
namespace {

void requireShapeWithinLimits(const Shape& shape) {
    Extents frame;
    for (const Dim& dim : shape) {
        if (dim.growthPerPeriod() < 0)
            throw ModelError("an axis shrinks as the audio grows: " + text(shape));
        frame.push_back(dim.grows() ? 1 : dim.at(0));
    }
    requireWithinLimits(frame);
}

/// A fast Fourier transform spends this many operations on each value.
int64_t sumOfPrimeFactors(int64_t number) {
    int64_t sum = 0;
    for (int64_t factor = 2; factor * factor <= number; ++factor)
        for (; number % factor == 0; number /= factor)
            sum += factor;
    return sum + number;
}

/// The inputs, then each output's nodes depth first.
std::vector<int> nodesInOrderOfNeed(const Graph& graph, const std::vector<Wire>& outputs) {
    std::vector<int> order;
    std::vector<bool> seen(graph.nodes.size());
    std::vector<std::pair<int, size_t>> path; // a node, and how many of its inputs are done
    const auto enter = [&](Wire wire) {
        if (const int node = graph.facts[wire].producer; !seen[node]) {
            seen[node] = true;
            path.emplace_back(node, 0);
        }
    };
    for (const std::vector<Wire>* roots : {&graph.inputs, &outputs})
        for (const Wire root : *roots)
            for (enter(root); !path.empty();) {
                auto& [node, done] = path.back();
                if (done < graph.nodes[node].inputs.size()) {
                    enter(graph.nodes[node].inputs[done++]);
                } else {
                    order.push_back(node);
                    path.pop_back();
                }
            }
    return order;
}

double bodyWork(const Graph& body) {
    double work = 1;
    for (const Node& node : body.nodes)
        work += workOf(body, node, 0);
    return work;
}

} // namespace

double workOf(const Graph& graph, const Node& node, int64_t length) {
    auto extents = [&](Wire wire) { return extentsAt(graph.shape(wire), length); };
    auto count = [&](Wire wire) { return static_cast<double>(elementCount(extents(wire))); };
    auto size = [&](Wire wire, size_t axis) { return static_cast<double>(std::max<int64_t>(1, extents(wire)[axis])); };
    const std::vector<Wire>& in = node.inputs;
    if (in.empty())
        return 0;
    if (const auto* scan = std::get_if<Scan>(&node.op))
        return bodyWork(*scan->body) * size(in[scan->carriedCount], 0);
    if (const auto* loop = std::get_if<Loop>(&node.op))
        return bodyWork(*loop->body) * static_cast<double>(loop->maxIterations);
    const double outputs = count(node.outputs[0]);
    if (std::holds_alternative<Conv>(node.op))
        return outputs * count(in[1]) / size(in[1], 0);
    if (std::holds_alternative<ConvTranspose>(node.op))
        return outputs + count(in[0]) * count(in[1]) / size(in[1], 0);
    if (std::holds_alternative<MatMul>(node.op))
        return outputs * size(in[0], graph.shape(in[0]).size() - 1);
    if (std::holds_alternative<Recurrent>(node.op))
        return outputs * size(in[1], 0);
    if (const auto* dft = std::get_if<Dft>(&node.op))
        return outputs * static_cast<double>(sumOfPrimeFactors(dft->size));
    return std::max(outputs, std::holds_alternative<Reduce>(node.op) ? count(in[0]) : 1.0);
}

Builder::Builder(Folder constantFolder) : folder(constantFolder), spent(std::make_shared<Spent>()) {}

Builder Builder::nested() const {
    if (depth >= limits::nestingDepth)
        throw ModelError("graphs are nested deeper than the limit of " + std::to_string(limits::nestingDepth));
    Builder inner(folder);
    inner.origin = origin;
    inner.spent = spent;
    inner.depth = depth + 1;
    return inner;
}

Dim Builder::size(Wire wire, int axis) const {
    requireAxis(wire, axis);
    return built.shape(wire)[axis];
}

void Builder::requireAxis(Wire x, int axis) const {
    if (axis < 0 || axis >= rank(x))
        throw ModelError("a tensor of shape " + text(shape(x)) + " has no axis " + std::to_string(axis));
}

std::vector<Wire> Builder::append(Op op, std::vector<Wire> inputs, std::vector<Fact> outputs) {
    if (++spent->nodes > limits::nodes)
        throw ModelError("the network has more than the limit of " + std::to_string(limits::nodes) + " nodes");
    for (const Fact& fact : outputs)
        requireShapeWithinLimits(fact.shape);
    const bool foldable = folder && !inputs.empty() &&
                          std::ranges::all_of(inputs, [&](Wire wire) { return constantOf(wire) != nullptr; }) &&
                          std::ranges::all_of(outputs, [](const Fact& fact) { return isFixed(fact.shape); });

    Node node{std::move(op), std::move(inputs), {}, origin};
    for (Fact& fact : outputs) {
        fact.producer = static_cast<int>(built.nodes.size());
        node.outputs.push_back(static_cast<Wire>(built.facts.size()));
        built.facts.push_back(std::move(fact));
    }
    built.nodes.push_back(std::move(node));
    return foldable ? foldLastNode() : built.nodes.back().outputs;
}

Wire Builder::appendOne(Op op, std::vector<Wire> inputs, Type type, Shape shape) {
    return append(std::move(op), std::move(inputs), {{type, std::move(shape)}})[0];
}

std::vector<Wire> Builder::foldLastNode() {
    const Node& node = built.nodes.back();
    spent->foldingWork += workOf(built, node, 0);
    if (spent->foldingWork > static_cast<double>(limits::foldingWork))
        throw ModelError("computing the constants takes more than the limit of " + std::to_string(limits::foldingWork) +
                         " operations");
    int64_t elements = 0;
    for (const Wire output : node.outputs)
        elements += elementCount(fixedExtents(built.shape(output)));
    requireRoomFor(elements);
    for (const Wire input : node.inputs)
        elements -= std::ssize(constantOf(input)->data);
    spent->grownElements += std::max<int64_t>(elements, 0);
    if (spent->grownElements > limits::grownElements)
        throw ModelError("the constants are expanded by more than the limit of " +
                         std::to_string(limits::grownElements) + " values");
    std::vector<const Tensor*> inputs(node.inputs.size());
    std::ranges::transform(node.inputs, inputs.begin(), [&](Wire wire) { return constantOf(wire); });
    std::vector<Tensor> results = folder(built, node, inputs);

    built.facts.resize(built.facts.size() - node.outputs.size());
    built.nodes.pop_back();
    --spent->nodes;
    std::vector<Wire> wires(results.size());
    std::ranges::transform(results, wires.begin(), [&](Tensor& result) { return constant(std::move(result)); });
    return wires;
}

void Builder::requireRoomFor(int64_t constantElements) const {
    if (spent->constantElements + constantElements > limits::constantElements)
        throw ModelError("the constants hold more than the limit of " + std::to_string(limits::constantElements) +
                         " values");
}

Wire Builder::input(Type type, Shape shape) {
    built.inputs.push_back(appendOne(Input{}, {}, type, std::move(shape)));
    return built.inputs.back();
}

Wire Builder::constant(Tensor tensor) {
    requireWithinLimits(tensor.shape);
    if (elementCount(tensor.shape) != std::ssize(tensor.data))
        throw ModelError("a tensor of shape " + text(toShape(tensor.shape)) + " holds " +
                         std::to_string(tensor.data.size()) + " values");
    requireRoomFor(std::ssize(tensor.data));
    spent->constantElements += std::ssize(tensor.data);
    const auto shared = std::make_shared<const Tensor>(std::move(tensor));
    return appendOne(Constant{shared}, {}, shared->type, toShape(shared->shape));
}

void Builder::requireBodyFits(const Graph& body, const std::vector<Fact>& inputs, size_t carriedCount) const {
    if (body.inputs.size() != inputs.size() || body.outputs.size() < carriedCount || inputs.size() < carriedCount)
        throw ModelError("the body's inputs and outputs do not match the loop's in number");
    for (size_t i = 0; i < inputs.size(); ++i) {
        auto matches = [&](Wire wire) {
            return body.shape(wire) == inputs[i].shape && body.type(wire) == inputs[i].type;
        };
        if (!isFixed(inputs[i].shape))
            throw ModelError("each iteration takes the whole stream; scan along time instead");
        if (!matches(body.inputs[i]) || (i < carriedCount && !matches(body.outputs[i])))
            throw ModelError("a value of shape " + text(inputs[i].shape) + " changes shape or type between iterations");
    }
}

std::vector<Wire> Builder::scan(Scan op, std::vector<Wire> inputs) {
    if (op.carriedCount < 0 || op.scannedCount < 1 || op.carriedCount + op.scannedCount > std::ssize(inputs))
        throw ModelError("there is nothing to scan");
    const Dim steps = size(inputs[op.carriedCount], 0);
    std::vector<Fact> slices(inputs.size());
    std::ranges::transform(inputs, slices.begin(), [&](Wire wire) { return built.facts[wire]; });
    for (int i = op.carriedCount; i < op.carriedCount + op.scannedCount; ++i) {
        if (size(inputs[i], 0) != steps)
            throw ModelError("the scanned inputs differ in length");
        slices[i].shape.erase(slices[i].shape.begin());
    }
    requireBodyFits(*op.body, slices, op.carriedCount);

    std::vector<Fact> outputs;
    for (const Wire wire : op.body->outputs) {
        outputs.push_back(op.body->facts[wire]);
        if (std::ssize(outputs) > op.carriedCount)
            outputs.back().shape.insert(outputs.back().shape.begin(), steps);
    }
    return append(std::move(op), std::move(inputs), std::move(outputs));
}

std::vector<Wire> Builder::loop(Loop op, std::vector<Wire> inputs) {
    if (inputs.empty() || op.body->outputs.empty() || type(inputs[0]) != Type::Bool || rank(inputs[0]) != 0)
        throw ModelError("the loop's condition is not a single Boolean");
    std::vector<Fact> facts(inputs.size());
    std::ranges::transform(inputs, facts.begin(), [&](Wire wire) { return built.facts[wire]; });
    requireBodyFits(*op.body, facts, op.body->outputs.size());
    op.maxIterations = std::max<int64_t>(op.maxIterations, 0);
    if (bodyWork(*op.body) * static_cast<double>(op.maxIterations) > static_cast<double>(limits::loopWork))
        throw ModelError("the loop may take more than the limit of " + std::to_string(limits::loopWork) +
                         " operations, which could stall the audio; give it a lower trip count");
    facts.resize(op.body->outputs.size());
    return append(std::move(op), std::move(inputs), std::move(facts));
}

std::vector<Wire> Builder::copyNode(const Graph& source, const Node& node, std::vector<Wire> inputs) {
    std::vector<Fact> outputs(node.outputs.size());
    std::ranges::transform(node.outputs, outputs.begin(), [&](Wire wire) { return source.facts[wire]; });
    origin = node.origin;
    return append(node.op, std::move(inputs), std::move(outputs));
}

std::vector<Wire> Builder::inlineGraph(const Graph& source, const std::vector<Wire>& inputs) {
    const Origin outer = origin;
    std::vector<Wire> renamed(source.facts.size(), -1);
    auto renameAll = [&](std::vector<Wire> wires) {
        std::ranges::transform(wires, wires.begin(), [&](Wire wire) { return renamed[wire]; });
        return wires;
    };
    for (size_t i = 0; i < source.inputs.size(); ++i) {
        if (i >= inputs.size() || shape(inputs[i]) != source.shape(source.inputs[i]))
            throw ModelError("a subgraph's inputs do not fit");
        renamed[source.inputs[i]] = inputs[i];
    }
    for (const Node& node : source.nodes) {
        if (std::holds_alternative<Input>(node.op))
            continue;
        const std::vector<Wire> outputs = copyNode(source, node, renameAll(node.inputs));
        for (size_t i = 0; i < outputs.size(); ++i)
            renamed[node.outputs[i]] = outputs[i];
    }
    origin = outer;
    return renameAll(source.outputs);
}

Graph Builder::finish(const std::vector<Wire>& outputs) && {
    Graph result{{}, {}, built.inputs, outputs};
    std::vector<Wire> renamed(built.facts.size(), -1);
    auto rename = [&](std::vector<Wire>& wires) {
        std::ranges::transform(wires, wires.begin(), [&](Wire wire) { return renamed[wire]; });
    };
    for (const int index : nodesInOrderOfNeed(built, outputs)) {
        Node& node = built.nodes[index];
        for (const Wire wire : node.outputs) {
            renamed[wire] = static_cast<Wire>(result.facts.size());
            result.facts.push_back(std::move(built.facts[wire]));
            result.facts.back().producer = static_cast<int>(result.nodes.size());
        }
        rename(node.inputs);
        rename(node.outputs);
        result.nodes.push_back(std::move(node));
    }
    rename(result.inputs);
    rename(result.outputs);
    return result;
}

} // namespace tactus::graph
