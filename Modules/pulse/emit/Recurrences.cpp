#include "pulse/emit/Recurrences.h"

#include "kernels/Recurrence.h"
#include "pulse/emit/Moves.h"

#include <algorithm>

namespace tactus::pulse {
namespace {

/// A stack of layers seen as one wide layer, in the terms of kernels::Recurrence.
struct WideLayer {
    bool lstm;
    int64_t units; ///< of each layer
    std::vector<RecurrentLayer> layers;

    int64_t rowOf(int sum, int64_t unit) const { return (lstm ? sum : std::min(sum, 2)) * units + unit % units; }
    double scaleOf(int sum) const { return sum < 2 || (lstm && sum == 3) ? 0.5 : 1; }

    double bias(int sum, int64_t unit) const {
        const RecurrentLayer& layer = layers[unit / units];
        if (!lstm && sum == 2)
            return layer.hiddenBias->data[unit % units];
        return layer.inputBias.empty() ? 0 : layer.inputBias[rowOf(sum, unit)];
    }

    double inputWeight(int sum, int64_t unit, int64_t input, int64_t inputs) const {
        return lstm || sum != 2 ? layers[unit / units].inputWeights[rowOf(sum, unit) * inputs + input] : 0;
    }

    double weight(int sum, int64_t unit, int64_t input) const {
        if (input / units == unit / units && (lstm || sum != 3))
            return layers[unit / units].weights->data[rowOf(sum, unit) * units + input % units];
        return input / units == unit / units - 1 ? inputWeight(sum, unit, input % units, units) : 0;
    }

    std::span<const kernels::Recurrence::Block> pack(runtime::Arena& arena, const kernels::RecurrenceLayout& layout,
                                                     int64_t signals) const {
        const int64_t total = units * std::ssize(layers);
        using Form = kernels::Recurrence::Form;
        std::vector<kernels::Recurrence::Block> blocks;
        for (int64_t first = 0; first < total; first += layout.lanes) {
            const int64_t end = std::min(total, first + layout.lanes);
            const auto rows = [&](int64_t count, int sums, int width, auto valueOf) {
                const std::span<float> values =
                    arena.allocate<float>(count * sums * width, runtime::Arena::cacheLineBytes);
                for (int64_t row = 0; row < count; ++row)
                    for (int sum = 0; sum < sums; ++sum)
                        for (int64_t unit = first; unit < end; ++unit)
                            values[(row * sums + sum) * width + unit - first] =
                                static_cast<float>(scaleOf(sum) * valueOf(row, sum, unit));
                return values.data();
            };
            const float* start = rows(1 + signals, 4, layout.lanes, [&](int64_t row, int sum, int64_t unit) {
                return row == 0 ? bias(sum, unit) : unit < units ? inputWeight(sum, unit, row - 1, signals) : 0;
            });
            const int64_t firstInput = std::max<int64_t>(first / units - 1, 0) * units,
                          endInput = ((end - 1) / units + 1) * units;
            const bool half = first > 0 && 2 * (end - first) <= layout.lanes;
            const float* weights =
                rows(endInput - firstInput, half ? 4 : layout.sums, half ? layout.lanes / 2 : layout.lanes,
                     [&](int64_t row, int sum, int64_t unit) { return weight(sum, unit, firstInput + row); });
            blocks.push_back({static_cast<int32_t>(firstInput), static_cast<int32_t>(endInput), start, weights,
                              half ? Form::Half : Form::Single});
        }
        for (size_t i = 0; i + 1 < blocks.size(); ++i)
            if (blocks[i + 1].form == Form::Single && blocks[i].firstInput == blocks[i + 1].firstInput &&
                blocks[i].endInput == blocks[i + 1].endInput)
                blocks[i++].form = Form::Double;
        return arena.keepAll(blocks);
    }
};

kernels::Count countOf(const Dim& size) {
    return size.grows() ? kernels::Count{0, 1} : kernels::Count{static_cast<int32_t>(size.value()), 0};
}

} // namespace

std::vector<View> emitRecurrence(Program& program, graph::Recurrent op, const View& anyGates,
                                 const std::optional<View>& anySignals, const std::vector<RecurrentLayer>& layers) {
    const WideLayer wide{op.cell == graph::Cell::Lstm, layers[0].weights->shape[1], layers};
    const int64_t total = wide.units * std::ssize(layers);
    const int64_t stateStride = (total + kernels::overreach - 1) / kernels::overreach * kernels::overreach;
    const Dim steps = anyGates.shape[0], batch = anyGates.shape[1];
    const bool alongTime = steps.grows();

    View gates = adjacentAlong(program, anyGates, 2, anyGates.order());
    const View output =
        program.allocate(Type::Float, {steps, batch, total}, withInnermost(rowMajor(3), 2, gates.shape));
    const View state = program.allocate(Type::Float, {batch, 3 * stateStride}, rowMajor(2));
    program.buffers[state.buffer].recurrent = alongTime;
    const auto stateOf = [=, units = wide.units](int64_t layer, int64_t part) {
        return state.sliced(1, part * stateStride + layer * units, units);
    };
    const auto linkStart = [=](Linker& linker) {
        for (int64_t layer = 0; layer < std::ssize(layers); ++layer)
            for (int64_t part = 0; part < std::ssize(layers[layer].initialState); ++part)
                linkCopy(linker, layers[layer].initialState[part], stateOf(layer, part));
    };

    std::vector<View> reads;
    for (const RecurrentLayer& layer : layers)
        reads.insert(reads.end(), layer.initialState.begin(), layer.initialState.end());
    if (alongTime)
        program.emit(std::exchange(reads, {}), {state}, linkStart, Level::Start);
    View signals = anySignals.value_or(gates.sliced(2, 0, 1));
    const int64_t signalCount = anySignals ? signals.shape[2].value() : 0;
    reads.insert(reads.end(), {gates, signals});

    View written = output;
    if (op.reverse && steps != 0)
        for (View* view : {&gates, &signals, &written})
            *view = view->sliced(0, steps.value() - 1, steps, -1);
    program.emit(reads, {output, state}, [=](Linker& linker) {
        if (!alongTime)
            linkStart(linker);
        if (output.isEmpty())
            return;
        const auto sequence = [&](const View& view) {
            return kernels::Recurrence::Sequence{linker.rowsOf(view, 0), linker.distance(view, view.strides[1])};
        };
        const auto layout = kernels::recurrenceLayout(linker.instructionSet(), wide.lstm, layers.size() > 1);
        linker.addStep(layout.kernel,
                       kernels::Recurrence{countOf(steps), countOf(batch), static_cast<int32_t>(layers.size()),
                                           static_cast<int32_t>(wide.units),
                                           wide.pack(linker.arena(), layout, signalCount), sequence(gates),
                                           sequence(signals), static_cast<int32_t>(signalCount),
                                           linker.distance(signals, signals.strides[2]), sequence(written),
                                           linker.rowsOf(state, 0), static_cast<int32_t>(stateStride)},
                       true);
    });

    std::vector<View> results{output.sliced(2, total - wide.units, wide.units)};
    for (int64_t part = 0; part < (wide.lstm ? 2 : 1); ++part)
        results.push_back(stateOf(std::ssize(layers) - 1, part));
    return results;
}

} // namespace tactus::pulse
