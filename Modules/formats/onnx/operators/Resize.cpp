// Resize, one axis at a time: a constant matrix off the time axis, and a polyphase filter along it.
#include "formats/onnx/Lowering.h"
#include "formats/onnx/Resampling.h"

#include <algorithm>
#include <cmath>

namespace tactus::formats::onnx {
namespace {

/// The weight of each input index, before it is kept inside the axis.
using Taps = std::map<int64_t, double>;

class Resizer {
public:
    explicit Resizer(Call& resize)
        : call(resize), builder(resize.builder), mode(call.choice("mode", {"nearest", "linear", "cubic"})),
          coordinates(call.scope.opset < 11 ? "asymmetric"
                                            : call.choice("coordinate_transformation_mode",
                                                          {"half_pixel", "pytorch_half_pixel", "half_pixel_symmetric",
                                                           "asymmetric", "align_corners", "tf_half_pixel_for_nn"})),
          rounding(call.scope.opset < 11
                       ? "floor"
                       : call.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"})) {}

    Wire resize(Wire x, int axis, const Dim& count, double scale) const {
        const Dim size = builder.size(x, axis);
        if (!(scale >= 1.0 / largestRatio && scale <= largestRatio))
            throw ModelError("it scales an axis by more than the limit of " + std::to_string(largestRatio));
        if (count == size && scale == 1 && coordinates != "tf_half_pixel_for_nn")
            return x;
        return size.grows() ? alongTime(x, axis, count) : acrossTime(x, axis, count.value(), scale);
    }

private:
    static constexpr int64_t largestRatio = RateChange::largestTerm;

    /// Where output `index` lies in the input. `size` and `count` only matter to the modes that cannot stream.
    double source(int64_t index, double scale, double size, double count) const {
        const auto at = static_cast<double>(index);
        if (coordinates == "asymmetric")
            return at / scale;
        if (coordinates == "tf_half_pixel_for_nn")
            return (at + 0.5) / scale;
        if (coordinates == "align_corners")
            return size * scale == 1 ? 0 : at * (size - 1) / (size * scale - 1);
        if (coordinates == "pytorch_half_pixel" && count == 1)
            return 0;
        const double centring = coordinates == "half_pixel_symmetric" ? (size - count / scale) / 2 : 0;
        return (at + 0.5) / scale - 0.5 + centring;
    }

    double kernel(double distance) const {
        const double a = call.real("cubic_coeff_a", -0.75), d = std::abs(distance);
        if (mode == "linear")
            return std::max(0.0, 1 - d);
        return d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : d < 2 ? a * (((d - 5) * d + 8) * d - 4) : 0;
    }

    Taps taps(double at, double scale) const {
        constexpr double slack = 1e-9;
        if (mode == "nearest") {
            const double index = rounding == "floor"               ? std::floor(at + slack)
                                 : rounding == "ceil"              ? std::ceil(at - slack)
                                 : rounding == "round_prefer_ceil" ? std::floor(at + 0.5 + slack)
                                                                   : std::ceil(at - 0.5 - slack);
            return {{Dim::real(index).value(), 1}};
        }
        const double narrowing = call.flag("antialias") ? std::min(scale, 1.0) : 1, reach = 2 / narrowing;
        Taps all;
        for (int64_t i = Dim::real(at - reach).value(); static_cast<double>(i) <= at + reach; ++i)
            if (const double weight = kernel((static_cast<double>(i) - at) * narrowing); std::abs(weight) > slack)
                all[i] = weight;
        call.scope.context.spend(std::ssize(all));
        return normalised(std::move(all));
    }

    static Taps normalised(Taps all) {
        double sum = 0;
        for (const auto& [index, weight] : all)
            sum += weight;
        for (auto& [index, weight] : all)
            weight /= sum;
        return all;
    }

    Wire acrossTime(Wire x, int axis, int64_t count, double scale) const {
        const int64_t size = builder.size(x, axis).value();
        const bool nearest = mode == "nearest";
        Tensor table{nearest ? Type::Int : Type::Float, nearest ? Extents{count} : Extents{size, count}, {}};
        requireWithinLimits(table.shape);
        if (size == 0)
            throw ModelError("it resizes an empty axis");
        call.scope.context.spend(count + elementCount(table.shape) / 16);
        table.data.resize(elementCount(table.shape));
        for (int64_t j = 0; j < count; ++j) {
            Taps all = taps(source(j, scale, static_cast<double>(size), static_cast<double>(count)), scale);
            if (call.flag("exclude_outside") && !nearest) {
                std::erase_if(all, [&](const auto& tap) { return tap.first < 0 || tap.first >= size; });
                all = normalised(std::move(all));
            }
            for (const auto& [index, weight] : all) {
                const int64_t inside = std::clamp<int64_t>(index, 0, size - 1);
                table.data[nearest ? j : inside * count + j] += nearest ? static_cast<double>(inside) : weight;
            }
        }
        const Wire constant = builder.constant(std::move(table));
        if (nearest)
            return builder.gather(x, constant, axis);
        const int last = builder.rank(x);
        const Wire rows = builder.moveAxis(builder.insertAxis(x, 0), axis + 1, last);
        return builder.removeAxis(builder.moveAxis(builder.matMul(rows, constant), last, axis + 1), 0);
    }

    Wire alongTime(Wire x, int axis, const Dim& count) const {
        const Dim size = builder.size(x, axis);
        if (coordinates == "align_corners" || coordinates == "half_pixel_symmetric" || !count.grows())
            throw ModelError("where its frames lie in time depends on the length of the whole audio; resize by a "
                             "scale factor, with align_corners=False");
        if (call.flag("exclude_outside") && (mode == "cubic" || call.flag("antialias")))
            throw ModelError("'exclude_outside' is not supported along time");
        const auto [up, down] = RateChange(size, count);
        const double scale = static_cast<double>(up) / static_cast<double>(down);

        Taps byOffset;
        for (int64_t j = 0; j < up; ++j)
            for (const auto& [index, weight] : taps(source(j, scale, 0, 0), scale))
                byOffset[j * down - index * up] = weight;
        if (byOffset.empty())
            throw ModelError("its kernel is zero everywhere");
        const int64_t least = byOffset.begin()->first, most = byOffset.rbegin()->first;
        requireWithinLimits({most - least + 1});
        std::vector<double> response(most - least + 1);
        for (const auto& [offset, weight] : byOffset)
            response[offset - least] = weight;

        return resample(builder, x, axis, count, least, mode == "nearest" ? std::vector<double>{} : response);
    }

    Call& call;
    Builder& builder;
    Text mode, coordinates, rounding;
};

/// `count` frames for the `size` of a stream, as a length that grows with it.
Dim grownCount(const Call& call, const Dim& size, const Dim& count) {
    const auto length = call.exportedLength(size);
    if (!length || !count.isConstant())
        return count;
    return floorDivide(size * count, size.at(*length));
}

Results resize(Call& call) {
    const size_t scalesInput = call.scope.opset < 11 ? 1 : 2;
    const bool bySizes = call.has(3) && product(call.shape(3)) != 0;
    std::vector<Dim> given;
    if (const Attribute* scales = call.attribute("scales"))
        std::ranges::transform(scales->reals, std::back_inserter(given), Dim::real);
    else
        given = call.sizes(bySizes ? 3 : scalesInput);
    const std::vector<int> axes = call.attribute("axes") ? call.axes(SIZE_MAX, call.rank()) : axisRange(0, call.rank());
    if (given.size() != axes.size())
        throw ModelError("it needs one scale or size for each axis");
    call.choice("keep_aspect_ratio_policy", {"stretch"});

    const Resizer resizer(call);
    Wire x = call.in(0);
    for (size_t i = 0; i < axes.size(); ++i) {
        const Dim size = call.shape()[axes[i]];
        const Dim count = bySizes ? grownCount(call, size, given[i]) : floor(size * given[i]);
        constexpr int64_t longAudio = int64_t{1} << 40;
        const double scale = bySizes ? count.realAt(longAudio) / size.realAt(longAudio) : given[i].realAt(0);
        x = resizer.resize(x, axes[i], count, scale);
    }
    return x;
}

} // namespace

OperatorTable resizeOperators() {
    return {{"Resize", {resize}}, {"Upsample", {resize}}};
}

} // namespace tactus::formats::onnx
