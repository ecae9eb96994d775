// The translation of nodes that repeat: recurrences, Scan and Loop.
#include "pulse/emit/Moves.h"
#include "pulse/translate/Linear.h"
#include "pulse/translate/Translator.h"

#include <algorithm>

namespace tactus::pulse {
namespace {

// Stacked layers run as one while a step is bound by its latency, and a pulse is long beside the stack.
constexpr int64_t mostStackedUnits = 64, fewestStackedSteps = 16;
/// An input projection this narrow is cheaper inside the recurrence than before it.
constexpr int64_t mostSignals = 4;

std::vector<View> allocateLike(Program& program, std::span<const View> views) {
    std::vector<View> dense;
    for (const View& view : views)
        dense.push_back(program.allocate(view.type, view.shape, rowMajor(view.rank())));
    return dense;
}

/// Ends an iteration. A new value that still lies in a carried buffer is set aside before any is overwritten.
void carryOver(Program& program, std::vector<View> next, const std::vector<View>& carried) {
    const auto isUnmoved = [&](size_t i) {
        const auto walk = [](const View& view) {
            return view.reshaped({graph::elementCount(graph::fixedExtents(view.shape))});
        };
        return next[i].buffer == carried[i].buffer && walk(next[i]) == walk(carried[i]);
    };
    for (size_t i = 0; i < carried.size(); ++i)
        if (!isUnmoved(i) && std::ranges::find(carried, next[i].buffer, &View::buffer) != carried.end())
            next[i] = copyOf(program, next[i], rowMajor(next[i].rank()));
    for (size_t i = 0; i < carried.size(); ++i)
        if (!isUnmoved(i))
            emitCopy(program, next[i], carried[i], Level::Body);
}

void linkCopies(Linker& linker, std::span<const View> from, const std::vector<View>& to) {
    for (size_t i = 0; i < to.size(); ++i)
        linkCopy(linker, from[i], to[i]);
}

std::vector<View> joined(std::vector<View> first, std::span<const View> second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

} // namespace

void Translator::findStacks() {
    const auto onlyReader = [&](Wire wire) {
        return values[wire].readers.size() == 1 ? values[wire].readers[0] : nullptr;
    };
    for (const Node& node : graph.nodes) {
        const auto* op = std::get_if<graph::Recurrent>(&node.op);
        if (!op)
            continue;
        std::vector<const Node*>& stack = stacks[&node];
        stack.push_back(&node);
        const Shape& shape = shapeOf(node);
        const int64_t layers = std::ranges::count_if(
            stack, [](const Node* part) { return std::holds_alternative<graph::Recurrent>(part->op); });
        if (!shape[0].grows() || pulseExtent(shape[0]) < fewestStackedSteps ||
            shape[2].value() * (layers + 1) > mostStackedUnits)
            continue;

        // The next layer's gates are a constant matrix product of this one's output, plus constant biases.
        std::vector<const Node*> between;
        const Node* next = onlyReader(node.outputs[0]);
        for (; next && next->inputs.size() == 2 && graph.constant(next->inputs[1]);
             next = onlyReader(next->outputs[0])) {
            const auto formula = formulas.find(next);
            const auto count = std::ssize(graph.constant(next->inputs[1])->data), gates = shapeOf(*next).back().at(0);
            const bool fits = between.empty()
                                  ? std::holds_alternative<graph::MatMul>(next->op) && count == shape[2].value() * gates
                                  : formula != formulas.end() && formula->second.function == kernels::Function::Add &&
                                        graph.shape(next->inputs[1]).back() == gates && count == gates;
            if (!fits)
                break;
            between.push_back(next);
        }
        const auto* nextOp = next ? std::get_if<graph::Recurrent>(&next->op) : nullptr;
        if (between.empty() || !nextOp || nextOp->cell != op->cell || shapeOf(*next) != shape ||
            next->inputs[0] != between.back()->outputs[0])
            continue;
        stack.insert(stack.end(), between.begin(), between.end());
        for (const Node* part : stack)
            absorbed[part - graph.nodes.data()] = true;
        stacks[next] = std::move(stack);
    }
}

void Translator::visit(const Node& node, const graph::Recurrent& op) {
    const std::vector<const Node*>& stack = stacks.at(&node);
    const bool lstm = op.cell == graph::Cell::Lstm;
    kernels::RecurrentLayers weights{lstm, shapeOf(node)[2].value()};
    kernels::RecurrentLayers::Layer layer;
    std::vector<std::vector<View>> initialStates;
    for (const Node* part : stack) {
        const graph::Tensor* constant = graph.constant(part->inputs[1]);
        if (std::holds_alternative<graph::MatMul>(part->op)) {
            layer.inputWeights = byOutput(*constant);
            layer.inputBias.assign(constant->shape.back(), 0);
        } else if (std::holds_alternative<graph::Elementwise>(part->op)) {
            std::ranges::transform(layer.inputBias, constant->data, layer.inputBias.begin(), std::plus<>());
        } else {
            layer.weights = constant->data;
            if (!lstm)
                layer.hiddenBias = graph.constant(part->inputs[3])->data;
            weights.layers.push_back(std::exchange(layer, {}));
            initialStates.push_back(viewsOf({part->inputs.begin() + 2, part->inputs.end() - (lstm ? 0 : 1)}));
        }
    }
    const auto emit = [&](const View& gates, const std::optional<View>& signals) {
        const Recurrence recurrence(program, std::move(weights), op.reverse, gates, signals, initialStates);
        give(node, recurrence.outputs());
        recurrences.emplace(recurrence.outputs()[0].buffer, recurrence);
    };

    const Wire gates = stack.front()->inputs[0];
    const Linear* projection = fusable(gates);
    if (!projection || !isPlainMix(*projection, 2) || projection->terms[0].source.shape[2].value() > mostSignals)
        return emit(viewOf(gates), {});
    weights.layers[0].inputWeights = projection->terms[0].weights;
    weights.layers[0].inputBias = projection->biases;
    const Shape& shape = graph.shape(gates);
    const int64_t width = projection->channels();
    const View rest = projection->addend ? *projection->addend
                                         : program.constant({Type::Float, {1, 1, width}, std::vector<double>(width)});
    View signals = projection->terms[0].source;
    std::copy_n(shape.begin(), 2, signals.shape.begin());
    emit(rest.broadcastTo(shape), signals);
    values[gates].pending.reset();
}

void Translator::visit(const Node& node, const graph::Scan& op) {
    const std::vector<View> in = viewsOf(node.inputs);
    const std::span<const View> initial(in.data(), op.carriedCount),
        scanned(in.data() + op.carriedCount, op.scannedCount);
    const std::span<const View> invariant = std::span(in).subspan(op.carriedCount + op.scannedCount);
    const Dim steps = scanned[0].shape[0];

    const std::vector<View> carried = allocateLike(program, initial);
    std::vector<View> stacked, slices;
    for (size_t i = carried.size(); i < node.outputs.size(); ++i) {
        const Shape& shape = graph.shape(node.outputs[i]);
        stacked.push_back(
            program.allocate(graph.type(node.outputs[i]), shape, rowMajor(static_cast<int>(shape.size()))));
    }
    const std::vector<View> wholes = joined({scanned.begin(), scanned.end()}, stacked);
    for (const View& whole : wholes)
        slices.push_back(program.scannedSlice(whole));

    program.beginBody(joined(carried, slices), stacked);
    const std::vector<View> results =
        translate(program, *op.body, joined(joined(carried, std::span(slices).first(scanned.size())), invariant));
    for (size_t i = 0; i < stacked.size(); ++i)
        emitCopy(program, results[carried.size() + i], slices[scanned.size() + i], Level::Body);
    carryOver(program, results, carried);
    const Operations body = program.endBody();

    const auto linkStart = [in, carried](Linker& linker) { linkCopies(linker, in, carried); };
    program.emit(in, joined(stacked, carried), [=](Linker& linker) {
        if (!steps.grows())
            linkStart(linker);
        Loop loop{steps.grows() ? 1 : steps.value(), steps.grows()};
        for (const View& whole : wholes)
            loop.strides.push_back(whole.strides[0]);
        linker.nest({&loop, 1}, loop, wholes, [&](const Linker::Operands& at) {
            for (size_t i = 0; i < slices.size(); ++i)
                linker.bind(slices[i], at[i]);
            linker.linkAll(body);
        });
    });
    if (steps.grows()) {
        for (const View& view : carried)
            program.buffers[view.buffer].recurrent = true;
        program.emit({initial.begin(), initial.end()}, carried, linkStart, Level::Start);
    }
    give(node, joined(carried, stacked));
}

void Translator::visit(const Node& node, const graph::Loop& op) {
    const std::vector<View> in = viewsOf(node.inputs);
    const std::vector<View> carried = allocateLike(program, std::span(in).first(node.outputs.size()));
    program.beginBody(carried, {});
    carryOver(program, translate(program, *op.body, joined(carried, std::span(in).subspan(carried.size()))), carried);
    const Operations body = program.endBody();

    program.emit(in, carried, [=, most = op.maxIterations](Linker& linker) {
        linkCopies(linker, in, carried);
        linker.addStep(
            kernels::erased<runtime::RepeatWhile, runtime::repeatWhile>,
            runtime::RepeatWhile{linker.operand(carried[0]), most, linker.collect([&] { linker.linkAll(body); })});
    });
    give(node, carried);
}

} // namespace tactus::pulse
