#include "kernels/Dispatch.h"
#include "kernels/Map.h"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/Copy.cpp"
#include <hwy/foreach_target.h> // NOLINT(bugprone-suspicious-include)

#include "kernels/Simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tactus::kernels::HWY_NAMESPACE {
namespace {

struct Block {
    const float* from;
    float* to;
    ptrdiff_t fromRow, fromLane, toRow, toLane;

    HWY_INLINE Block(const Map& map, const Context& context)
        : from(map.inputs[0].in(context)), to(map.output.in(context)), fromRow(map.inputs[0].rowStride),
          fromLane(map.inputs[0].laneStride), toRow(map.output.rowStride), toLane(map.output.laneStride) {}

    HWY_INLINE void copyEach(int firstRow, int rows, int firstLane, int count) const {
        for (int row = firstRow; row < rows; ++row) {
            TACTUS_KEEP_LOOP
            for (int lane = firstLane; lane < count; ++lane)
                std::memcpy(to + row * toRow + lane * toLane, from + row * fromRow + lane * fromLane, sizeof(float));
        }
    }

    HWY_INLINE void transposeFourByFour(int row, int lane) const {
        const hn::Full128<float> tag;
        const float* in = from + row + lane * fromLane;
        float* out = to + row * toRow + lane;
        const auto a = hn::LoadU(tag, in), b = hn::LoadU(tag, in + fromLane);
        const auto c = hn::LoadU(tag, in + 2 * fromLane), d = hn::LoadU(tag, in + 3 * fromLane);
        const auto acLow = hn::InterleaveLower(tag, a, c), acHigh = hn::InterleaveUpper(tag, a, c);
        const auto bdLow = hn::InterleaveLower(tag, b, d), bdHigh = hn::InterleaveUpper(tag, b, d);
        hn::StoreU(hn::InterleaveLower(tag, acLow, bdLow), tag, out);
        hn::StoreU(hn::InterleaveUpper(tag, acLow, bdLow), tag, out + toRow);
        hn::StoreU(hn::InterleaveLower(tag, acHigh, bdHigh), tag, out + 2 * toRow);
        hn::StoreU(hn::InterleaveUpper(tag, acHigh, bdHigh), tag, out + 3 * toRow);
    }
};

} // namespace

void copyStrided(const void* arguments, const Context& context) noexcept {
    const Map& map = *static_cast<const Map*>(arguments);
    Block(map, context).copyEach(0, map.rows.in(context), 0, map.lanes.in(context));
}

void copyEverySecond(const void* arguments, const Context& context) noexcept {
    const Map& map = *static_cast<const Map*>(arguments);
    const Block block(map, context);
    const int rows = map.rows.in(context), count = map.lanes.in(context);
    for (int row = 0; row < rows; ++row)
        for (int lane = 0; lane < count; lane += lanes) {
            const float* from = block.from + row * block.fromRow + 2 * lane;
            const Vec low = load(from), high = 2 * (count - lane) > lanes ? load(from + lanes) : low;
            store(hn::ConcatEven(Tag(), high, low), block.to + row * block.toRow + lane, count - lane);
        }
}

void copyTransposed(const void* arguments, const Context& context) noexcept {
    const Map& map = *static_cast<const Map*>(arguments);
    const Block block(map, context);
    const int rows = map.rows.in(context), count = map.lanes.in(context);
    if (rows < 4 || count < 4)
        return block.copyEach(0, rows, 0, count);
    // The last block of each axis overlaps the one before it.
    for (int row = 0; row < rows; row += 4)
        for (int lane = 0; lane < count; lane += 4)
            block.transposeFourByFour(HWY_MIN(row, rows - 4), HWY_MIN(lane, count - 4));
}

} // namespace tactus::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tactus::kernels {

Kernel copyKernel(InstructionSet set, const Map& arguments) {
    const Map::Elements& input = arguments.inputs[0];
    if (arguments.output.laneStride == 1) {
        if (input.laneStride == 0 || input.laneStride == 1)
            return mapKernel(set, Function::Identity);
        if (input.laneStride == 2)
            return TACTUS_FOR(set, copyEverySecond);
        if (input.rowStride == 1)
            return TACTUS_FOR(set, copyTransposed);
    }
    return TACTUS_FOR(set, copyStrided);
}

} // namespace tactus::kernels
#endif
