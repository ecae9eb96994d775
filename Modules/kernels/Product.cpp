#include "kernels/Product.h"

#include "kernels/Dispatch.h"

#include <algorithm>
#include <array>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/Product.cpp"
#include <hwy/foreach_target.h> // NOLINT(bugprone-suspicious-include)

#include "kernels/Simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tactus::kernels::HWY_NAMESPACE {
namespace {

constexpr int mostRows = std::min(8, tileRegisters / 2 - 1);
constexpr int mostVectors = 4;
/// A tile may take the compiler's spare register too, if its multiply-adds are fused and their order is pinned.
constexpr int mostTileRegisters = tileRegisters + (HWY_ARCH_X86 && HWY_NATIVE_FMA ? 1 : 0);

/// `Rows` by `Vectors` sums of one panel, from `position` on.
template <Lanes mode, int Rows, int Vectors>
class Tile {
public:
    /// `lastLanes` is how many lanes of each row's last vector are stored.
    static HWY_INLINE void run(const Product& product, const Context& context, int position, int lastLanes) {
        Tile tile(product.panel, position);
        tile.start(product.panel.weights);
        if (product.addend.present)
            tile.template combine<false>(product.addend, context);
        tile.accumulate(product, context, position);
        const bool endsInTanh =
            product.activation == Activation::Tanh && !product.factor.present && !product.residual.present;
        if (positionsInLanes && endsInTanh && lastLanes >= lanes) {
            tile.tanhAndWrite(product, context);
        } else {
            tile.activate(product.activation, product.panel.weights + panelStride);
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
    /// A low tile has too few sums to hide their latency, so it makes each in two parts, whatever its width.
    static constexpr bool inPairs = positionsInLanes && (2 * Rows + 1) * mostVectors <= tileRegisters;
    static constexpr bool fillsRegisters = (Rows + 1) * Vectors > tileRegisters;
    static constexpr int panelStride = positionsInLanes ? Rows : Vectors * lanes;

#define TACTUS_EACH_SUM TACTUS_UNROLL for (int r = 0; r < Rows; ++r) TACTUS_UNROLL for (int v = 0; v < Vectors; ++v)

    HWY_INLINE Tile(const Panel& panel, int position)
        : firstRow(positionsInLanes ? panel.firstChannel : position),
          firstLane(positionsInLanes ? position : panel.firstChannel) {}

    static HWY_INLINE Vec ofChannel(const float* values, int r, int v) {
        return positionsInLanes ? splat(values[r]) : load(values + v * lanes);
    }

    HWY_INLINE float* corner(const Operand& operand, const Context& context) const {
        return operand.in(context) + firstRow * operand.rowStride + firstLane;
    }

    HWY_INLINE void start(const float* biases) { TACTUS_EACH_SUM sums[r][v] = ofChannel(biases, r, v); }

    HWY_INLINE void accumulate(const Product& product, const Context& context, int position) {
        const float* weights = product.panel.weights + 2 * panelStride;
        ptrdiff_t weightStride = panelStride;
        if (mode == Lanes::Channels && product.weights.present) {
            weights = product.weights.in(context) + firstLane;
            weightStride = product.weights.rowStride;
        }
        Vec others[Rows][Vectors];
        TACTUS_EACH_SUM others[r][v] = splat(0);
        for (const Term& term : product.panel.terms) {
            const ptrdiff_t rowStride = positionsInLanes ? 1 : term.input.rowStride;
            const float* base = term.input.in(context) + position * rowStride;
            const int32_t *offset = term.offsets, *end = offset + term.count;
            const auto addNext = [&](Vec(&to)[Rows][Vectors]) TACTUS_INLINE_LAMBDA {
                addInput(to, base + *offset++, rowStride, weights);
                weights += weightStride;
            };
            if (inPairs && term.count % 2 == 1)
                addNext(sums);
            if (inPairs && term.count == 1)
                continue;
            TACTUS_KEEP_LOOP
            do {
                if constexpr (inPairs)
                    addNext(others);
                addNext(sums);
            } while (offset != end);
        }
        if constexpr (inPairs) {
            TACTUS_EACH_SUM sums[r][v] += others[r][v];
        }
    }

    static HWY_INLINE void addInput(Vec (&to)[Rows][Vectors], const float* input, ptrdiff_t rowStride,
                                    const float* weights) {
        Vec shared[Vectors];
        TACTUS_UNROLL for (int v = 0; v < Vectors; ++v) shared[v] =
            load((positionsInLanes ? input : weights) + v * lanes);
        TACTUS_UNROLL for (int r = 0; r < Rows; ++r) {
            const float* own = positionsInLanes ? weights + r : input + r * rowStride;
            const Vec broadcast = splat(*own);
            TACTUS_UNROLL for (int v = 0; v < Vectors; ++v) to[r][v] =
                hn::MulAdd(mode == Lanes::Depthwise ? load(own + v * lanes) : broadcast, shared[v], to[r][v]);
            if constexpr (fillsRegisters) {
                TACTUS_UNROLL for (int v = 0; v < Vectors; ++v) to[r][v] = pinned(to[r][v]);
            }
        }
    }

    HWY_INLINE void activate(Activation activation, const float* slopes) {
        if (activation == Activation::None)
            return;
        if (activation == Activation::PRelu) {
            TACTUS_EACH_SUM sums[r][v] = prelu(sums[r][v], ofChannel(slopes, r, v));
        } else if (activation == Activation::Tanh) {
            TACTUS_EACH_SUM sums[r][v] = tanh(sums[r][v]);
        } else {
            const auto timesInput = hn::FirstN(Tag(), activation == Activation::Silu ? lanes : 0);
            TACTUS_EACH_SUM sums[r][v] = gate(sums[r][v]) * hn::IfThenElse(timesInput, sums[r][v], splat(1));
        }
    }

    template <bool multiply>
    HWY_INLINE void combine(const Operand& operand, const Context& context) {
        const float* from = corner(operand, context);
        const ptrdiff_t rowStride = operand.rowStride;
        TACTUS_EACH_SUM {
            const Vec other = load(from + r * rowStride + v * lanes);
            sums[r][v] = multiply ? sums[r][v] * other : sums[r][v] + other;
        }
    }

    HWY_INLINE void write(const Operand& operand, const Context& context, int lastLanes) const {
        float* to = corner(operand, context);
        const ptrdiff_t rowStride = operand.rowStride;
        if (lastLanes >= lanes) {
            TACTUS_EACH_SUM store(sums[r][v], to + r * rowStride + v * lanes);
        } else {
            TACTUS_EACH_SUM store(sums[r][v], to + r * rowStride + v * lanes, v + 1 < Vectors ? lanes : lastLanes);
        }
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
            TACTUS_UNROLL for (int v = 0; v < Vectors; ++v) sums[r][v] = tanh(sums[r][v]);
            TACTUS_UNROLL for (int v = 0; v < Vectors; ++v) if (hasOutput)
                store(sums[r][v], output + r * outputStride + v * lanes);
            TACTUS_UNROLL for (int v = 0; v < Vectors; ++v) if (hasSum)
                store(sums[r][v] + load(summand + r * summandStride + v * lanes), sum + r * sumStride + v * lanes);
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
            TACTUS_EACH_SUM row[v] = hn::MulAdd(splat(weights[1 + r]), sums[r][v], row[v]);
            TACTUS_UNROLL for (int v = 0; v < Vectors; ++v)
                store(row[v], output + v * lanes, v + 1 < Vectors ? lanes : lastLanes);
        }
    }

#undef TACTUS_EACH_SUM

    Vec sums[Rows][Vectors];
    ptrdiff_t firstRow, firstLane;
};

/// Covers the positions from `position` on with tiles of `Vectors` vectors, then with narrower ones.
template <int Rows, int Vectors>
HWY_INLINE void coverLanes(const Product& product, const Context& context, int position, int end) {
    // Four vectors are better done as two and two than as three and one.
    auto suits = [](int left) { return left > (Vectors - 1) * lanes && (Vectors != 3 || (left - 1) / lanes != 3); };
    for (; suits(end - position); position += Vectors * lanes) {
        const int lastLanes = product.mayOverwriteLanes ? lanes : end - position - (Vectors - 1) * lanes;
        Tile<Lanes::Positions, Rows, Vectors>::run(product, context, position, lastLanes);
    }
    if constexpr (Vectors > 1)
        if (position < end)
            coverLanes<Rows, Vectors - 1>(product, context, position, end);
}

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
        coverLanes<Size, std::min(mostVectors, mostTileRegisters / (Size + 1))>(product, context, 0, end);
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
