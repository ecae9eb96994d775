// The translation of elementwise nodes, into the product before them where that is possible.
#include "pulse/emit/Maps.h"
#include "pulse/translate/Linear.h"
#include "pulse/translate/Translator.h"

#include <algorithm>
#include <cmath>

namespace tactus::pulse {
namespace {

using kernels::Activation;
using kernels::Function;

bool computes(const graph::Node& node, graph::Function function) {
    const auto* op = std::get_if<graph::Elementwise>(&node.op);
    return op && op->function == function;
}

} // namespace

void Translator::findFormulas() {
    for (const Node& node : graph.nodes) {
        const auto* op = std::get_if<graph::Elementwise>(&node.op);
        if (!op)
            continue;
        const Type type = graph.type(node.outputs[0]);
        Formula& formula = formulas[&node] = {kernelFunction(op->function, type), node.inputs};
        if (type != Type::Float || node.inputs.size() != 2)
            continue;
        const graph::Tensor* exponent = graph.constant(node.inputs[1]);
        if (formula.function == Function::Pow && exponent &&
            std::ranges::all_of(exponent->data, [](double value) { return value != std::floor(value); }))
            formula.function = Function::FractionalPow;

        for (size_t i = 0; i < 2 && formula.inputs == node.inputs; ++i) {
            const Wire inner = node.inputs[i], other = node.inputs[1 - i];
            const Node& before = graph.producer(inner);
            if (values[inner].readers.size() != 1)
                continue;
            if (formula.function == Function::Mul && computes(before, graph::Function::Sigmoid) &&
                before.inputs[0] == other) {
                formula = {Function::Silu, {other}};
                std::erase(values[other].readers, &before);
                --values[other].usesLeft;
            } else if (formula.function == Function::Add && computes(before, graph::Function::Mul) &&
                       formulas[&before].function == Function::Mul && graph.shape(inner) == shapeOf(node)) {
                formula = {Function::MulAdd, {before.inputs[0], before.inputs[1], other}};
            } else {
                continue;
            }
            absorbed[graph.facts[inner].producer] = true;
        }
    }
}

View Translator::mapped(const Node& node, Function function, const std::vector<View>& inputs) {
    const Wire result = node.outputs[0];
    // A later reshape's copy could be in another stage, so sparing it would move what checkpoints hold.
    const Node* next = &node + 1;
    const bool reshapes =
        values[result].readers == std::vector{next} && std::holds_alternative<graph::Reshape>(next->op);
    return emitMap(
        program, function, inputs, graph.type(result), graph.shape(result),
        [&](const View& view) { return forcesCopy(result, view); }, reshapes ? &shapeOf(*next) : nullptr);
}

/// Fuses `function(linear, other)`; `other` is -1 for a function of one input.
bool Translator::fuse(Linear& linear, Function function, Wire other, const Node& node) {
    if (!hasElementsOf(linear, shapeOf(node)))
        return false;
    const graph::Tensor* constant = other < 0 ? nullptr : graph.constant(other);
    const auto each = constant ? perChannel(linear, *constant) : std::nullopt;
    const auto gates = [](const Node* reader) { return reader && computes(*reader, graph::Function::Mul); };
    switch (function) {
    case Function::Tanh:
        return fuseActivation(linear, Activation::Tanh);
    case Function::Silu:
        return fuseActivation(linear, Activation::Silu);
    case Function::Sigmoid:
        return std::ranges::all_of(values[node.outputs[0]].readers, gates) && fuseActivation(linear, Activation::Gate);
    case Function::PRelu:
        return each && fuseActivation(linear, Activation::PRelu, *each);
    case Function::Max:
        return each && std::ranges::count(*each, 0.0) == std::ssize(*each) &&
               fuseActivation(linear, Activation::PRelu, *each);
    case Function::Mul:
        if (each && fuseScale(linear, *each))
            return true;
        return fuseMul(linear, [&] { return viewOf(other); });
    case Function::Add:
        if (each && fuseBias(linear, *each))
            return true;
        if (const Linear* twin = fusable(other);
            twin && hasElementsOf(*twin, shapeOf(node)) && canFuseSum(linear, *twin)) {
            fuseSum(linear, *std::exchange(values[other].pending, {}));
            return true;
        }
        return fuseAdd(linear, [&] { return viewOf(other); });
    default:
        return false;
    }
}

/// If either input's Linear takes the operation, the node's output gets that Linear.
bool Translator::fuseBinary(const Node& node, Function function, Wire a, Wire b) {
    const bool commutes = function == Function::Add || function == Function::Mul || function == Function::Max;
    // The later product goes first, since the other input is likelier to be ready for it.
    if (commutes && fusable(b) && (!fusable(a) || b > a))
        std::swap(a, b);
    for (int attempt = 0; attempt < (commutes ? 2 : 1); ++attempt, std::swap(a, b))
        if (Linear* linear = fusable(a); linear && fuse(*linear, function, b, node)) {
            handOn(a, node);
            return true;
        }
    return false;
}

void Translator::visit(const Node& node, const graph::Elementwise&) {
    const auto& [function, in] = formulas.at(&node);
    const Wire result = node.outputs[0];
    if (function == Function::MulAdd) {
        // The product stands on the node's own wire until the sum is made of it.
        if (fuseBinary(node, Function::Mul, in[0], in[1])) {
            if (!fuse(*values[result].pending, Function::Add, in[2], node))
                give(node, mapped(node, Function::Add, viewsOf({result, in[2]})));
            return;
        }
    } else if (in.size() == 1) {
        if (Linear* linear = fusable(in[0]); linear && fuse(*linear, function, -1, node))
            return handOn(in[0], node);
    } else if (in.size() == 2 && fuseBinary(node, function, in[0], in[1])) {
        return;
    }

    const std::vector<View> views = viewsOf(in);
    for (size_t i = 0; i < 2 && function == Function::Add && views[0].shape == views[1].shape; ++i)
        if (const auto product = products.find(views[i].buffer);
            product != products.end() && product->second.output() == views[i])
            if (const auto sum = product->second.addSum(program, views[1 - i]))
                return give(node, *sum);
    give(node, mapped(node, function, views));
}

} // namespace tactus::pulse
