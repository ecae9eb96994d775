// A Product that is wider than a tile, where registers are few. The first pass makes the sums, in tiles whose shape
// suits the pulse. The second applies what follows them, with the registers free for an activation's constants.
#include "kernels/Dispatch.h"
#include "kernels/Product.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/TwoPassProduct.cpp"
#include <hwy/foreach_target.h> // NOLINT(bugprone-suspicious-include)

#include "kernels/ProductSums-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tactus::kernels::HWY_NAMESPACE {

#if HWY_TARGET == HWY_AVX2
namespace {

constexpr int fewestChannels = 7, channelMultiple = 4;

HWY_INLINE ptrdiff_t strideOf(const Panel& panel) {
    return (panel.channels + channelMultiple - 1) & -channelMultiple;
}

/// A panel's rows of an operand.
struct PanelRows {
    float* first;
    ptrdiff_t stride;

    HWY_INLINE PanelRows(const Operand& operand, const Panel& panel, const Context& context)
        : first(operand.in(context) + ptrdiff_t{panel.firstChannel} * operand.rowStride), stride(operand.rowStride) {}
    HWY_INLINE float* at(ptrdiff_t row, ptrdiff_t position) const { return first + row * stride + position; }
};

struct FirstPass {
    Panel panel;
    Context context;
    PanelRows addend, output;
    bool adds;

    static constexpr int mostRows(int vectors) { return mostTileRegisters / std::max(vectors, 2) - 1; }

    /// Covers the rows from `row` on with tiles that are as even as they can be.
    template <int Vectors, int Rows = mostRows(Vectors)>
    HWY_INLINE void coverRows(ptrdiff_t row, ptrdiff_t position) const {
        const auto suits = [](size_t left) {
            return left > (Rows - 1) * ((left + mostRows(Vectors) - 1) / mostRows(Vectors));
        };
        TACTUS_KEEP_LOOP
        for (; suits(panel.channels - row); row += Rows) {
            Sums<Lanes::Positions, Rows, Vectors> sums;
            sums.start(panel.weights + row);
            if (adds)
                sums.template combine<false>(pinned(addend.at(row, position)), addend.stride);
            sums.accumulate(panel.terms, context, position, panel.weights + 2 * strideOf(panel) + row, strideOf(panel));
            sums.write(pinned(output.at(row, position)), output.stride);
        }
        if constexpr (Rows > 2)
            if (row < panel.channels)
                coverRows<Vectors, Rows - 1>(row, position);
    }
};

HWY_FLATTEN void makeSums(const void* arguments, const Context& context) noexcept {
    const Product& product = *static_cast<const Product*>(arguments);
    const Panel& panel = product.panel;
    const FirstPass pass{
        panel, context, {product.addend, panel, context}, {product.output, panel, context}, product.addend.present};
    coverLanes<3>(0, product.positions.in(context),
                  [&](auto vectors, int position) TACTUS_INLINE_LAMBDA { pass.coverRows<vectors>(0, position); });
}

/// Only with `hasExtras` does it look for a factor and a residual.
template <Activation activation, bool hasExtras, bool hasSum>
HWY_FLATTEN void finishSums(const void* arguments, const Context& context) noexcept {
    const Product& product = *static_cast<const Product*>(arguments);
    const Panel panel = product.panel;
    const auto rowsOf = [&](const Operand& operand) TACTUS_INLINE_LAMBDA { return PanelRows(operand, panel, context); };
    const PanelRows output = rowsOf(product.output), factor = rowsOf(product.factor),
                    residual = rowsOf(product.residual), summand = rowsOf(product.summand), sum = rowsOf(product.sum);
    const bool hasFactor = hasExtras && product.factor.present, hasResidual = hasExtras && product.residual.present;
    const float* slopes = panel.weights + strideOf(panel);
    coverLanes<2>(0, product.positions.in(context), [&](auto vectors, int position) TACTUS_INLINE_LAMBDA {
        TACTUS_KEEP_LOOP
        for (ptrdiff_t row = 0; row < panel.channels; ++row) {
            Sums<Lanes::Positions, 1, vectors> y;
            y.read(output.at(row, position), 0);
            y.template activate<Keep::InRegisters>(activation, slopes + row);
            if (hasFactor)
                y.template combine<true>(factor.at(row, position), 0);
            if (hasResidual)
                y.template combine<false>(residual.at(row, position), 0);
            // If Clang sees that the address is the same, it stores a PRelu with AVX2's slow masked store.
            y.write(pinned(output.at(row, position)), 0);
            if constexpr (hasSum) {
                y.template combine<false>(summand.at(row, position), 0);
                y.write(sum.at(row, position), 0);
            }
        }
    });
}

template <Activation activation>
Kernel finisherWith(const Product& product) {
    if (product.factor.present || product.residual.present)
        return product.sum.present ? &finishSums<activation, true, true> : &finishSums<activation, true, false>;
    if (product.sum.present)
        return &finishSums<activation, false, true>;
    return activation == Activation::None ? nullptr : &finishSums<activation, false, false>;
}

Kernel finisherFor(const Product& product) {
    using enum Activation;
    constexpr std::array each{&finisherWith<None>, &finisherWith<PRelu>, &finisherWith<Tanh>, &finisherWith<Gate>,
                              &finisherWith<Silu>};
    return each[static_cast<size_t>(product.activation)](product);
}

} // namespace

std::optional<PanelLayout> layoutInTwoPasses(int64_t channels, int64_t inputs) {
    if (channels < fewestChannels)
        return {};
    // Each tile reads all the cache lines of its panel's weights, so those get half the cache at most.
    const int64_t fitting = cachedFloats / 2 / std::max<int64_t>(inputs, 1) / channelMultiple * channelMultiple;
    const auto mostChannels = static_cast<int>(std::clamp<int64_t>(fitting, 12, 32));
    return PanelLayout{mostChannels, channelMultiple, [](int) -> Kernel { return &makeSums; }, &finisherFor};
}
#else
std::optional<PanelLayout> layoutInTwoPasses(int64_t, int64_t) {
    return {};
}
#endif

} // namespace tactus::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tactus::kernels {

std::optional<PanelLayout> twoPassLayout(InstructionSet set, int64_t channels, int64_t inputs) {
    return TACTUS_FOR(set, layoutInTwoPasses)(channels, inputs);
}

} // namespace tactus::kernels
#endif
