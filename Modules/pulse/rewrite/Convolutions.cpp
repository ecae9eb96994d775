#include "graph/Composites.h"
#include "pulse/rewrite/Rewrite.h"

#include <algorithm>

namespace tactus::pulse {

using namespace graph;

namespace {

/// Constant padding along time; none by default.
struct Padding {
    int axis = 0;
    Dim before, after;
    double value = 0;

    bool isNone() const { return before == 0 && after == 0; }
    Wire around(Builder& builder, Wire x) const {
        return builder.pad(x, axis, before, after, PadMode::Constant, value);
    }
};

std::pair<Padding, Wire> withoutTimePadding(const Builder& builder, Wire x) {
    const auto* pad = builder.graph().madeBy<Pad>(x);
    if (!pad || pad->mode != PadMode::Constant || pad->axis != timeAxis(builder.shape(x)))
        return {{}, x};
    const Wire inner = builder.graph().producer(x).inputs[0];
    const Dim after = builder.size(x, pad->axis) - builder.size(inner, pad->axis) - pad->before;
    return {{pad->axis, pad->before, after, pad->value}, inner};
}

/// The convolution, if it has one group and constant weights.
const Conv* asPlainConvolution(const Match& match) {
    const auto* op = match.as<Conv>();
    return op && op->groups == 1 && match.builder.constantOf(match.in[1]) ? op : nullptr;
}

/// Puts `dilation - 1` zeros between the taps along `axis`.
Wire spreadTaps(Builder& builder, Wire weights, int axis, int64_t dilation) {
    const Dim span = (builder.size(weights, axis) - 1) * dilation + 1;
    const Wire spaced = builder.pad(builder.insertAxis(weights, axis + 1), axis + 1, 0, dilation - 1);
    return builder.slice(mergeAxes(builder, spaced, axis), axis, 0, span);
}

} // namespace

/// A convolution of channels that were concatenated is the sum of convolutions of the parts, which need no copy.
Replacement splitConvolutionOfConcat(const Match& match) {
    const Conv* op = asPlainConvolution(match);
    Builder& builder = match.builder;
    if (!op)
        return {};
    const auto [padding, x] = withoutTimePadding(builder, match.in[0]);
    const auto* concat = builder.graph().madeBy<Concat>(x);
    if (!concat || concat->axis != 1)
        return {};
    const std::vector<Wire> parts = builder.graph().producer(x).inputs;
    const int time = timeAxis(match.result.shape);
    const Dim length = time < 0 ? 0 : builder.size(x, time);
    if (time >= 0 && std::ranges::any_of(parts, [&](Wire part) { return builder.size(part, time) != length; }))
        return {};

    Replacement sum;
    Dim first = 0;
    for (Wire part : parts) {
        // Knobs that are repeated along time give the same term at every moment.
        if (padding.isNone() && time >= 2 && builder.graph().madeBy<Broadcast>(part) &&
            isFixed(builder.shape(builder.graph().producer(part).inputs[0]))) {
            Shape oneFrame = builder.shape(part);
            oneFrame[time] = (builder.size(match.in[1], time) - 1) * op->dilations[time - 2] + 1;
            part = builder.broadcast(builder.graph().producer(part).inputs[0], oneFrame);
        }
        const Wire term = builder.conv(padding.around(builder, part),
                                       builder.slice(match.in[1], 1, first, builder.size(part, 1)), *op);
        sum = sum ? builder.add(*sum, term) : term;
        first = first + builder.size(part, 1);
    }
    return builder.broadcast(*sum, match.result.shape);
}

/// A convolution of a few channels that were spread over many, with no bias, reads the few instead.
Replacement skipWideningMix(const Match& match) {
    const Conv* op = asPlainConvolution(match);
    Builder& builder = match.builder;
    if (!op)
        return {};
    const auto [padding, wide] = withoutTimePadding(builder, match.in[0]);
    const auto* mix = builder.graph().madeBy<Conv>(wide);
    if (!mix || mix->groups != 1 || std::ranges::max(mix->strides) != 1 || padding.value != 0)
        return {};
    const Wire narrow = builder.graph().producer(wide).inputs[0];
    const Tensor* spread = builder.constantOf(builder.graph().producer(wide).inputs[1]);
    if (!spread || spread->shape[1] >= spread->shape[0] ||
        spread->shape[0] * spread->shape[1] != std::ssize(spread->data))
        return {};
    const int last = builder.rank(wide) - 1;
    const Wire matrix = builder.constant({Type::Float, {spread->shape[0], spread->shape[1]}, spread->data});
    const Wire weights = builder.moveAxis(builder.matMul(builder.moveAxis(match.in[1], 1, last), matrix), last, 1);
    return builder.conv(padding.around(builder, narrow), weights, *op);
}

/// Each phase of the output is an ordinary convolution of the input, so the phases become channels, and are
/// then interleaved.
Replacement lowerTransposedConvolution(const Match& match) {
    const auto* op = match.as<ConvTranspose>();
    if (!op)
        return {};
    Builder& builder = match.builder;
    const int rank = builder.rank(match.in[0]);
    const Dim inputs = builder.size(match.in[1], 0);

    // The weights become [group, output, input of the group, taps...].
    Wire x = match.in[0];
    Wire weights =
        builder.moveAxis(splitAxis(builder, match.in[1], 0, {op->groups, floorDivide(inputs, op->groups)}), 1, 2);
    Conv conv{{}, op->dilations, op->groups};
    for (int axis = 2; axis < rank; ++axis) {
        const int64_t stride = op->strides[axis - 2];
        if (stride > 1) {
            weights = spreadTaps(builder, weights, axis + 1, std::exchange(conv.dilations[axis - 2], 1));
            const int64_t span = builder.size(weights, axis + 1).value(), taps = (span + stride - 1) / stride;
            weights =
                splitAxis(builder, builder.pad(weights, axis + 1, 0, taps * stride - span), axis + 1, {taps, stride});
            weights = mergeAxes(builder, builder.moveAxis(weights, axis + 2, 1), 1);
        }
        weights = reversed(builder, weights, axis + 1);
        const Dim reach = (builder.size(weights, axis + 1) - 1) * conv.dilations[axis - 2];
        x = builder.pad(x, axis, reach, reach);
    }

    Wire y = builder.conv(x, mergeAxes(builder, weights, 0), conv);
    for (int axis = rank - 1; axis >= 2; --axis) {
        if (const int64_t stride = op->strides[axis - 2]; stride > 1) {
            y = splitAxis(builder, y, 1, {op->groups, stride, floorDivide(builder.size(y, 1), op->groups * stride)});
            y = mergeAxes(builder, mergeAxes(builder, builder.moveAxis(y, 2, axis + 2), axis + 1), 1);
        }
        y = builder.slice(y, axis, 0, match.result.shape[axis]);
    }
    return y;
}

/// Weights that are computed at run time multiply windows of the input as a matrix.
Replacement lowerVariableConvolution(const Match& match) {
    const auto* op = match.as<Conv>();
    Builder& builder = match.builder;
    if (!op || builder.constantOf(match.in[1]))
        return {};
    const Extents kernel = fixedExtents(builder.shape(match.in[1]));
    const int rank = static_cast<int>(kernel.size());
    const int64_t outputs = kernel[0] / op->groups, inputs = elementCount(kernel) / kernel[0];

    // The windows become [batch, group, positions..., input of the group and taps].
    Wire x = match.in[0];
    for (int axis = 2; axis < rank; ++axis)
        x = builder.window(x, {axis, kernel[axis], op->strides[axis - 2], op->dilations[axis - 2]});
    x = builder.moveAxis(splitAxis(builder, x, 1, {op->groups, kernel[1]}), 2, rank);
    Shape shape = builder.shape(x);
    shape.resize(rank);
    shape.emplace_back(inputs);

    Shape weightShape(rank + 1, 1);
    weightShape[1] = op->groups;
    weightShape[rank - 1] = inputs;
    weightShape[rank] = outputs;
    const Wire matrices = builder.moveAxis(builder.reshape(match.in[1], {op->groups, outputs, inputs}), 1, 2);
    x = builder.reshape(x, shape);
    const Wire y = builder.matMul(x, builder.reshape(matrices, weightShape));
    return mergeAxes(builder, builder.moveAxis(y, rank, 2), 1);
}

} // namespace tactus::pulse
