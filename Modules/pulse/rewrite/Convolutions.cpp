#include "graph/Composites.h"
#include "pulse/rewrite/Rewrite.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace tactus::pulse {

using namespace graph;

namespace {

/// Below this many taps, the direct sum is as quick as transforms.
constexpr int64_t fewestPartitionedTaps = 400;

/// `axis` becomes `sizes`.
Wire splitAxis(Builder& builder, Wire x, int axis, const Shape& sizes) {
    Shape shape = builder.shape(x);
    shape.insert(shape.erase(shape.begin() + axis), sizes.begin(), sizes.end());
    return builder.reshape(x, shape);
}

/// `axis` and the one after it become one.
Wire mergeAxes(Builder& builder, Wire x, int axis) {
    Shape shape = builder.shape(x);
    shape[axis] = shape[axis] * shape[axis + 1];
    shape.erase(shape.begin() + axis + 1);
    return builder.reshape(x, shape);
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
    const auto* op = match.as<Conv>();
    Builder& builder = match.builder;
    if (!op || op->groups != 1 || !builder.constantOf(match.in[1]))
        return {};
    Wire x = match.in[0];
    std::optional<Pad> pad;
    if (const auto* found = builder.graph().madeBy<Pad>(x); found && found->axis == timeAxis(match.result.shape)) {
        pad = *found;
        x = builder.graph().producer(x).inputs[0];
    }
    const auto* concat = builder.graph().madeBy<Concat>(x);
    if (!concat || concat->axis != 1 || (pad && pad->mode != PadMode::Constant))
        return {};
    const std::vector<Wire> parts = builder.graph().producer(x).inputs;
    if (std::ranges::any_of(parts, [&](Wire part) {
            return builder.size(part, builder.rank(x) - 1) != builder.size(x, builder.rank(x) - 1) ||
                   (pad && builder.size(part, pad->axis) != builder.size(x, pad->axis));
        }))
        return {};

    Replacement sum;
    Dim first = 0;
    for (Wire part : parts) {
        if (pad)
            part = builder.pad(part, pad->axis, pad->before,
                               builder.size(match.in[0], pad->axis) - builder.size(x, pad->axis) - pad->before,
                               pad->mode, pad->value);
        const Wire term = builder.conv(part, builder.slice(match.in[1], 1, first, builder.size(part, 1)), *op);
        sum = sum ? builder.add(*sum, term) : term;
        first = first + builder.size(part, 1);
    }
    return sum;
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

/// A long kernel along time is split. Its newest taps are summed directly. The rest is applied to spectra of
/// whole blocks, which are always complete by the time they are due, so no latency is added.
Replacement partitionLongConvolution(const Match& match) {
    const auto* op = match.as<Conv>();
    Builder& builder = match.builder;
    if (!op || timeAxis(match.result.shape) != 2 || match.result.shape.size() != 3 ||
        !builder.constantOf(match.in[1]) || op->strides[0] != 1 || op->dilations[0] != 1)
        return {};
    const Wire x = match.in[0], weights = match.in[1];
    const Extents kernel = fixedExtents(builder.shape(weights));
    const int64_t taps = kernel[2], outputs = kernel[0], groupInputs = kernel[1];
    if (taps < fewestPartitionedTaps || groupInputs != 1)
        return {};
    // The direct part costs a block of taps for each sample, and the rest a number of spectra that falls with it.
    const auto block =
        std::max<int64_t>(64, static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(1.4 * std::sqrt(taps)))));
    const int64_t partitions = (taps - 1) / block, extra = (partitions + 1) * block - taps, bins = block + 1;
    const Dim batch = builder.size(x, 0), length = match.result.shape[2];

    const Wire head = builder.conv(builder.slice(x, 2, taps - block, length + block - 1),
                                   builder.slice(weights, 2, taps - block, block), *op);

    // [output, bin, partition] for each of the real and imaginary parts.
    Wire response = builder.reshape(builder.pad(builder.slice(weights, 2, 0, taps - block), 2, extra, 0),
                                    {outputs, partitions, block, 1});
    response = builder.dft(builder.pad(response, 2, 0, block), {2 * block, false, true});
    response = builder.transpose(response, {3, 0, 2, 1});
    const auto responsePart = [&](int part) {
        return builder.reshape(builder.slice(response, 0, part, 1), {outputs * bins, 1, partitions});
    };
    const Wire realResponse = responsePart(0), imaginaryResponse = responsePart(1);

    // [batch, output and bin, block] for each part.
    Wire spectra = builder.insertAxis(builder.window(builder.pad(x, 2, extra, 0), {2, 2 * block, block, 1}), 4);
    spectra = builder.transpose(builder.dft(spectra, {2 * block, false, true}), {4, 0, 1, 3, 2});
    const Dim blocks = builder.size(spectra, 4);
    const auto spectrumPart = [&](int part) {
        const Wire ofGroups = builder.reshape(builder.slice(spectra, 0, part, 1), {batch, op->groups, 1, bins, blocks});
        return builder.reshape(builder.broadcast(ofGroups, {batch, op->groups, outputs / op->groups, bins, blocks}),
                               {batch, outputs * bins, blocks});
    };
    const Wire real = spectrumPart(0), imaginary = spectrumPart(1);

    // A convolution here is a correlation, so the response is conjugated.
    const auto sumOf = [&](Wire a, Wire aWeights, Wire b, Wire bWeights) {
        const Wire first = builder.conv(a, aWeights, {{}, {}, outputs * bins});
        const Wire sum = builder.add(first, builder.conv(b, bWeights, {{}, {}, outputs * bins}));
        return builder.reshape(sum, {batch, outputs, bins, builder.size(sum, 2), 1});
    };
    const Wire realSum = sumOf(real, realResponse, imaginary, imaginaryResponse);
    const Wire imaginarySum = sumOf(imaginary, realResponse, real, builder.mul(imaginaryResponse, builder.scalar(-1)));
    Wire tail =
        builder.dft(builder.moveAxis(builder.concat({realSum, imaginarySum}, 4), 3, 2), {2 * block, true, true});
    tail = mergeAxes(builder, builder.removeAxis(builder.slice(tail, 3, 0, block), 4), 2);
    return builder.add(head, builder.slice(tail, 2, 0, length));
}

} // namespace tactus::pulse
