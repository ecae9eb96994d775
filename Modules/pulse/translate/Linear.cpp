#include "pulse/translate/Linear.h"

#include <algorithm>

namespace tactus::pulse {
namespace {

using kernels::Activation;

Linear withTerm(const Shape& shape, int channelAxis, View source) {
    Linear linear{shape, channelAxis, {{std::move(source), Extents(shape.size(), 1)}}};
    linear.biases.assign(linear.channels(), 0);
    return linear;
}

bool isAffine(const Linear& linear) {
    return linear.activation == Activation::None && !linear.factor && !linear.residual;
}

/// The views that have the output's shape.
std::vector<View*> operandsOf(Linear& linear) {
    std::vector<View*> views;
    for (std::optional<View>* operand : {&linear.addend, &linear.factor, &linear.residual, &linear.weights})
        if (*operand)
            views.push_back(&**operand);
    return views;
}

/// Output axis i was axis `from[i]`, or is new and of size 1 if that is -1.
void rearrange(Linear& linear, const Order& from) {
    const auto pick = [&]<class T>(std::vector<T>& values, const T& ofNewAxis) {
        std::vector<T> picked;
        for (const int axis : from)
            picked.push_back(axis < 0 ? ofNewAxis : values[axis]);
        picked.insert(picked.end(), values.begin() + std::ssize(linear.shape), values.end());
        values = std::move(picked);
    };
    const auto placeOf = [&](int axis) { return static_cast<int>(std::ranges::find(from, axis) - from.begin()); };
    std::vector<View*> views = operandsOf(linear);
    for (Linear::Term& term : linear.terms) {
        views.push_back(&term.source);
        pick(term.steps, int64_t{1});
        for (Linear::Taps& taps : term.taps)
            taps.axis = placeOf(taps.axis);
    }
    for (View* view : views) {
        pick(view->shape, Dim(1));
        pick(view->strides, int64_t{0});
    }
    linear.channelAxis = placeOf(linear.channelAxis);
    pick(linear.shape, Dim(1));
}

bool hasTapsOn(const Linear& linear, int axis) {
    return std::ranges::any_of(linear.terms, [&](const Linear::Term& term) {
        return std::ranges::find(term.taps, axis, &Linear::Taps::axis) != term.taps.end();
    });
}

template <class T>
void keepRows(std::vector<T>& values, int64_t rows, int64_t begin, int64_t count, int64_t step) {
    const int64_t width = std::ssize(values) / rows;
    std::vector<T> kept;
    for (int64_t row = begin; std::ssize(kept) < count * width; row += step)
        kept.insert(kept.end(), values.begin() + row * width, values.begin() + (row + 1) * width);
    values = std::move(kept);
}

} // namespace

Linear convolution(const View& x, const graph::Tensor& weights, const graph::Conv& conv, const Shape& shape) {
    Linear linear = withTerm(shape, 1, x);
    Linear::Term& term = linear.terms[0];
    term.groups = conv.groups;
    term.weights = weights.data;
    for (int axis = 2; axis < x.rank(); ++axis) {
        term.steps[axis] = conv.strides[axis - 2];
        if (weights.shape[axis] > 1)
            term.taps.push_back({axis, weights.shape[axis], conv.dilations[axis - 2]});
    }
    return linear;
}

std::vector<double> byOutput(const graph::Tensor& matrix) {
    std::vector<double> rows(matrix.data.size());
    const int64_t outputs = matrix.shape.back(), inputs = std::ssize(rows) / outputs;
    for (int64_t in = 0; in < inputs; ++in)
        for (int64_t out = 0; out < outputs; ++out)
            rows[out * inputs + in] = matrix.data[in * outputs + out];
    return rows;
}

Linear matrixProduct(const View& x, const graph::Tensor& weights, bool weightsOnLeft, const Shape& shape) {
    Linear linear = withTerm(shape, x.rank() - (weightsOnLeft ? 2 : 1), x);
    linear.terms[0].weights = weightsOnLeft ? weights.data : byOutput(weights);
    return linear;
}

Linear matrixProduct(const View& a, const View& b, const Shape& shape) {
    const int last = a.rank() - 1;
    // Either factor can be the weights. Its free axis goes in the lanes, so the longer and the adjacent one is better.
    const auto merit = [&](const View& view, int axis) {
        return shape[axis].grows() ? -1
                                   : std::min<int64_t>(shape[axis].value(), 16) + (view.isAdjacentAlong(axis) ? 8 : 0);
    };
    const bool weightsOnLeft = merit(a, last - 1) > merit(b, last);
    const int channelAxis = weightsOnLeft ? last - 1 : last, rowAxis = weightsOnLeft ? last : last - 1;
    const View &source = weightsOnLeft ? b : a, &weights = weightsOnLeft ? a : b;

    Shape sourceShape = shape;
    sourceShape[channelAxis] = source.shape[channelAxis];
    Linear linear = withTerm(shape, channelAxis, source.broadcastTo(sourceShape));
    Shape weightShape = shape;
    weightShape.push_back(weights.shape[rowAxis]);
    linear.weights = weights.windowed(rowAxis, 1, 1, weights.shape[rowAxis].value(), 1).broadcastTo(weightShape);
    return linear;
}

bool hasElementsOf(const Linear& linear, const Shape& shape) {
    return std::ranges::equal(linear.shape, shape,
                              [](const Dim& a, const Dim& b) { return a == b || (a.grows() && b.grows()); });
}

std::optional<std::vector<double>> perChannel(const Linear& linear, const graph::Tensor& constant) {
    if (std::ranges::adjacent_find(constant.data, std::not_equal_to<>()) == constant.data.end())
        return std::vector<double>(linear.channels(), constant.data[0]);
    if (constant.shape[linear.channelAxis] == std::ssize(constant.data))
        return constant.data;
    return {};
}

bool fuseBias(Linear& linear, const std::vector<double>& biases) {
    if (isAffine(linear))
        std::ranges::transform(linear.biases, biases, linear.biases.begin(), std::plus<>());
    return isAffine(linear);
}

bool fuseScale(Linear& linear, const std::vector<double>& scales) {
    if (!isAffine(linear) || linear.addend || linear.weights)
        return false;
    std::ranges::transform(linear.biases, scales, linear.biases.begin(), std::multiplies<>());
    for (Linear::Term& term : linear.terms) {
        const size_t width = term.weights.size() / scales.size();
        for (size_t i = 0; i < term.weights.size(); ++i)
            term.weights[i] *= scales[i / width];
    }
    return true;
}

bool fuseActivation(Linear& linear, Activation activation, std::vector<double> slopes) {
    if (!isAffine(linear))
        return false;
    linear.activation = activation;
    linear.slopes = std::move(slopes);
    return true;
}

bool canFuseSum(const Linear& a, const Linear& b) {
    const auto groups = [](const Linear& linear) { return linear.terms[0].groups; };
    return isAffine(a) && isAffine(b) && a.channelAxis == b.channelAxis && !a.weights && !b.weights &&
           !(a.addend && b.addend) && groups(a) == groups(b);
}

void fuseSum(Linear& a, Linear b) {
    fuseBias(a, b.biases);
    std::ranges::move(b.terms, std::back_inserter(a.terms));
    if (b.addend)
        a.addend = std::move(b.addend);
}

bool fuseAdd(Linear& linear, const std::function<View()>& other) {
    if (linear.residual)
        return false;
    (isAffine(linear) && !linear.addend ? linear.addend : linear.residual) = other().broadcastTo(linear.shape);
    return true;
}

bool fuseMul(Linear& linear, const std::function<View()>& other) {
    if (linear.factor || linear.residual)
        return false;
    linear.factor = other().broadcastTo(linear.shape);
    return true;
}

void transpose(Linear& linear, const Order& order) {
    rearrange(linear, order);
}

bool reshape(Linear& linear, const Shape& to) {
    const auto droppable = [&](int axis) {
        return linear.shape[axis] == 1 && axis != linear.channelAxis && !hasTapsOn(linear, axis);
    };
    const int rank = static_cast<int>(linear.shape.size());
    Order from;
    int axis = 0;
    for (const Dim& size : to) {
        while (axis < rank && droppable(axis))
            ++axis;
        if (axis < rank && linear.shape[axis] == size)
            from.push_back(axis++);
        else if (size == 1)
            from.push_back(-1);
        else
            return false;
    }
    for (; axis < rank; ++axis)
        if (!droppable(axis))
            return false;
    rearrange(linear, from);
    return true;
}

bool canSlice(const Linear& linear, const graph::Slice& slice) {
    const auto ungrouped = [](const Linear::Term& term) { return term.groups == 1; };
    return slice.step > 0 && (slice.axis != linear.channelAxis || std::ranges::all_of(linear.terms, ungrouped));
}

void slice(Linear& linear, const graph::Slice& slice, const Dim& count) {
    const int axis = slice.axis;
    const int64_t begin = slice.begin.value();
    for (View* operand : operandsOf(linear))
        *operand = operand->sliced(axis, begin, count, slice.step);
    for (Linear::Term& term : linear.terms) {
        if (axis == linear.channelAxis) {
            keepRows(term.weights, linear.channels(), begin, count.value(), slice.step);
        } else {
            term.source =
                term.source.sliced(axis, begin * term.steps[axis], term.source.shape[axis] - begin * term.steps[axis]);
            term.steps[axis] *= slice.step;
        }
    }
    if (axis == linear.channelAxis)
        for (std::vector<double>* values : {&linear.biases, &linear.slopes})
            keepRows(*values, linear.channels(), begin, count.value(), slice.step);
    linear.shape[axis] = count;
}

} // namespace tactus::pulse
