#include "kernels/Product.h"

#include "kernels/Dispatch.h"

#include <algorithm>
#include <array>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/Product.cpp"
#include <hwy/foreach_target.h> // NOLINT(bugprone-suspicious-include)

#include "kernels/ProductSums-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tactus::kernels::HWY_NAMESPACE {
namespace {

constexpr int mostRows = std::min(8, tileRegisters / 2 - 1);

/// `Rows` by `Vectors` sums of one panel, from `position` on.
template <Lanes mode, int Rows, int Vectors>
class Tile {
public:
    /// `lastLanes` is how many lanes of each row's last vector are stored.
    static HWY_INLINE void run(const Product& product, const Context& context, int position, int lastLanes) {
        Tile tile(product.panel, position);
        tile.sums.start(product.panel.weights);
        if (product.addend.present)
            tile.template combine<false>(product.addend, context);
        tile.accumulate(product, context, position);
        const bool endsInTanh =
            product.activation == Activation::Tanh && !product.factor.present && !product.residual.present;
        if (positionsInLanes && endsInTanh && lastLanes >= lanes) {
            tile.tanhAndWrite(product, context);
        } else {
            tile.sums.activate(product.activation, product.panel.weights + panelStride);
            if (product.factor.present)
                tile.template combine<true>(product.factor, context);
            if (product.residual.present)
                tile.template combine<false>(product.residual, context);
            if (product.output.present)
                tile.write(product.output, context, lastLanes);
            if (product.sum.present)
                tile.writeSum(product, context, lastLanes);
        }
        if constexpr (positionsInLanes)
            if (product.follower.channels > 0)
                tile.follow(product.follower, context, lastLanes);
    }

private:
    static constexpr bool positionsInLanes = mode == Lanes::Positions;
    static constexpr int panelStride = positionsInLanes ? Rows : Vectors * lanes;

    HWY_INLINE Tile(const Panel& panel, int position)
        : firstRow(positionsInLanes ? panel.firstChannel : position),
          firstLane(positionsInLanes ? position : panel.firstChannel) {}

    HWY_INLINE float* corner(const Operand& operand, const Context& context) const {
        return operand.in(context) + firstRow * operand.rowStride + firstLane;
    }

    HWY_INLINE void accumulate(const Product& product, const Context& context, int position) {
        const float* weights = product.panel.weights + 2 * panelStride;
        ptrdiff_t weightStride = panelStride;
        if (mode == Lanes::Channels && product.weights.present) {
            weights = product.weights.in(context) + firstLane;
            weightStride = product.weights.rowStride;
        }
        sums.accumulate(product.panel.terms, context, position, weights, weightStride);
    }

    template <bool multiply>
    HWY_INLINE void combine(const Operand& operand, const Context& context) {
        sums.template combine<multiply>(corner(operand, context), operand.rowStride);
    }

    HWY_INLINE void write(const Operand& operand, const Context& context, int lastLanes) const {
        sums.write(corner(operand, context), operand.rowStride, lastLanes);
    }

    HWY_INLINE void writeSum(const Product& product, const Context& context, int lastLanes) const {
        Tile total = *this;
        total.combine<false>(product.summand, context);
        total.write(product.sum, context, lastLanes);
    }

    /// The stores of one row take no time while the next row's tanh is being made.
    HWY_INLINE void tanhAndWrite(const Product& product, const Context& context) {
        const float* summand = corner(product.summand, context);
        float *output = corner(product.output, context), *sum = corner(product.sum, context);
        const ptrdiff_t outputStride = product.output.rowStride, summandStride = product.summand.rowStride,
                        sumStride = product.sum.rowStride;
        const bool hasOutput = product.output.present, hasSum = product.sum.present;
        TACTUS_UNROLL for (int r = 0; r < Rows; ++r) {
            TACTUS_UNROLL for (int v = 0; v < Vectors; ++v) sums.values[r][v] = tanh(sums.values[r][v]);
            TACTUS_UNROLL for (int v = 0; v < Vectors; ++v) if (hasOutput)
                store(sums.values[r][v], output + r * outputStride + v * lanes);
            TACTUS_UNROLL for (int v = 0; v < Vectors; ++v) if (hasSum) store(
                sums.values[r][v] + load(summand + r * summandStride + v * lanes), sum + r * sumStride + v * lanes);
        }
    }

    HWY_INLINE void follow(const Product::Follower& follower, const Context& context, int lastLanes) const {
        const float* weights = follower.weights;
        const float* addend = follower.addend.in(context) + (follower.addend.present ? firstLane : 0);
        float* output = follower.output.in(context) + firstLane;
        const bool adds = follower.addend.present;
        const ptrdiff_t addendStride = follower.addend.rowStride, outputStride = follower.output.rowStride;
        TACTUS_KEEP_LOOP
        for (int left = follower.channels; left > 0;
             --left, weights += 1 + Rows, addend += addendStride, output += outputStride) {
            Vec row[Vectors];
            TACTUS_UNROLL for (int v = 0; v < Vectors; ++v) row[v] =
                adds ? splat(weights[0]) + load(addend + v * lanes) : splat(weights[0]);
            TACTUS_UNROLL for (int r = 0; r < Rows; ++r) TACTUS_UNROLL for (int v = 0; v < Vectors; ++v) row[v] =
                hn::MulAdd(splat(weights[1 + r]), sums.values[r][v], row[v]);
            TACTUS_UNROLL for (int v = 0; v < Vectors; ++v)
                store(row[v], output + v * lanes, v + 1 < Vectors ? lanes : lastLanes);
        }
    }

    Sums<mode, Rows, Vectors> sums;
    ptrdiff_t firstRow, firstLane;
};

/// Covers the positions from `position` on with tiles of `Rows` rows, then with lower ones.
template <Lanes mode, int Rows, int Vectors>
HWY_INLINE void coverRows(const Product& product, const Context& context, int position, int end) {
    for (; end - position >= Rows; position += Rows)
        Tile<mode, Rows, Vectors>::run(product, context, position, product.panel.channels - (Vectors - 1) * lanes);
    if constexpr (Rows > 1) {
        constexpr int lower = Rows > 4 ? 4 : Rows > 2 ? 2 : 1;
        if (position < end)
            coverRows<mode, lower, Vectors>(product, context, position, end);
    }
}

/// `Size` is the panel's channels if positions are in the lanes, else its vectors.
template <Lanes mode, int Size>
HWY_FLATTEN void runPanel(const void* arguments, const Context& shared) noexcept {
    const Product& product = *static_cast<const Product*>(arguments);
    const Context context = shared;
    const int end = product.positions.in(context);
    if constexpr (mode == Lanes::Positions)
        coverLanes<std::min(mostVectors, mostTileRegisters / (Size + 1))>(
            0, end, [&](auto vectors, int position) TACTUS_INLINE_LAMBDA {
                const int lastLanes = product.mayOverwriteLanes ? lanes : end - position - (vectors - 1) * lanes;
                Tile<mode, Size, vectors>::run(product, context, position, lastLanes);
            });
    else
        coverRows<mode, std::min(mode == Lanes::Channels ? 8 : 4, mostTileRegisters / Size - 1), Size>(product, context,
                                                                                                       0, end);
}

template <Lanes mode, int... Indices>
PanelLayout layoutOf(std::integer_sequence<int, Indices...>) {
    static constexpr std::array kernels{&runPanel<mode, Indices + 1>...};
    constexpr int multiple = mode == Lanes::Positions ? 1 : lanes;
    return {static_cast<int>(kernels.size()) * multiple, multiple,
            [](int channels) { return kernels[(channels - 1) / multiple]; }};
}

} // namespace

PanelLayout layoutFor(Lanes mode) {
    if (mode == Lanes::Positions)
        return layoutOf<Lanes::Positions>(std::make_integer_sequence<int, mostRows>());
    if (mode == Lanes::Channels)
        return layoutOf<Lanes::Channels>(std::make_integer_sequence<int, mostVectors>());
    return layoutOf<Lanes::Depthwise>(std::make_integer_sequence<int, 6>());
}

} // namespace tactus::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tactus::kernels {

PanelLayout panelLayout(InstructionSet set, Lanes lanes) {
    return TACTUS_FOR(set, layoutFor)(lanes);
}

} // namespace tactus::kernels
#endif
