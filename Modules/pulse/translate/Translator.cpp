#include "pulse/translate/Translator.h"

#include "pulse/Streamable.h"
#include "pulse/emit/Edges.h"
#include "pulse/emit/Indexing.h"
#include "pulse/emit/Maps.h"
#include "pulse/emit/Moves.h"
#include "pulse/translate/Linear.h"

#include <algorithm>

namespace tactus::pulse {

std::vector<View> Translator::translate(Program& program, const graph::Graph& graph, const std::vector<View>& inputs) {
    Translator translator(program, graph);
    for (size_t i = 0; i < inputs.size(); ++i)
        translator.values[graph.inputs[i]].view = inputs[i];
    for (size_t index = 0; index < graph.nodes.size(); ++index)
        if (!translator.absorbed[index])
            blaming(graph.nodes[index].origin, [&] { translator.translate(graph.nodes[index]); });
    return translator.viewsOf(graph.outputs);
}

Translator::Translator(Program& into, const graph::Graph& source)
    : program(into), graph(source), values(source.facts.size()), absorbed(source.nodes.size()) {
    for (const Node& node : graph.nodes)
        for (const Wire input : node.inputs)
            values[input].readers.push_back(&node);
    for (const Wire output : graph.outputs)
        values[output].readers.push_back(nullptr);
    for (Value& value : values)
        value.usesLeft = static_cast<int>(value.readers.size());
    findFormulas();
    findStacks();
}

void Translator::translate(const Node& node) {
    const bool isEmpty = std::ranges::any_of(shapeOf(node), [](const Dim& size) { return size == 0; });
    if (isEmpty && node.outputs.size() == 1 && !node.inputs.empty())
        give(node, program.allocate(graph.type(node.outputs[0]), shapeOf(node),
                                    rowMajor(static_cast<int>(shapeOf(node).size()))));
    else
        std::visit([&](const auto& op) { visit(node, op); }, node.op);
    const auto formula = formulas.find(&node);
    for (const Wire input : formula != formulas.end() ? formula->second.inputs : node.inputs)
        if (--values[input].usesLeft == 0)
            values[input] = {};
}

bool Translator::forcesCopy(Wire wire, const View& view, int depth) const {
    constexpr int deepest = 5;
    return depth < deepest &&
           std::ranges::any_of(
               values[wire].readers,
               [&](const Node* reader) {
                   if (!reader)
                       return view.timeAxis() >= 0 && view.advance() != 1;
                   const Wire next = reader->outputs[0];
                   if (const auto* op = std::get_if<graph::Transpose>(&reader->op))
                       return forcesCopy(next, view.transposed(op->order), depth + 1);
                   if (const auto* op = std::get_if<graph::Slice>(&reader->op))
                       return forcesCopy(next, view.sliced(op->axis, 0, graph.shape(next)[op->axis], op->step),
                                         depth + 1);
                   if (std::holds_alternative<graph::Reshape>(reader->op)) {
                       const std::optional<View> reshaped = view.reshaped(graph.shape(next));
                       return !reshaped || forcesCopy(next, *reshaped, depth + 1);
                   }
                   return std::holds_alternative<graph::Recurrent>(reader->op) && reader->inputs[0] == wire &&
                          !view.isAdjacentAlong(2);
               });
}

const View& Translator::viewOf(Wire wire) {
    Value& value = values[wire];
    if (value.pending) {
        Linear linear = *std::exchange(value.pending, {});
        if (const auto before = products.find(linear.terms[0].source.buffer); before != products.end())
            value.view = before->second.addFollower(program, linear);
        if (const auto before = recurrences.find(linear.terms[0].source.buffer); before != recurrences.end())
            value.view = before->second.addHead(program, linear);
        if (!value.view) {
            const Product product(program, std::move(linear), [&](const View& view) { return forcesCopy(wire, view); });
            value.view = product.output();
            products.emplace(value.view->buffer, product);
        }
    } else if (!value.view) {
        value.view = program.constant(*graph.constant(wire));
    }
    return *value.view;
}

std::vector<View> Translator::viewsOf(const std::vector<Wire>& wires) {
    std::vector<View> views(wires.size());
    std::ranges::transform(wires, views.begin(), [&](Wire wire) { return viewOf(wire); });
    return views;
}

Linear* Translator::fusable(Wire wire) {
    Value& value = values[wire];
    return value.pending && value.readers.size() == 1 ? &*value.pending : nullptr;
}

void Translator::give(const Node& node, const std::vector<View>& views) {
    for (size_t i = 0; i < views.size(); ++i)
        if (!values[node.outputs[i]].readers.empty())
            values[node.outputs[i]].view = views[i];
}

void Translator::handOn(Wire from, const Node& to) {
    Linear linear = *std::exchange(values[from].pending, {});
    linear.shape = shapeOf(to);
    give(to, std::move(linear));
}

void Translator::visit(const Node& node, const graph::Transpose& op) {
    if (Linear* linear = fusable(node.inputs[0])) {
        transpose(*linear, op.order);
        return handOn(node.inputs[0], node);
    }
    give(node, viewOf(node.inputs[0]).transposed(op.order));
}

void Translator::visit(const Node& node, const graph::Reshape&) {
    if (Linear* linear = fusable(node.inputs[0]); linear && reshape(*linear, shapeOf(node)))
        return handOn(node.inputs[0], node);
    give(node, reshape(program, viewOf(node.inputs[0]), shapeOf(node)));
}

void Translator::visit(const Node& node, const graph::Broadcast&) {
    give(node, viewOf(node.inputs[0]).broadcastTo(shapeOf(node)));
}

void Translator::visit(const Node& node, const graph::Slice& op) {
    const Value& input = values[node.inputs[0]];
    const Dim count = shapeOf(node)[op.axis];
    // A product that is only read in parts, as for a gate, becomes one product for each part.
    Dim taken = 0;
    const auto takesPart = [&](const Node* reader) {
        const auto* part = reader ? std::get_if<graph::Slice>(&reader->op) : nullptr;
        if (!part || part->axis != op.axis || !canSlice(*input.pending, *part))
            return false;
        taken = taken + shapeOf(*reader)[op.axis];
        return true;
    };
    if (input.pending && std::ranges::all_of(input.readers, takesPart) &&
        (input.readers.size() == 1 ||
         (op.axis == input.pending->channelAxis && taken.value() <= input.pending->channels()))) {
        Linear part = *input.pending;
        slice(part, op, count);
        return give(node, std::move(part));
    }
    give(node, viewOf(node.inputs[0]).sliced(op.axis, op.begin.value(), count, op.step));
}

void Translator::visit(const Node& node, const graph::Concat& op) {
    const std::vector<Wire>& in = node.inputs;
    if (!shapeOf(node)[op.axis].grows())
        return give(node, concatenate(program, viewsOf(in), op.axis, shapeOf(node)));
    const graph::Tensor* before = graph.constant(in.front());
    give(node, encloseAlongTime(program, before, viewOf(in[before ? 1 : 0]), graph.constant(in.back()), shapeOf(node)));
}

void Translator::visit(const Node& node, const graph::Pad& op) {
    give(node, padAlongTime(program, viewOf(node.inputs[0]), op, shapeOf(node)));
}

void Translator::visit(const Node& node, const graph::Window& op) {
    give(node, viewOf(node.inputs[0]).windowed(op.axis, shapeOf(node)[op.axis], op.shift, op.size, op.stride));
}

void Translator::visit(const Node& node, const graph::Conv& op) {
    give(node, convolution(viewOf(node.inputs[0]), *graph.constant(node.inputs[1]), op, shapeOf(node)));
}

void Translator::visit(const Node& node, const graph::MatMul&) {
    for (const bool left : {false, true}) {
        const graph::Tensor* weights = graph.constant(node.inputs[left ? 0 : 1]);
        if (weights && weights->shape.back() * weights->shape.end()[-2] == std::ssize(weights->data))
            return give(node, matrixProduct(viewOf(node.inputs[left ? 1 : 0]), *weights, left, shapeOf(node)));
    }
    const std::vector<View> factors = viewsOf(node.inputs);
    give(node, matrixProduct(factors[0], factors[1], shapeOf(node)));
}

void Translator::visit(const Node& node, const graph::Reduce& op) {
    give(node, emitReduce(program, viewOf(node.inputs[0]), op));
}

void Translator::visit(const Node& node, const graph::Gather& op) {
    const std::vector<View> in = viewsOf(node.inputs);
    give(node, emitGather(program, in[0], in[1], graph.constant(node.inputs[1]), op.axis, shapeOf(node)));
}

/// Whether the wire's elements are distinct places that nothing will read after the present node.
bool Translator::mayOverwrite(Wire wire) {
    for (Wire other = 0; other < std::ssize(values); ++other)
        if (values[other].pending)
            viewOf(other);
    const View& view = viewOf(wire);
    int64_t covered = floatsPer(view.type);
    const Order order = view.order();
    for (auto axis = order.rbegin(); axis != order.rend() && program.belongsToBody(view.buffer); ++axis) {
        if (view.shape[*axis] != 1 && std::abs(view.strides[*axis]) < covered)
            return false;
        covered += std::abs(view.strides[*axis]) * (view.shape[*axis].value() - 1);
    }
    const auto sharesBuffer = [&](const Value& value) { return value.view && value.view->buffer == view.buffer; };
    return program.belongsToBody(view.buffer) && values[wire].usesLeft == 1 &&
           std::ranges::count_if(values, sharesBuffer) == 1;
}

void Translator::visit(const Node& node, const graph::Scatter& op) {
    const std::vector<View> in = viewsOf(node.inputs);
    give(node,
         emitScatter(program, in[0], in[1], graph.constant(node.inputs[1]), in[2], op, mayOverwrite(node.inputs[0])));
}

void Translator::visit(const Node&, const graph::ConvTranspose&) {
    throw std::logic_error("a transposed convolution was not lowered");
}

void Translator::visit(const Node&, const graph::Dft&) {
    throw std::logic_error("a Fourier transform was not lowered");
}

} // namespace tactus::pulse
