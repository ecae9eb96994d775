// Reductions, and the softmaxes and norms that are made of them.
#include "formats/onnx/Lowering.h"

#include "graph/Composites.h"

#include <algorithm>

namespace tactus::formats::onnx {
namespace {

using enum Reduction;
using Axes = std::vector<int>;

Wire keepOrDrop(Call& call, Wire reduced, Axes axes) {
    std::ranges::sort(axes, std::greater());
    if (!call.flag("keepdims", true))
        for (const int axis : axes)
            reduced = call.builder.removeAxis(reduced, axis);
    return reduced;
}

template <Term (*formula)(Term, const Axes&)>
Results reduction(Call& call) {
    Axes axes = call.axes(1, call.rank());
    if (axes.empty() && !call.flag("noop_with_empty_axes"))
        axes = axisRange(0, call.rank());
    return keepOrDrop(call, formula(call.term(0), axes).wire, axes);
}

template <Reduction kind>
Term plain(Term x, const Axes& axes) {
    return x.reduce(kind, axes);
}
Term sumOfSquares(Term x, const Axes& axes) {
    return (x * x).reduce(Sum, axes);
}
Term l1(Term x, const Axes& axes) {
    return x.apply(Function::Abs).reduce(Sum, axes);
}
Term l2(Term x, const Axes& axes) {
    return sumOfSquares(x, axes).apply(Function::Sqrt);
}
Term logSum(Term x, const Axes& axes) {
    return x.reduce(Sum, axes).apply(Function::Log);
}
Term logSumExp(Term x, const Axes& axes) {
    const Term largest = x.reduce(Max, axes).atLeast(-0x1p127);
    return logSum((x - largest).apply(Function::Exp), axes) + largest;
}

/// Exporters count elements as the product of a shape.
Results reduceProduct(Call& call) {
    if (!call.value(0).symbolic || call.rank() != 1)
        return reduction<plain<Product>>(call);
    return call.scope.fromSizes(*call.value(0).symbolic, call.flag("keepdims", true) ? Extents{1} : Extents{},
                                {product(call.sizes(0))});
}

template <Reduction kind>
Results findIndex(Call& call) {
    Builder& builder = call.builder;
    const int axis = call.axis(0);
    if (!call.flag("select_last_index"))
        return keepOrDrop(call, builder.reduce(call.in(0), kind, {axis}), {axis});
    const Term fromEnd = Term(builder, reversed(builder, call.in(0), axis)).reduce(kind, {axis});
    return keepOrDrop(call, (fromEnd.like(static_cast<double>(call.shape()[axis].value() - 1)) - fromEnd).wire, {axis});
}

Axes softmaxAxes(const Call& call) {
    return call.scope.opset < 13 ? axisRange(call.axis(1), call.rank()) : Axes{call.axis(-1)};
}

Results logSoftmax(Call& call) {
    const Axes axes = softmaxAxes(call);
    const Term shifted = call.term(0) - call.term(0).reduce(Max, axes);
    return shifted - logSum(shifted.apply(Function::Exp), axes);
}

Results hardmax(Call& call) {
    Builder& builder = call.builder;
    const Axes axes = softmaxAxes(call);
    Shape merged = call.shape();
    merged[axes[0]] = product(merged, axes[0], axes.back() + 1);
    merged.erase(merged.begin() + axes[0] + 1, merged.begin() + axes.back() + 1);
    const Term x(builder, builder.reshape(call.in(0), merged));
    const Term positions = alongAxis(builder, counter(call.scope, merged[axes[0]]), axes[0], builder.rank(x.wire));
    return builder.reshape(x.reduce(ArgMax, {axes[0]}).equals(positions).as(Type::Float).wire, call.shape());
}

struct Standardised {
    Term y, mean, deviation;
};

Standardised standardise(Term x, const Axes& axes, double epsilon) {
    const Term mean = x.reduce(Mean, axes), centred = x - mean;
    const Term deviation = ((centred * centred).reduce(Mean, axes) + epsilon).apply(Function::Sqrt);
    return {centred / deviation, mean, deviation};
}

double epsilon(const Call& call) {
    return call.real("epsilon", 1e-5);
}

Term perChannel(Call& call, size_t input) {
    return alongAxis(call.builder, call.weights(input), 1, call.rank());
}

Results batchNormalization(Call& call) {
    if (call.flag("training_mode"))
        throw ModelError("it is in training mode; call eval() on the model before exporting it");
    const Term gain = perChannel(call, 1) / (perChannel(call, 4) + epsilon(call)).apply(Function::Sqrt);
    const Term offset = perChannel(call, 2) - perChannel(call, 3) * gain;
    return call.term(0) * gain + offset;
}

Results instanceNormalization(Call& call) {
    const Term y = standardise(call.term(0), axisRange(2, call.rank()), epsilon(call)).y * perChannel(call, 1);
    return y + perChannel(call, 2);
}

Results groupNormalization(Call& call) {
    Builder& builder = call.builder;
    const int64_t groups = call.integer("num_groups");
    Shape grouped = call.shape();
    const Dim channels = builder.size(call.in(0), 1);
    grouped[1] = floorDivide(channels, groups);
    grouped.insert(grouped.begin() + 1, groups);
    const Term x(builder, builder.reshape(call.in(0), grouped));
    const Term y(builder,
                 builder.reshape(standardise(x, axisRange(2, call.rank() + 1), epsilon(call)).y.wire, call.shape()));
    // Opset 18 gave one scale and bias for each group.
    auto parameter = [&](size_t input) {
        return Term(builder, repeatEach(builder, perChannel(call, input).wire, 1,
                                        floorDivide(channels, product(call.shape(input))).value()));
    };
    const Term scaled = y * parameter(1);
    return scaled + parameter(2);
}

Results layerNormalization(Call& call) {
    const auto [y, mean, deviation] = standardise(call.term(0), axisRange(call.axis(-1), call.rank()), epsilon(call));
    const Term scaled = y * Term(call.builder, call.weights(1));
    return Wires{(call.has(2) ? scaled + call.term(2) : scaled).wire, mean.wire, (deviation.like(1) / deviation).wire};
}

Results rmsNormalization(Call& call) {
    const Term x = call.term(0), power = (x * x).reduce(Mean, axisRange(call.axis(-1), call.rank()));
    return x / (power + epsilon(call)).apply(Function::Sqrt) * call.term(1);
}

Results meanVarianceNormalization(Call& call) {
    const Axes axes = call.attribute("axes") ? call.axes(SIZE_MAX, call.rank()) : Axes{0, 2, 3};
    const auto [y, mean, deviation] = standardise(call.term(0), axes, 0);
    const Term centred = call.term(0) - mean;
    return centred / (deviation + 1e-9);
}

Results lpNormalization(Call& call) {
    const Term norm = (call.integer("p", 2) == 1 ? l1 : l2)(call.term(0), {call.axis(-1)});
    return call.term(0) / norm.equals(0).select(norm.like(1), norm);
}

template <Function function>
Results cumulative(Call& call) {
    Builder& builder = call.builder;
    const int axis = Call::axisOf(call.size(1).value(), call.rank());
    const bool exclusive = call.flag("exclusive");
    auto inOrder = [&](Wire x) { return call.flag("reverse") ? reversed(builder, x, 0) : x; };
    const Wire steps = inOrder(builder.moveAxis(call.in(0), axis, 0));
    const Shape shape = builder.shape(steps);
    const Wire start = builder.broadcast(builder.scalar(function == Function::Add ? 0 : 1, builder.type(steps)),
                                         {shape.begin() + 1, shape.end()});
    const Wires results = recur(call.scope, {start}, {steps}, [&](Scope& inner, const Wires& x) {
        const Wire total = inner.builder.elementwise(function, {x[0], x[1]});
        return Wires{total, exclusive ? x[0] : total};
    });
    return builder.moveAxis(inOrder(results[1]), 0, axis);
}

} // namespace

Term softmax(Term x, const std::vector<int>& axes) {
    const Term powers = (x - x.reduce(Max, axes)).apply(Function::Exp);
    return powers / powers.reduce(Sum, axes);
}

OperatorTable reductionOperators() {
    return {
        {"ReduceSum", {reduction<plain<Sum>>}},
        {"ReduceMean", {reduction<plain<Mean>>}},
        {"ReduceMax", {reduction<plain<Max>>}},
        {"ReduceMin", {reduction<plain<Min>>}},
        {"ReduceProd", {reduceProduct}},
        {"ReduceSumSquare", {reduction<sumOfSquares>}},
        {"ReduceL1", {reduction<l1>}},
        {"ReduceL2", {reduction<l2>}},
        {"ReduceLogSum", {reduction<logSum>}},
        {"ReduceLogSumExp", {reduction<logSumExp>}},
        {"ArgMax", {findIndex<ArgMax>}},
        {"ArgMin", {findIndex<ArgMin>}},
        {"Softmax", {[](Call& call) -> Results { return softmax(call.term(0), softmaxAxes(call)); }}},
        {"LogSoftmax", {logSoftmax}},
        {"Hardmax", {hardmax}},
        {"BatchNormalization", {batchNormalization}},
        {"InstanceNormalization", {instanceNormalization}},
        {"GroupNormalization", {groupNormalization}},
        {"LayerNormalization", {layerNormalization}},
        {"RMSNormalization", {rmsNormalization}},
        {"MeanVarianceNormalization", {meanVarianceNormalization}},
        {"LpNormalization", {lpNormalization}},
        {"CumSum", {cumulative<Function::Add>}},
        {"CumProd", {cumulative<Function::Mul>}},
    };
}

} // namespace tactus::formats::onnx
