// LSTM, GRU and RNN: the graph's Recurrent for the standard cells, and a Scan for every variation.
#include "formats/onnx/Lowering.h"
#include "formats/onnx/TimeAxis.h"

#include "graph/Composites.h"

#include <algorithm>

namespace tactus::formats::onnx {
namespace {

enum class Kind { Rnn = 1, Gru = 3, Lstm = 4 }; ///< with its number of gates

/// One direction of a recurrent layer.
class Pass {
public:
    Pass(Call& layer, Kind cell, int64_t index, bool backwards)
        : call(layer), builder(layer.builder), kind(cell), direction(index), reverse(backwards),
          gateCount(static_cast<int64_t>(cell)), units(builder.size(call.in(2), 2).value()),
          resetsAfter(kind == Kind::Gru && call.flag("linear_before_reset")) {
        readActivations();
    }

    /// [steps, batch, input] to (y [steps, batch, H], h, and c of an LSTM).
    Wires run(Wire x) {
        const Wire biases = call.has(3) ? parameter(3) : zeros(builder, Type::Float, {2 * gateCount * units});
        const Wires halves = split(builder, biases, 0, {gateCount * units, gateCount * units});
        // The bias that a GRU's reset gate scales cannot join the input's.
        const int64_t joined = resetsAfter ? 2 * units : gateCount * units;
        const Wires recurrentBias = split(builder, halves[1], 0, {joined, gateCount * units - joined});
        const Wire bias = builder.add(halves[0], builder.pad(recurrentBias[0], 0, 0, gateCount * units - joined));
        const Wire projected = builder.matMul(x, builder.transpose(inGateOrder(parameter(1)), {1, 0}));
        const Wire gates = builder.add(projected, inGateOrder(bias)), weights = inGateOrder(parameter(2));

        Wires state{initialState(5, x)};
        if (kind == Kind::Lstm)
            state.push_back(initialState(6, x));
        if (standard && builder.constantOf(weights) && (!resetsAfter || builder.constantOf(recurrentBias[1])))
            return builder.recurrent({kind == Kind::Lstm ? Cell::Lstm : Cell::Gru, reverse},
                                     {gates, weights, state[0], kind == Kind::Lstm ? state[1] : recurrentBias[1]});

        auto inOrder = [&](Wire steps) { return reverse ? reversed(builder, steps, 0) : steps; };
        const Wire columns = builder.transpose(weights, {1, 0});
        const Value extra = resetsAfter ? recurrentBias[1] : kind == Kind::Lstm && call.has(7) ? parameter(7) : Value();
        Wires results = recur(call.scope, state, {inOrder(gates)}, [&](Scope& inner, const Wires& arguments) {
            const Wire innerColumns = inner.capture(columns).wire;
            return step(inner.builder, arguments, innerColumns, inner.capture(extra));
        });
        std::ranges::rotate(results, results.end() - 1);
        results[0] = inOrder(results[0]);
        return results;
    }

private:
    struct Chosen {
        const Activation* function;
        double alpha, beta;
    };

    void readActivations() {
        const std::vector<Text> usual = kind == Kind::Lstm  ? std::vector<Text>{"Sigmoid", "Tanh", "Tanh"}
                                        : kind == Kind::Gru ? std::vector<Text>{"Sigmoid", "Tanh"}
                                                            : std::vector<Text>{"Tanh"};
        const Attribute* given = call.attribute("activations");
        auto next = [&](Text name, size_t& taken, std::optional<double> fallback) {
            const Attribute* list = call.attribute(name);
            return fallback && list && taken < list->reals.size() ? list->reals[taken++] : fallback.value_or(0);
        };
        standard =
            (kind == Kind::Lstm ? !call.has(7) && !call.flag("input_forget") : resetsAfter) && !call.attribute("clip");
        size_t alphas = 0, betas = 0;
        for (size_t i = 0; i < (direction + 1) * usual.size(); ++i) {
            const Activation& normal = activation(usual[i % usual.size()]);
            const Activation& function = given && i < given->texts.size() ? activation(given->texts[i]) : normal;
            const Chosen chosen{&function, next("activation_alpha", alphas, function.alpha),
                                next("activation_beta", betas, function.beta)};
            if (i >= direction * usual.size()) {
                activations.push_back(chosen);
                standard = standard && &function == &normal;
            }
        }
    }

    Wire parameter(size_t input) const { return pick(builder, call.weights(input), 0, direction); }

    /// ONNX orders an LSTM's gates i, o, f, g.
    Wire inGateOrder(Wire rows) const {
        if (kind != Kind::Lstm)
            return rows;
        if (builder.size(rows, 0) != gateCount * units)
            throw ModelError("weights of shape " + text(builder.shape(rows)) + " do not make four gates");
        Tensor order{Type::Int, {gateCount * units}, {}};
        for (const int64_t gate : {0, 2, 3, 1})
            for (int64_t unit = 0; unit < units; ++unit)
                order.data.push_back(static_cast<double>(gate * units + unit));
        return builder.gather(rows, builder.constant(std::move(order)), 0);
    }

    Wire initialState(size_t input, Wire x) const {
        const Shape shape{builder.size(x, 1), units};
        if (!call.has(input))
            return zeros(builder, Type::Float, shape);
        const Wire given = pick(builder, call.in(input), call.flag("layout") ? 1 : 0, direction);
        return builder.broadcast(stretchedAlongTime(call, given, shape), shape);
    }

    Term activate(size_t index, Term x, bool clips = true) const {
        if (const double limit = call.real("clip", 0); limit > 0 && clips)
            x = x.atLeast(-limit).atMost(limit);
        return activations[index].function->apply(x, activations[index].alpha, activations[index].beta);
    }

    /// (state..., gates) to (state..., y). `extra` is an LSTM's peepholes or a GRU's last bias.
    Wires step(Builder& body, const Wires& arguments, Wire columns, const Value& extra) const {
        auto part = [&](Wire x, int64_t index) {
            return Term(body, body.slice(x, body.rank(x) - 1, index * units, units));
        };
        const Term h(body, arguments[0]);
        auto gate = [&](int64_t index) {
            const Term given = part(arguments.back(), index);
            return given + Term(body, body.matMul(h.wire, part(columns, index).wire));
        };
        if (kind == Kind::Rnn) {
            const Wire next = activate(0, gate(0)).wire;
            return {next, next};
        }
        if (kind == Kind::Gru) {
            const Term z = activate(0, gate(0)), r = activate(0, gate(1));
            const Wire weights = part(columns, 2).wire;
            const Term fed = resetsAfter ? r * Term(body, body.add(body.matMul(h.wire, weights), extra.wire))
                                         : Term(body, body.matMul((r * h).wire, weights));
            const Term n = activate(1, part(arguments.back(), 2) + fed);
            const Wire next = (n + z * (h - n)).wire;
            return {next, next};
        }
        auto peeping = [&](int64_t index, int64_t peephole, Term cell) {
            const Term sum = gate(index);
            return activate(0, extra.isTensor() ? sum + part(extra.wire, peephole) * cell : sum);
        };
        const Term before(body, arguments[1]), i = peeping(0, 0, before);
        const Term kept = (call.flag("input_forget") ? i.like(1) - i : peeping(1, 2, before)) * before;
        const Term c = kept + i * activate(1, gate(2)), o = peeping(3, 1, c);
        const Wire next = (o * activate(2, c, false)).wire;
        return {next, c.wire, next};
    }

    Call& call;
    Builder& builder;
    Kind kind;
    int64_t direction;
    bool reverse;
    int64_t gateCount, units;
    bool resetsAfter, standard = false;
    std::vector<Chosen> activations;
};

template <Kind kind>
Results recurrentLayer(Call& call) {
    Builder& builder = call.builder;
    if (call.rank(0) != 3 || call.rank(1) != 3 || call.rank(2) != 3)
        throw ModelError("its input and its weights need three axes");
    const bool batchFirst = call.flag("layout");
    const Wire x = batchFirst ? builder.moveAxis(call.in(0), 1, 0) : call.in(0);
    const Dim steps = builder.size(x, 0);
    if (call.has(4))
        for (const Dim& length : call.sizes(4))
            if (const auto exported = call.exportedLength(steps);
                length != steps && (!exported || length != steps.at(*exported)))
                throw ModelError("sequences that are shorter than its input are not supported");

    const Text direction = call.choice("direction", {"forward", "reverse", "bidirectional"});
    std::vector<Wires> outputs(kind == Kind::Lstm ? 3 : 2);
    for (int64_t i = 0; i < (direction == "bidirectional" ? 2 : 1); ++i) {
        const Wires results = Pass(call, kind, i, i == 1 || direction == "reverse").run(x);
        for (size_t k = 0; k < outputs.size(); ++k)
            outputs[k].push_back(results[k]);
    }
    const Wire y = stack(builder, outputs[0], 1);
    Wires results{batchFirst ? builder.moveAxis(y, 2, 0) : y};
    for (size_t k = 1; k < outputs.size(); ++k)
        results.push_back(stack(builder, outputs[k], batchFirst ? 1 : 0));
    return results;
}

} // namespace

OperatorTable recurrentOperators() {
    return {{"RNN", {recurrentLayer<Kind::Rnn>}},
            {"GRU", {recurrentLayer<Kind::Gru>}},
            {"LSTM", {recurrentLayer<Kind::Lstm>}}};
}

} // namespace tactus::formats::onnx
