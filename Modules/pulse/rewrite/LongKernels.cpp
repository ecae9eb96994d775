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

/// The convolution of `x` [batch, groups, time] with `weights` [outputs, 1, partitions * block], made a block at a
/// time from spectra. It needs the input up to one block later than the direct sum would.
Wire convolveInBlocks(Builder& builder, Wire x, Wire weights, int64_t block) {
    const Dim batch = builder.size(x, 0);
    const int64_t groups = builder.size(x, 1).value(), outputs = builder.size(weights, 0).value();
    const int64_t partitions = builder.size(weights, 2).value() / block, bins = block + 1;

    // [part, output, bin, partition]
    Wire response = builder.pad(builder.reshape(weights, {outputs, partitions, block, 1}), 2, 0, block);
    response = builder.transpose(builder.dft(response, {2 * block, false, true}), {3, 0, 2, 1});

    // [part, batch, group, bin, block]
    Wire spectra = builder.insertAxis(builder.window(x, {2, 2 * block, block, 1}), 4);
    spectra = builder.transpose(builder.dft(spectra, {2 * block, false, true}), {4, 0, 1, 3, 2});
    const Dim blocks = builder.size(spectra, 4);
    spectra = builder.broadcast(builder.insertAxis(spectra, 3), {2, batch, groups, outputs / groups, bins, blocks});
    spectra = builder.reshape(spectra, {batch * 2, outputs * bins, blocks});

    // Both parts of the spectra meet each part of the response, which is conjugated, since this is a correlation.
    const auto times = [&](int part) {
        const Wire taps = builder.reshape(builder.slice(response, 0, part, 1), {outputs * bins, 1, partitions});
        const Wire sum = builder.conv(spectra, taps, {{}, {}, outputs * bins});
        return builder.reshape(sum, {2, batch, outputs, bins, builder.size(sum, 2)});
    };
    const Wire signs = builder.constant({Type::Float, {2, 1, 1, 1, 1}, {1, -1}});
    const Wire crossed = builder.mul(reversed(builder, times(1), 0), signs);
    const Wire sums = builder.transpose(builder.add(crossed, times(0)), {1, 2, 4, 3, 0});
    return mergeAxes(builder,
                     builder.removeAxis(builder.slice(builder.dft(sums, {2 * block, true, true}), 3, 0, block), 4), 2);
}

} // namespace

/// The newest block of a long kernel's taps is summed directly, so the rest is never late and no latency is added.
/// If a block is several pulses long, the rest is shared among as many parts, which take turns.
Replacement partitionLongConvolution(const Match& match) {
    const auto* op = match.as<Conv>();
    Builder& builder = match.builder;
    if (!op || timeAxis(match.result.shape) != 2 || match.result.shape.size() != 3 ||
        !builder.constantOf(match.in[1]) || op->strides[0] != 1 || op->dilations[0] != 1)
        return {};
    const int64_t taps = builder.size(match.in[1], 2).value();
    if (taps < fewestPartitionedTaps || builder.size(match.in[1], 1) != 1)
        return {};
    // Transforms and the direct sum cost in proportion to the block, and the products of spectra inversely so.
    const auto block = std::max<int64_t>(
        runtime::pulseSamples, static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(1.2 * std::sqrt(taps)))));
    const int64_t parts = block / runtime::pulseSamples, partitions = (taps - 1) / block,
                  extra = (partitions + 1) * block - taps;
    const Dim length = match.result.shape[2];
    const auto* pad = builder.graph().madeBy<Pad>(match.in[0]);
    const int64_t zeros =
        pad && pad->axis == 2 && pad->mode == PadMode::Constant && pad->value == 0 ? pad->before.value() : 0;
    const Wire weights = builder.pad(match.in[1], 2, extra, 0);

    Wire sum = builder.conv(builder.slice(match.in[0], 2, taps - block, length + block - 1),
                            builder.slice(weights, 2, partitions * block, block), *op);
    for (int64_t part = 0; part < parts; ++part) {
        const int64_t first = partitions * part / parts * block, end = partitions * (part + 1) / parts * block,
                      turn = part * runtime::pulseSamples;
        // Blocks that hear only leading zeros are silent. Making them would put the part far ahead, with all its tapes.
        const int64_t silent = std::max<int64_t>(zeros + extra + turn - end - block, 0) / block * block;
        const Wire x = builder.pad(match.in[0], 2, extra + turn - first - silent, 0);
        const Wire y = convolveInBlocks(builder, x, builder.slice(weights, 2, first, end - first), block);
        sum = builder.add(sum, builder.slice(builder.pad(y, 2, silent, 0), 2, turn, length));
    }
    return sum;
}

} // namespace tactus::pulse
