#include "pulse/program/View.h"

#include "runtime/Plan.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tactus::pulse {
namespace {

/// Strides for `to` that walk the same elements as `sizes` and `strides` do, if there are any.
std::optional<Extents> regroup(Extents sizes, Extents strides, const Extents& to) {
    Extents result(to.size(), 0);
    int64_t left = 1, stride = 0; // of the run of adjacent source axes that is being handed out
    for (size_t axis = to.size(); axis-- > 0;) {
        while (left % to[axis] != 0) {
            if (sizes.empty())
                return {};
            if (left == 1)
                stride = strides.back();
            else if (sizes.back() != 1 && strides.back() != stride * left)
                return {};
            left *= sizes.back();
            sizes.pop_back();
            strides.pop_back();
        }
        result[axis] = to[axis] == 1 ? 0 : stride;
        stride *= to[axis];
        left /= to[axis];
    }
    return result;
}

template <class T>
std::vector<T> part(const std::vector<T>& all, int begin, int end) {
    return {all.begin() + begin, all.begin() + end};
}

} // namespace

bool View::isEmpty() const {
    return std::ranges::any_of(shape, [](const Dim& size) { return size == 0; });
}

std::pair<int64_t, int64_t> View::columns() const {
    int64_t first = columnOf(offset), last = first;
    for (int axis = 0; axis < rank(); ++axis)
        if (!shape[axis].grows()) {
            const int64_t reach = (shape[axis].value() - 1) * columnOf(strides[axis]);
            (reach < 0 ? first : last) += reach;
        }
    return {first, last + floatsPer(type)};
}

Order View::order() const {
    Order axes = rowMajor(rank());
    auto distance = [&](int axis) {
        return strides[axis] == 0 || shape[axis] == 1 ? INT64_MAX : std::abs(strides[axis]);
    };
    std::ranges::sort(axes, {}, [&](int axis) { return std::pair(-distance(axis), axis); });
    return axes;
}

View View::transposed(const Order& axes) const {
    View result = *this;
    for (int axis = 0; axis < rank(); ++axis) {
        result.shape[axis] = shape[axes[axis]];
        result.strides[axis] = strides[axes[axis]];
    }
    return result;
}

View View::sliced(int axis, int64_t begin, const Dim& count, int64_t step) const {
    View result = *this;
    result.offset += begin * strides[axis];
    result.shape[axis] = count;
    result.strides[axis] *= count == 1 ? 1 : step;
    return result;
}

View View::windowed(int axis, const Dim& count, int64_t shift, int64_t size, int64_t stride) const {
    View result = sliced(axis, 0, count, shift);
    result.shape.emplace_back(size);
    result.strides.push_back(size == 1 ? 0 : strides[axis] * stride);
    return result;
}

View View::broadcastTo(const Shape& to) const {
    View result = *this;
    for (int axis = 0; axis < rank(); ++axis)
        if (shape[axis] == 1)
            result.strides[axis] = 0;
    result.shape = to;
    return result;
}

View View::withoutRepeats() const {
    View result = *this;
    for (int axis = 0; axis < rank(); ++axis)
        if (strides[axis] == 0 && shape[axis] != 0)
            result.shape[axis] = 1;
    return result;
}

View View::withoutAxis(int axis) const {
    View result = *this;
    result.shape.erase(result.shape.begin() + axis);
    result.strides.erase(result.strides.begin() + axis);
    return result;
}

std::optional<View> View::reshaped(const Shape& to) const {
    View result{buffer, type, offset, to, Extents(to.size(), 0)};
    if (isEmpty())
        return result;
    const int time = timeAxis(), newTime = graph::timeAxis(to), newRank = result.rank();
    Extents sizes = pulseExtents(shape), newSizes = pulseExtents(to);
    if (time >= 0) {
        // Any stretch of time that holds whole frames of both shapes stands for all of it.
        const int64_t frame = graph::elementCount(part(sizes, time + 1, rank()));
        const int64_t newFrame = graph::elementCount(part(newSizes, newTime + 1, newRank));
        sizes[time] = 2 * newFrame / std::gcd(frame, newFrame);
        newSizes[newTime] = 2 * frame / std::gcd(frame, newFrame);
    }
    const int split = std::max(time, 0), newSplit = std::max(newTime, 0);
    auto outer = regroup(part(sizes, 0, split), part(strides, 0, split), part(newSizes, 0, newSplit));
    const auto inner =
        regroup(part(sizes, split, rank()), part(strides, split, rank()), part(newSizes, newSplit, newRank));
    if (!outer || !inner)
        return {};
    outer->insert(outer->end(), inner->begin(), inner->end());
    result.strides = *outer;
    return result;
}

View denseView(Type type, const Shape& shape, const Order& order) {
    View view{-1, type, 0, shape, Extents(shape.size())};
    int64_t stride = floatsPer(type);
    for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
        view.strides[*axis] = stride;
        stride = shape[*axis].grows() ? rowUnit : stride * std::max<int64_t>(shape[*axis].value(), 1);
    }
    return view;
}

int64_t pulseExtent(const Dim& size) {
    if (!size.grows())
        return size.value();
    const double frames = runtime::pulseSamples * size.growthPerPeriod() / static_cast<double>(size.period());
    return static_cast<int64_t>(std::clamp(std::ceil(frames), 1.0, 4.0 * runtime::pulseSamples));
}

Extents pulseExtents(const Shape& shape) {
    Extents extents(shape.size());
    std::ranges::transform(shape, extents.begin(), pulseExtent);
    return extents;
}

Order rowMajor(int rank) {
    Order order(rank);
    std::iota(order.begin(), order.end(), 0);
    return order;
}

Order withInnermost(Order order, int axis, const Shape& shape) {
    const int time = graph::timeAxis(shape);
    std::erase(order, axis);
    if (time >= 0 && time != axis) {
        std::erase(order, time);
        order.insert(order.begin(), time);
    }
    order.push_back(axis);
    return order;
}

} // namespace tactus::pulse
