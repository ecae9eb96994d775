#include "graph/Composites.h"
#include "pulse/rewrite/Rewrite.h"
#include "runtime/Plan.h"

#include <bit>
#include <cmath>

namespace tactus::pulse {
namespace {

using namespace graph;

/// Below this many taps, the direct sum is as quick as transforms.
constexpr int64_t fewestPartitionedTaps = 512;

/// From this many on, the products of spectra are long enough to be worth transforms of their own. That doubles the
/// memory, so with many channels it loses.
constexpr int64_t fewestNestedTaps = 4500, mostNestedChannels = 2;

int64_t powerOfTwoBelow(double value) {
    return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(value)));
}

/// The taps of a convolution along time of each channel by itself; 0 for any other node.
int64_t tapsOf(const Graph& graph, const Op& op, const std::vector<Wire>& in) {
    const auto* conv = std::get_if<Conv>(&op);
    const Tensor* weights = conv ? graph.constant(in[1]) : nullptr;
    const bool suits = weights && weights->shape.size() == 3 && weights->shape[1] == 1 &&
                       timeAxis(graph.shape(in[0])) == 2 && conv->strides[0] == 1 && conv->dilations[0] == 1;
    return suits ? weights->shape[2] : 0;
}

/// The convolution of `spectra` [part, batch, output, bin, block] with `response` [part, output, bin, partition].
using Convolve = Wire (*)(Builder& builder, Wire spectra, Wire response);

Wire convolveDirectly(Builder& builder, Wire spectra, Wire response) {
    const Dim batch = builder.size(spectra, 1), outputs = builder.size(spectra, 2), bins = builder.size(spectra, 3);
    spectra = builder.reshape(spectra, {batch * 2, outputs * bins, builder.size(spectra, 4)});
    // Both parts of the spectra meet each part of the response, which is conjugated, since this is a correlation.
    const auto times = [&](int part) {
        const Wire taps =
            builder.reshape(builder.slice(response, 0, part, 1), {outputs * bins, 1, builder.size(response, 3)});
        const Wire sum = builder.conv(spectra, taps, {{}, {}, (outputs * bins).value()});
        return builder.reshape(sum, {2, batch, outputs, bins, builder.size(sum, 2)});
    };
    const Wire signs = builder.constant({Type::Float, {2, 1, 1, 1, 1}, {1, -1}});
    const Wire crossed = builder.mul(reversed(builder, times(1), 0), signs);
    return builder.add(crossed, times(0));
}

/// The convolution of a signal with `weights` [output, partitions * block, part], as [batch, output, block, step,
/// part]. `windows` [batch, group, block, step, part] are two blocks long and one apart, so they need the signal up to
/// one block later than the direct sum would. A real signal has one part, and a complex one two.
Wire convolveWindows(Builder& builder, Wire windows, Wire weights, Convolve convolve) {
    const Dim batch = builder.size(windows, 0), parts = builder.size(windows, 4);
    const int64_t groups = builder.size(windows, 1).value(), outputs = builder.size(weights, 0).value();
    const int64_t block = builder.size(windows, 3).value() / 2, partitions = builder.size(weights, 1).value() / block;
    const Dft forwards{2 * block, false, parts == 1}, backwards{2 * block, true, parts == 1};

    Wire response = builder.pad(builder.reshape(weights, {outputs, partitions, block, parts}), 2, 0, block);
    response = builder.transpose(builder.dft(response, forwards), {3, 0, 2, 1});
    Wire spectra = builder.transpose(builder.dft(windows, forwards), {4, 0, 1, 3, 2});
    const Dim bins = builder.size(spectra, 3), blocks = builder.size(spectra, 4);
    spectra = builder.broadcast(builder.insertAxis(spectra, 3), {2, batch, groups, outputs / groups, bins, blocks});
    const Wire sums = convolve(builder, builder.reshape(spectra, {2, batch, outputs, bins, blocks}), response);
    return builder.slice(builder.dft(builder.transpose(sums, {1, 2, 4, 3, 0}), backwards), 3, 0, block);
}

/// Of `x` [batch, groups, time] with `weights` [outputs, 1, partitions * block].
Wire convolveInBlocks(Builder& builder, Wire x, Wire weights, int64_t block, Convolve convolve) {
    const Wire windows = builder.insertAxis(builder.window(x, {2, 2 * block, block, 1}), 4);
    const Wire y = convolveWindows(builder, windows, builder.moveAxis(weights, 1, 2), convolve);
    return mergeAxes(builder, builder.removeAxis(y, 4), 2);
}

/// Each bin's convolution is a long one itself, and gets a direct head and a tail in blocks. The bins take turns, so
/// every pulse has the same share of the transforms.
Wire convolveInTurns(Builder& builder, Wire spectra, Wire response) {
    const int64_t bins = builder.size(spectra, 3).value(), taps = builder.size(response, 3).value();
    const int64_t block = std::clamp<int64_t>(powerOfTwoBelow(std::sqrt(taps)), 8, 32), tail = taps - block,
                  extra = (block - tail % block) % block;
    const Dim length = builder.size(spectra, 4) - taps + 1, outputs = builder.size(spectra, 2);
    const Wire head = convolveDirectly(builder, builder.slice(spectra, 4, tail, length + block - 1),
                                       builder.slice(response, 3, tail, block));
    std::vector<Wire> tails;
    for (int64_t turn = 0; turn < block; ++turn) {
        const int64_t first = bins * turn / block, count = bins * (turn + 1) / block - first;
        const auto ownBins = [&](Wire all, int axis) {
            return mergeAxes(builder, builder.moveAxis(builder.slice(all, axis, first, count), 0, axis + 1), axis - 2);
        };
        const Wire weights = builder.pad(builder.slice(ownBins(response, 2), 1, 0, tail), 1, extra, 0);
        const Wire x = builder.pad(ownBins(spectra, 3), 2, extra + turn, 0);
        const Wire windows = builder.moveAxis(builder.window(x, {2, 2 * block, block, 1}), 4, 3);
        const Wire blocks =
            splitAxis(builder, convolveWindows(builder, windows, weights, convolveDirectly), 1, {outputs, count});
        // Time outermost keeps a frame's bins adjacent, as the head has them.
        const Wire y = mergeAxes(builder, builder.transpose(blocks, {3, 4, 5, 0, 1, 2}), 0);
        tails.push_back(builder.moveAxis(builder.slice(y, 0, turn, length), 0, 4));
    }
    return builder.add(head, builder.concat(tails, 3));
}

/// The newest block of a long kernel's taps is summed directly, so the rest is never late and no latency is added.
/// If a block is several pulses long, the rest is shared among as many parts, which take turns.
Wire partition(const Match& match, int64_t block, Convolve convolve) {
    Builder& builder = match.builder;
    const int64_t taps = builder.size(match.in[1], 2).value();
    const int64_t parts = block / runtime::pulseSamples, partitions = (taps - 1) / block,
                  extra = (partitions + 1) * block - taps;
    const Dim length = match.result.shape[2];
    const auto* pad = builder.graph().madeBy<Pad>(match.in[0]);
    const int64_t zeros =
        pad && pad->axis == 2 && pad->mode == PadMode::Constant && pad->value == 0 ? pad->before.value() : 0;
    const Wire weights = builder.pad(match.in[1], 2, extra, 0);

    Wire sum = builder.conv(builder.slice(match.in[0], 2, taps - block, length + block - 1),
                            builder.slice(weights, 2, partitions * block, block), *match.as<Conv>());
    for (int64_t part = 0; part < parts; ++part) {
        const int64_t first = partitions * part / parts * block, end = partitions * (part + 1) / parts * block,
                      turn = part * runtime::pulseSamples;
        // Blocks that hear only leading zeros are silent. Making them would put the part far ahead, with all its tapes.
        const int64_t silent = std::max<int64_t>(zeros + extra + turn - end - block, 0) / block * block;
        const Wire x = builder.pad(match.in[0], 2, extra + turn - first - silent, 0);
        const Wire y = convolveInBlocks(builder, x, builder.slice(weights, 2, first, end - first), block, convolve);
        sum = builder.add(sum, builder.slice(builder.pad(y, 2, silent, 0), 2, turn, length));
    }
    return sum;
}

} // namespace

Replacement partitionLongConvolution(const Match& match) {
    const int64_t taps = tapsOf(match.builder.graph(), match.op, match.in);
    if (taps < fewestPartitionedTaps)
        return {};
    // Transforms and the direct sum cost in proportion to the block, and the products of spectra inversely so.
    return partition(match, std::max<int64_t>(runtime::pulseSamples, powerOfTwoBelow(1.2 * std::sqrt(taps))),
                     convolveDirectly);
}

bool suitsNestedPartitions(const Graph& graph, const Op& op, const std::vector<Wire>& in) {
    return tapsOf(graph, op, in) >= fewestNestedTaps && graph.shape(in[1])[0].value() <= mostNestedChannels;
}

Replacement nestPartitions(const Match& match) {
    if (!suitsNestedPartitions(match.builder.graph(), match.op, match.in))
        return {};
    return partition(match, runtime::pulseSamples, convolveInTurns);
}

} // namespace tactus::pulse
