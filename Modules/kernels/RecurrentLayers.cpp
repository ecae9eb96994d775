#include "kernels/RecurrentLayers.h"

#include <algorithm>

namespace tactus::kernels {
namespace {

using Form = Recurrence::Form;

/// The stack as one wide layer, whose units are numbered from the first layer on.
class Packer {
public:
    Packer(const RecurrentLayers& toPack, const RecurrenceLayout& layout, const AllocateFloats& allocator)
        : stack(toPack), allocate(allocator), units(stack.units), total(units * std::ssize(stack.layers)),
          lanes(layout.lanes), inGroups(layout.inGroups) {}

    /// The block of the units from `first` on. It reads whatever any unit from `groupFirst` up to `groupEnd` needs.
    Recurrence::Block blockFrom(int64_t first, int64_t groupFirst, int64_t groupEnd) const {
        const int64_t end = std::min(total, first + lanes);
        const int64_t firstRead = std::max<int64_t>(groupFirst / units - 1, 0) * units,
                      endRead = ((groupEnd - 1) / units + 1) * units;
        const int64_t firstQuad = firstRead / 4, quads = (endRead + 3) / 4 - firstQuad;
        const int64_t signals = std::ssize(stack.layers[0].inputWeights) / ((stack.lstm ? 4 : 3) * units);
        const float* start = rows(first, 1 + signals, {0, 1, 2, 3}, lanes, [&](int64_t row, int sum, int64_t unit) {
            return row == 0 ? bias(sum, unit) : unit < units ? inputWeight(sum, unit, row - 1, signals) : 0;
        });

        const bool half = first > 0 && !inGroups && 2 * (end - first) <= lanes;
        const bool allSums = half || stack.lstm || total > units;
        const auto weightOf = [&](int64_t row, int sum, int64_t unit) {
            const int64_t onDiagonal = (unit / 4 + row / 4) % quads * 4 + (unit + row) % 4;
            return weight(sum, unit, total <= lanes ? onDiagonal : 4 * firstQuad + row);
        };
        const float* weights = rows(first, 4 * quads, allSums ? std::vector{0, 1, 2, 3} : std::vector{0, 1, 3},
                                    half ? lanes / 2 : lanes, weightOf);
        return {static_cast<int32_t>(firstQuad), static_cast<int32_t>(quads), start, weights,
                half ? Form::Half : Form::Single};
    }

    const float* head() const {
        const std::span<float> weights = allocate(total + lanes);
        std::ranges::transform(stack.headWeights, weights.begin() + (total - units),
                               [](double weight) { return static_cast<float>(weight); });
        return weights.data();
    }

private:
    template <class ValueOf>
    const float* rows(int64_t first, int64_t count, const std::vector<int>& sums, int width, ValueOf valueOf) const {
        const std::span<float> values = allocate(count * sums.size() * width);
        float* to = values.data();
        for (int64_t row = 0; row < count; ++row)
            for (const int sum : sums) {
                for (int64_t unit = first; unit < std::min(total, first + width); ++unit)
                    to[unit - first] = static_cast<float>(sumScale(stack.lstm, sum) * valueOf(row, sum, unit));
                to += width;
            }
        return values.data();
    }

    int64_t rowOf(int sum, int64_t unit) const { return gateOfSum(stack.lstm, sum) * units + unit % units; }
    bool isHiddenPart(int sum) const { return !stack.lstm && sum == 1; }

    double bias(int sum, int64_t unit) const {
        const RecurrentLayers::Layer& layer = stack.layers[unit / units];
        if (isHiddenPart(sum))
            return layer.hiddenBias[unit % units];
        return layer.inputBias.empty() ? 0 : layer.inputBias[rowOf(sum, unit)];
    }

    double inputWeight(int sum, int64_t unit, int64_t input, int64_t inputs) const {
        return isHiddenPart(sum) ? 0 : stack.layers[unit / units].inputWeights[rowOf(sum, unit) * inputs + input];
    }

    double weight(int sum, int64_t unit, int64_t input) const {
        if (input / units == unit / units && (stack.lstm || sum != 2))
            return stack.layers[unit / units].weights[rowOf(sum, unit) * units + input % units];
        return input / units == unit / units - 1 ? inputWeight(sum, unit, input % units, units) : 0;
    }

    const RecurrentLayers& stack;
    const AllocateFloats& allocate;
    int64_t units, total;
    int lanes;
    bool inGroups;
};

} // namespace

PackedLayers pack(const RecurrentLayers& stack, InstructionSet set, const AllocateFloats& allocate) {
    const int64_t total = stack.units * std::ssize(stack.layers);
    const RecurrenceLayout layout = recurrenceLayout(set, stack.lstm, stack.layers.size() > 1, total);
    const Packer packer(stack, layout, allocate);
    std::vector<Recurrence::Block> blocks;
    int64_t weights = 0;
    for (int64_t first = 0, groupFirst = 0, groupEnd = 0; first < total; first += layout.lanes) {
        if (first == groupEnd) {
            const auto blocksLeft = static_cast<int>((total - first + layout.lanes - 1) / layout.lanes);
            groupFirst = first;
            groupEnd = std::min(total, first + int64_t{layout.inGroups ? blocksInGroup(blocksLeft) : 1} * layout.lanes);
        }
        blocks.push_back(packer.blockFrom(first, groupFirst, groupEnd));
        weights += int64_t{4} * blocks.back().quads * (stack.lstm ? 4 : 3) * layout.lanes;
    }

    for (size_t i = 0; !layout.inGroups && i + 1 < blocks.size(); ++i)
        if (blocks[i + 1].form == Form::Single && blocks[i].firstQuad == blocks[i + 1].firstQuad &&
            blocks[i].quads == blocks[i + 1].quads) {
            blocks[i].form = blocks[i + 1].form = Form::Double;
            ++i;
        }
    return {layout.kernel, std::move(blocks), stack.headWeights.empty() ? nullptr : packer.head(),
            weights > cachedFloats};
}

} // namespace tactus::kernels
