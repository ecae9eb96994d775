// Convolutions and pools: padding, then the graph's unpadded operators.
#include "formats/onnx/Lowering.h"

#include "graph/Composites.h"

#include <algorithm>
#include <cmath>

namespace tactus::formats::onnx {
namespace {

/// How a kernel moves along one spatial axis.
struct Sweep {
    int axis;
    int64_t taps, stride, dilation;
    Dim before, after;

    int64_t span() const { return (taps - 1) * dilation + 1; }
};

Text autoPad(const Call& call) {
    return call.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
}

size_t spatialRank(const Call& call) {
    if (call.rank() < 3)
        throw ModelError("its input of shape " + text(call.shape()) + " lacks a batch, a channel or a spatial axis");
    return call.shape().size() - 2;
}

Extents kernelOfWeights(const Call& call) {
    if (call.rank(1) != call.rank())
        throw ModelError("an input of shape " + text(call.shape()) + " does not fit weights of shape " +
                         text(call.shape(1)));
    const Extents all = fixedExtents(call.shape(1));
    return {all.end() - static_cast<ptrdiff_t>(spatialRank(call)), all.end()};
}

std::vector<Sweep> statedSweeps(const Call& call, const Extents& kernel) {
    const size_t count = kernel.size();
    const Extents strides = call.integers("strides", count, 1), dilations = call.integers("dilations", count, 1);
    const Extents pads = autoPad(call) == "NOTSET" ? call.integers("pads", 2 * count, 0) : Extents(2 * count);
    std::vector<Sweep> sweeps;
    for (size_t i = 0; i < count; ++i) {
        if (kernel[i] < 1 || strides[i] < 1 || dilations[i] < 1)
            throw ModelError("its kernel, strides and dilations must be above 0");
        sweeps.push_back({static_cast<int>(i) + 2, kernel[i], strides[i], dilations[i], pads[i], pads[i + count]});
    }
    return sweeps;
}

/// Shares `total` between the two ends. A stream's start cannot depend on its length, so that share is settled.
void sharePadding(const Call& call, Sweep& sweep, const Dim& total) {
    const Dim half = floorDivide(total, 2);
    sweep.before = call.settled(autoPad(call) == "SAME_UPPER" ? half : total - half);
    sweep.after = total - sweep.before;
}

std::vector<Sweep> paddedSweeps(const Call& call, const Extents& kernel) {
    std::vector<Sweep> sweeps = statedSweeps(call, kernel);
    if (autoPad(call).starts_with("SAME"))
        for (Sweep& sweep : sweeps) {
            const Dim size = call.shape()[sweep.axis];
            sharePadding(call, sweep,
                         max((ceil(divide(size, sweep.stride)) - 1) * sweep.stride + sweep.span() - size, 0));
        }
    return sweeps;
}

template <class Convolution>
Convolution convolution(const Call& call, const std::vector<Sweep>& sweeps) {
    Convolution op{{}, {}, call.integer("group", 1)};
    for (const Sweep& sweep : sweeps) {
        op.strides.push_back(sweep.stride);
        op.dilations.push_back(sweep.dilation);
    }
    return op;
}

Wire withBias(Call& call, Wire x) {
    return call.has(2) ? call.builder.add(x, alongAxis(call.builder, call.weights(2), 1, call.rank()).wire) : x;
}

Results conv(Call& call) {
    const std::vector<Sweep> sweeps = paddedSweeps(call, kernelOfWeights(call));
    Wire x = call.in(0);
    for (const Sweep& sweep : sweeps)
        x = call.builder.pad(x, sweep.axis, sweep.before, sweep.after);
    return withBias(call, call.builder.conv(x, call.weights(1), convolution<Conv>(call, sweeps)));
}

Results convTranspose(Call& call) {
    Builder& builder = call.builder;
    std::vector<Sweep> sweeps = statedSweeps(call, kernelOfWeights(call));
    const Extents extra = call.integers("output_padding", sweeps.size(), 0);
    const std::vector<Dim> stated = call.list("output_shape", SIZE_MAX);
    Wire y = builder.convTranspose(call.in(0), call.weights(1), convolution<ConvTranspose>(call, sweeps));
    for (size_t i = 0; i < sweeps.size(); ++i) {
        Sweep& sweep = sweeps[i];
        const Dim full = builder.size(y, sweep.axis) + extra[i];
        std::optional<Dim> excess;
        if (stated.size() >= sweeps.size()) {
            const auto length = call.exportedLength(full);
            excess = (length ? full.at(*length) : full) - stated[stated.size() - sweeps.size() + i];
        } else if (autoPad(call).starts_with("SAME"))
            excess = full - call.shape()[sweep.axis] * sweep.stride;
        if (excess) {
            sharePadding(call, sweep, max(*excess, 0));
            sweep.after = *excess - sweep.before;
        }
        y = builder.pad(y, sweep.axis, sweep.before * -1, Dim(extra[i]) - sweep.after);
    }
    return withBias(call, y);
}

/// The further padding of `ceil_mode`, which keeps a last partial window unless it starts in the padding.
Dim ceilingPadding(const Call& call, const Sweep& sweep) {
    if (!call.flag("ceil_mode"))
        return 0;
    const Dim size = call.shape()[sweep.axis], room = size + sweep.before + sweep.after - sweep.span();
    const Dim lastWindow = min(ceil(divide(room, sweep.stride)), floorDivide(size + sweep.before - 1, sweep.stride));
    return max(lastWindow * sweep.stride - room, 0);
}

Wire reduceWindows(Builder& builder, Wire x, const Sweep& sweep, Reduction reduction) {
    const int last = builder.rank(x);
    const Wire windows = builder.window(x, {sweep.axis, sweep.taps, sweep.stride, sweep.dilation});
    return builder.removeAxis(builder.reduce(windows, reduction, {last}), last);
}

std::vector<Sweep> poolSweeps(const Call& call) {
    return paddedSweeps(call, call.integers("kernel_shape", spatialRank(call), 0));
}

/// Pools one axis at a time.
Wire pool(Call& call, Wire x, Reduction reduction, double padding) {
    for (const Sweep& sweep : poolSweeps(call)) {
        const Dim after = sweep.after + ceilingPadding(call, sweep);
        x = call.builder.pad(x, sweep.axis, sweep.before, after, PadMode::Constant, padding);
        x = reduceWindows(call.builder, x, sweep, reduction);
    }
    return x;
}

Results averagePool(Call& call) {
    Builder& builder = call.builder;
    const bool countsPadding = call.flag("count_include_pad");
    Wire mean = pool(call, call.in(0), Reduction::Mean, 0);
    for (const Sweep& sweep : poolSweeps(call)) {
        const Dim beyond = ceilingPadding(call, sweep);
        if (beyond == 0 && (countsPadding || (sweep.before == 0 && sweep.after == 0)))
            continue;
        // The share of each window that counts is the same pool over ones.
        Shape line(call.rank(), 1);
        line[sweep.axis] = call.shape()[sweep.axis] + (countsPadding ? sweep.before + sweep.after : 0);
        const Wire ones = builder.broadcast(builder.scalar(1), line);
        const Wire counted = countsPadding ? builder.pad(ones, sweep.axis, 0, beyond)
                                           : builder.pad(ones, sweep.axis, sweep.before, sweep.after + beyond);
        mean = builder.div(mean, reduceWindows(builder, counted, sweep, Reduction::Mean));
    }
    return mean;
}

Results maxPool(Call& call) {
    const bool real = call.builder.type(call.in(0)) == Type::Float;
    return pool(call, call.in(0), Reduction::Max, real ? -INFINITY : -0x1p31);
}

template <bool global>
Results lpPool(Call& call) {
    const auto p = static_cast<double>(call.integer("p", 2));
    const Term powers = call.term(0).apply(Function::Abs).apply(Function::Pow, p);
    const Term sum = global ? powers.reduce(Reduction::Sum, axisRange(2, call.rank()))
                            : Term(call.builder, pool(call, powers.wire, Reduction::Sum, 0));
    return sum.apply(Function::Pow, 1 / p);
}

template <Reduction reduction>
Results globalPool(Call& call) {
    return call.term(0).reduce(reduction, axisRange(2, call.rank()));
}

Results localResponseNormalization(Call& call) {
    Builder& builder = call.builder;
    const int64_t size = call.integer("size");
    const Term x = call.term(0);
    const Wire squares = builder.pad((x * x).wire, 1, (size - 1) / 2, size / 2);
    const Term mean(builder, reduceWindows(builder, squares, {1, size, 1, 1}, Reduction::Mean));
    return x / (mean * call.real("alpha", 1e-4) + call.real("bias", 1)).apply(Function::Pow, call.real("beta", 0.75));
}

/// torch.nn.Fold, which networks use for overlap-add.
Results col2Im(Call& call) {
    Builder& builder = call.builder;
    const Shape columns = call.shape();
    Shape image = call.sizes(1);
    const Extents block = fixedExtents(call.sizes(2));
    if (columns.size() != 3 || image.size() != block.size() || block.empty())
        throw ModelError("its image and block do not fit its input");
    const std::vector<Sweep> sweeps = statedSweeps(call, block);
    auto blocksAlong = [&](size_t i) {
        return floorDivide(image[i] + sweeps[i].before + sweeps[i].after - sweeps[i].span(), sweeps[i].stride) + 1;
    };
    Shape counts;
    for (size_t i = 0; i < sweeps.size(); ++i)
        counts.push_back(blocksAlong(i));
    if (const auto length = call.exportedLength(columns[2]); length && isFixed(counts)) {
        const size_t i = std::ranges::max_element(counts, {}, &Dim::value) - counts.begin();
        const Dim frames = floorDivide(columns[2], floorDivide(product(counts), counts[i]));
        image[i] = image[i] + (frames - counts[i]) * sweeps[i].stride;
        counts[i] = frames;
    }

    Shape parts{columns[0], floorDivide(columns[1], elementCount(block))};
    parts.insert(parts.end(), block.begin(), block.end());
    parts.insert(parts.end(), counts.begin(), counts.end());
    Wire x = builder.reshape(call.in(0), parts);
    const int last = static_cast<int>(parts.size()) - 1;
    for (size_t i = 0; i < sweeps.size(); ++i)
        x = builder.moveAxis(x, 2, last);
    for (size_t i = sweeps.size(); i-- > 0;) {
        const Sweep& sweep = sweeps[i];
        const int taps = builder.rank(x) - 1;
        x = mergeAxes(builder, builder.pad(builder.insertAxis(x, taps + 1), taps + 1, 0, sweep.dilation - 1), taps);
        x = overlapAdd(builder, builder.slice(x, taps, 0, sweep.span()), sweep.axis, sweep.stride);
        x = builder.pad(x, sweep.axis, sweep.before * -1, image[i] + sweep.before - builder.size(x, sweep.axis));
    }
    return x;
}

} // namespace

OperatorTable convolutionOperators() {
    return {
        {"Conv", {conv}},
        {"ConvTranspose", {convTranspose}},
        {"AveragePool", {averagePool}},
        {"MaxPool", {maxPool}},
        {"LpPool", {lpPool<false>}},
        {"GlobalAveragePool", {globalPool<Reduction::Mean>}},
        {"GlobalMaxPool", {globalPool<Reduction::Max>}},
        {"GlobalLpPool", {lpPool<true>}},
        {"LRN", {localResponseNormalization}},
        {"Col2Im", {col2Im}},
    };
}

} // namespace tactus::formats::onnx
