// The builder's operators that compute.
#include "graph/Builder.h"

#include "graph/Limits.h"

#include <algorithm>

namespace tactus::graph {
namespace {

size_t arity(Function function) {
    return function == Function::Select ? 3 : function >= Function::Add ? 2 : 1;
}

/// Fills in the defaults of a Conv or ConvTranspose, and checks what the two have in common.
template <class Convolution>
void completeConvolution(const Builder& builder, Wire x, Wire weights, Convolution& op) {
    const int spatialRank = builder.rank(x) - 2;
    if (spatialRank < 1 || builder.rank(weights) != builder.rank(x))
        throw ModelError("an input of shape " + text(builder.shape(x)) + " does not fit weights of shape " +
                         text(builder.shape(weights)));
    if (builder.type(x) != Type::Float || builder.type(weights) != Type::Float)
        throw ModelError("only floating-point values can be convolved");
    for (Extents* steps : {&op.strides, &op.dilations}) {
        if (steps->empty())
            steps->assign(spatialRank, 1);
        if (std::ssize(*steps) != spatialRank || std::ranges::min(*steps) < 1 ||
            std::ranges::max(*steps) > limits::latencySamples)
            throw ModelError("strides and dilations must be from 1 to " + std::to_string(limits::latencySamples) +
                             ", one for each spatial axis");
    }
    const Extents kernel = fixedExtents(builder.shape(weights));
    if (elementCount(kernel) == 0 || op.groups < 1 || kernel[0] % op.groups != 0)
        throw ModelError("weights of shape " + text(toShape(kernel)) + " do not divide into " +
                         std::to_string(op.groups) + " groups");
}

void requireChannels(const Dim& given, const Dim& wanted) {
    if (given != wanted)
        throw ModelError("the input has " + given.text() + " channels where the weights take " + wanted.text());
}

} // namespace

Dim broadcastSize(const Dim& a, const Dim& b) {
    if (a == b || b == 1)
        return a;
    if (a == 1)
        return b;
    if (!a.grows() || !b.grows())
        throw ModelError("axes of size " + a.text() + " and " + b.text() + " do not fit together");
    const Dim excess = a - b;
    if (excess.grows())
        throw ModelError("it joins streams of unequal rates (lengths " + a.text() + " and " + b.text() +
                         "); bring them to one rate first");
    // A U-Net's skip only fits for the lengths that its strides divide; the others end with the shorter.
    for (int64_t length = 0; length < excess.period(); ++length)
        if (excess.at(length) == 0)
            return min(a, b);
    throw ModelError("it joins streams whose lengths never agree (" + a.text() + " and " + b.text() +
                     "); crop or pad one of them");
}

Wire Builder::elementwise(Function function, std::vector<Wire> inputs) {
    if (inputs.size() != arity(function))
        throw ModelError("wrong number of inputs");
    const size_t firstValue = function == Function::Select ? 1 : 0;
    Type result = type(inputs[firstValue]);
    if ((function != Function::Pow && type(inputs.back()) != result) || (firstValue && type(inputs[0]) != Type::Bool))
        throw ModelError("the inputs' types do not fit together");
    if (function == Function::Equal || function == Function::Less || function == Function::LessOrEqual)
        result = Type::Bool;

    Shape to;
    for (const Wire input : inputs)
        to.resize(std::max<size_t>(to.size(), rank(input)), 1);
    for (Wire& input : inputs) {
        input = withRank(input, static_cast<int>(to.size()));
        for (int axis = 0; axis < rank(input); ++axis)
            to[axis] = broadcastSize(to[axis], size(input, axis));
    }
    return appendOne(Elementwise{function}, std::move(inputs), result, std::move(to));
}

Wire Builder::cast(Wire x, Type to) {
    return type(x) == to ? x : appendOne(Elementwise{Function::Cast}, {x}, to, shape(x));
}

Wire Builder::conv(Wire x, Wire weights, Conv op) {
    completeConvolution(*this, x, weights, op);
    requireChannels(size(x, 1), size(weights, 1) * op.groups);
    Shape to = shape(x);
    to[1] = size(weights, 0);
    for (int axis = 2; axis < rank(x); ++axis) {
        const Dim span = (size(weights, axis) - 1) * op.dilations[axis - 2];
        to[axis] = max(floorDivide(to[axis] - span - 1, op.strides[axis - 2]) + 1, 0);
    }
    return appendOne(std::move(op), {x, weights}, Type::Float, std::move(to));
}

Wire Builder::convTranspose(Wire x, Wire weights, ConvTranspose op) {
    completeConvolution(*this, x, weights, op);
    requireChannels(size(x, 1), size(weights, 0));
    Shape to = shape(x);
    to[1] = size(weights, 1) * op.groups;
    for (int axis = 2; axis < rank(x); ++axis)
        to[axis] = (to[axis] - 1) * op.strides[axis - 2] + (size(weights, axis) - 1) * op.dilations[axis - 2] + 1;
    return appendOne(std::move(op), {x, weights}, Type::Float, std::move(to));
}

Wire Builder::matMul(Wire a, Wire b) {
    if (std::min(rank(a), rank(b)) < 2 || type(a) != type(b) || size(a, rank(a) - 1) != size(b, rank(b) - 2))
        throw ModelError("shapes " + text(shape(a)) + " and " + text(shape(b)) + " cannot be multiplied");
    const int last = std::max(rank(a), rank(b)) - 1;
    a = withRank(a, last + 1);
    b = withRank(b, last + 1);
    Shape to = shape(a);
    for (int axis = 0; axis < last - 1; ++axis)
        to[axis] = broadcastSize(to[axis], size(b, axis));
    to[last] = size(b, last);
    return appendOne(MatMul{}, {a, b}, type(a), std::move(to));
}

Wire Builder::reduce(Wire x, Reduction reduction, std::vector<int> axes) {
    const bool findsIndex = reduction == Reduction::ArgMax || reduction == Reduction::ArgMin;
    if (findsIndex && axes.size() != 1)
        throw ModelError("an index can only be found along one axis");
    std::ranges::sort(axes);
    axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
    Shape to = shape(x);
    for (const int axis : axes) {
        requireAxis(x, axis);
        to[axis] = 1;
    }
    if (!findsIndex && to == shape(x))
        return x;
    return appendOne(Reduce{reduction, std::move(axes)}, {x}, findsIndex ? Type::Int : type(x), std::move(to));
}

Wire Builder::dft(Wire x, Dft op) {
    const int last = rank(x) - 1;
    const int64_t bins = op.oneSided ? op.size / 2 + 1 : op.size;
    const bool givesReal = op.inverse && op.oneSided;
    if (last < 1 || op.size < 1 || type(x) != Type::Float || size(x, last - 1) != (op.inverse ? bins : op.size) ||
        (size(x, last) != 2 && (givesReal || size(x, last) != 1)))
        throw ModelError("a tensor of shape " + text(shape(x)) + " does not fit a transform of size " +
                         std::to_string(op.size));
    Shape to = shape(x);
    to[last - 1] = op.inverse ? op.size : bins;
    to[last] = givesReal ? 1 : 2;
    return appendOne(op, {x}, Type::Float, std::move(to));
}

std::vector<Wire> Builder::recurrent(Recurrent op, std::vector<Wire> inputs) {
    const bool lstm = op.cell == Cell::Lstm;
    if (inputs.size() != 4 || rank(inputs[0]) != 3 || rank(inputs[1]) != 2 ||
        std::ranges::any_of(inputs, [&](Wire wire) { return type(wire) != Type::Float; }))
        throw ModelError("a recurrent layer's inputs have the wrong number, rank or type");
    const Dim units = size(inputs[1], 1), gates = units * (lstm ? 4 : 3);
    if (units == 0 || size(inputs[1], 0) != gates || size(inputs[0], 2) != gates)
        throw ModelError("recurrent weights of shape " + text(shape(inputs[1])) + " do not fit gates of shape " +
                         text(shape(inputs[0])));
    const Fact state{Type::Float, {size(inputs[0], 1), units}};
    inputs[2] = broadcast(inputs[2], state.shape);
    inputs[3] = broadcast(inputs[3], lstm ? state.shape : Shape{units});
    std::vector<Fact> outputs(lstm ? 3 : 2, state);
    outputs[0].shape.insert(outputs[0].shape.begin(), size(inputs[0], 0));
    return append(op, std::move(inputs), std::move(outputs));
}

} // namespace tactus::graph
