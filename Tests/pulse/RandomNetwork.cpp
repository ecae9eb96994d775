#include "pulse/RandomNetwork.h"

#include "graph/Composites.h"
#include "pulse/RandomBuilder.h"

#include <algorithm>
#include <numeric>

namespace tactus::test {
namespace {

using namespace graph;
using enum Function;

/// Keeps a list of streams, of any layout and rate, and adds one at each step.
class Generator : RandomBuilder {
public:
    using RandomBuilder::RandomBuilder;

    RandomNetwork make() && {
        large = oneIn(12);
        unpadded = oneIn(10);
        const Wire source = audio(among({1, 1, 2}));
        if (oneIn(3))
            knobs = input(Type::Float, {1, between(1, 3)});
        streams.push_back(insertAxis(source, 0));
        if (unpadded && oneIn(3))
            streams.back() = paddedAlong(streams.back(), 2, between(0, 90), among({0, 0, 7}));
        for (int count = between(1, large ? 4 : among({2, 6, 14})); count > 0; --count) {
            setOrigin({std::to_string(streams.size()), "step"});
            const Wire x = unpadded ? unpaddedStep(streams.back()) : step(oneIn(5) ? anyStream() : streams.back());
            streams.push_back(frameSize(x) > (large ? 600 : 72) ? resized(x, width()) : x);
        }
        setOrigin({"output", "step"});
        const Wire last = !unpadded && oneIn(3) ? join(streams.back()) : streams.back();
        const Wire output =
            arranged(unpadded || oneIn(3) ? atRateOf(last, source) : alignedWith(last, source), {between(1, 2)}, 1);
        if (oneIn(20))
            result.network.alignment = between(0, 20);
        result.network.knobs.resize(knobs ? size(*knobs, 1).value() : 0);
        result.network.graph = std::move(*this).finish({output});
        return std::move(result);
    }

private:
    Wire step(Wire x) {
        using G = Generator;
        const auto layer = among(
            {&G::convolve,   &G::convolve, &G::convolve, &G::convolveTransposed, &G::residualLayers, &G::residualLayers,
             &G::longFilter, &G::pool,     &G::padded,   &G::withConstants,      &G::withExcerpts,   &G::sliced,
             &G::split,      &G::merged,   &G::spectral, &G::shuffled,           &G::multiplied,     &G::reduced,
             &G::indexed,    &G::recur,    &G::scanned,  &G::activated,          &G::activated,      &G::modulated,
             &G::join,       &G::join,     &G::join});
        return (this->*layer)(x);
    }

    /// A convolution without padding, and an earlier stream cropped to join it.
    Wire unpaddedStep(Wire x) {
        using G = Generator;
        x = arranged(x, {1, width()}, 2);
        const int64_t in = size(x, 1).value(), channels = width(), taps = between(2, 5);
        x = biased(conv(x, weights({channels, in, taps}, in * taps), {{}, {among({1, 2, 17})}}));
        const Wire other = arranged(anyStream(), {1, channels}, 2);
        const int64_t surplus = (length(other) - length(x)).value(), front = oneIn(5) ? surplus / 2 : surplus;
        const Wire cropped = pad(other, 2, -front, front - surplus);
        x = oneIn(4) ? x : oneIn(4) ? concat({x, cropped}, 1) : add(activated(x), cropped);
        return (this->*among({&G::activated, &G::activated, &G::modulated, &G::squashed, &G::multiplied, &G::reduced,
                              &G::indexed, &G::recur, &G::scanned}))(x);
    }

    Wire anyStream() { return streams[between(0, std::ssize(streams) - 1)]; }
    int width() { return large ? between(8, 80) : oneIn(6) ? between(7, 33) : between(1, 6); }
    int anyAxis(Wire x) { return oneIn(2) ? time(x) : between(0, rank(x) - 1); }
    int frameAxis(Wire x) { return (time(x) + between(1, rank(x) - 1)) % rank(x); }
    Wire squashed(Wire x) { return elementwise(Tanh, {x}); }

    int64_t divisorOf(int64_t count) {
        int64_t divisor = between(1, count);
        while (count % divisor != 0)
            --divisor;
        return divisor;
    }

    // Strides that keep the period short and the rate low.
    int downFactor(Wire x) { return length(x).period() > 6 ? 1 : among({1, 1, 2, 2, 3, 4}); }
    int timeStride(Wire x) {
        return large && length(x).period() == 1 && oneIn(2) ? among({16, 48, 100, 256}) : downFactor(x);
    }
    int upFactor(Wire x) { return length(x).growthPerPeriod() > 2 ? 1 : among({1, 2, 2, 3, 4}); }

    /// [batch, channels, spatial...], mostly with time last.
    Wire asImage(Wire x) {
        if (oneIn(2))
            return arranged(x, {1, frameSize(x)}, 2);
        const int64_t outer = between(1, 2), middle = between(1, large ? 16 : 4), inner = between(1, large ? 35 : 7);
        switch (between(0, 3)) {
        case 0:
            return arranged(x, {middle, inner}, 0);
        case 1:
            return arranged(x, {outer, middle}, 2);
        default:
            return arranged(x, {outer, middle, inner}, between(2, 3));
        }
    }

    Wire paddedAlong(Wire x, int axis, int64_t before, int64_t after) {
        PadMode mode = among(
            {PadMode::Constant, PadMode::Constant, PadMode::Constant, PadMode::Edge, PadMode::Reflect, PadMode::Wrap});
        if (axis == time(x) && mode == PadMode::Wrap)
            mode = PadMode::Constant;
        result.sparse |=
            axis == time(x) ? mode != PadMode::Constant && before > 0 : mode == PadMode::Constant && before + after > 0;
        return pad(x, axis, before, after, mode, oneIn(3) ? signedUnit() : 0);
    }

    /// Causal, centred, unpadded or anything, but never too short for `span`.
    Wire paddedFor(Wire x, int axis, int span) {
        const int before = among({span, span, span / 2, 0, between(0, span + 2)});
        const int after = among({span - std::min(span, before), span - std::min(span, before), 0, between(0, 3)});
        const int64_t missing = axis == time(x) ? 0 : span + 1 - size(x, axis).value() - before;
        return paddedAlong(x, axis, before, std::max<int64_t>(after, missing));
    }

    Wire convolve(Wire x) {
        x = asImage(x);
        const int64_t in = size(x, 1).value();
        Conv op{.groups = oneIn(3) ? divisorOf(in) : 1};
        Extents kernel{op.groups * (op.groups == 1 ? width() : between(1, 3)), in / op.groups};
        for (int axis = 2; axis < rank(x); ++axis) {
            const int taps = between(1, 5), dilation = among({1, 1, 2, 3, axis == time(x) ? 17 : 1});
            kernel.push_back(taps);
            op.dilations.push_back(dilation);
            op.strides.push_back(downFactor(x));
            x = paddedFor(x, axis, (taps - 1) * dilation);
        }
        Wire filter = weights(kernel, elementCount(kernel) / kernel[0]);
        if (knobs && oneIn(6))
            filter = mul(filter, squashed(fromKnobs(kernel.back())));
        return biased(conv(x, filter, op));
    }

    Wire convolveTransposed(Wire x) {
        x = asImage(x);
        const int64_t in = size(x, 1).value();
        ConvTranspose op{.groups = oneIn(3) ? divisorOf(in) : 1};
        Extents kernel{in, between(1, 3)};
        for (int axis = 2; axis < rank(x); ++axis) {
            kernel.push_back(between(1, 7));
            op.strides.push_back(upFactor(x));
            op.dilations.push_back(among({1, 1, 1, 2, 3}));
            result.sparse |= op.dilations.back() > 1 || kernel.back() < op.strides.back();
        }
        x = convTranspose(x, weights(kernel, 2 * in), op);
        const int cropped = among({0, between(0, 3)});
        return biased(pad(x, time(x), -cropped, among({0, -cropped, between(-3, 2)})));
    }

    /// WaveNet layers, whose operators fuse. Their inner signals may be read again by later steps.
    Wire residualLayers(Wire x) {
        const int64_t channels = width(), inner = oneIn(2) ? channels : width();
        const Wire condition = arranged(x, {1, 1}, 2);
        auto mix = [&](Wire from, int64_t to) {
            return conv(from, weights({to, size(from, 1).value(), 1}, 2 * size(from, 1).value()));
        };
        x = oneIn(2) ? mix(condition, channels) : arranged(x, {1, channels}, 2);
        std::optional<Wire> skips;
        for (int count = between(1, 3); count > 0; --count) {
            const int64_t taps = between(1, 6), dilation = among({1, 2, 5, 32}), both = inner * among({1, 1, 2});
            const Wire kernel = weights({both, channels, taps}, channels * taps);
            Wire z = biased(conv(pad(x, 2, (taps - 1) * dilation, 0), kernel, {{}, {dilation}}));
            z = oneIn(3) ? z : add(z, mix(condition, both));
            z = both == inner ? activated(z)
                              : mul(squashed(slice(z, 1, 0, inner)), elementwise(Sigmoid, {slice(z, 1, inner, inner)}));
            skips = skips ? add(*skips, z) : z;
            x = add(x, biased(mix(z, channels)));
            streams.push_back(among({x, z, *skips}));
        }
        return oneIn(2) ? x : mix(*skips, between(1, 2));
    }

    Wire longFilter(Wire x) {
        if (!oneIn(4) || length(x).period() > 2)
            return convolve(x);
        const int taps = between(20, 700), channels = between(1, 2);
        x = paddedFor(arranged(x, {1, channels}, 2), 2, taps - 1);
        return biased(conv(x, weights({between(1, 2), channels, taps}, taps)));
    }

    Wire pool(Wire x) {
        const int axis = anyAxis(x), taps = between(1, 5), stride = among({1, 1, 3});
        x = window(paddedFor(x, axis, (taps - 1) * stride), {axis, taps, downFactor(x), stride});
        const int last = rank(x) - 1;
        return removeAxis(reduce(x, among({Reduction::Max, Reduction::Mean, Reduction::Min}), {last}), last);
    }

    Wire padded(Wire x) { return paddedAlong(x, anyAxis(x), between(0, 6), between(0, 6)); }

    Wire withConstants(Wire x) {
        std::vector<Wire> parts;
        for (int i = 0; i < 2; ++i) {
            Extents extents = extentsAt(shape(x), 0);
            extents[time(x)] = between(0, 4);
            parts.push_back(weights(extents));
        }
        return concat({parts[0], x, parts[1]}, time(x));
    }

    /// Padding by hand, from the stream's own first and last frames.
    Wire withExcerpts(Wire x) {
        if (!oneIn(3))
            return withConstants(x);
        const int axis = time(x), count = between(1, 3);
        auto excerpt = [&](const Dim& edge, int inwards) {
            if (oneIn(2))
                return slice(x, axis, edge + inwards * (inwards > 0 ? count : 1), count, -1);
            return concat(std::vector(count, slice(x, axis, edge, 1)), axis);
        };
        result.sparse = true;
        const Wire start = oneIn(3) ? slice(x, axis, between(0, 3), count) : excerpt(0, 1);
        return concat({start, x, excerpt(length(x) - 1, -1)}, axis);
    }

    Wire sliced(Wire x) {
        const int axis = anyAxis(x);
        if (axis != time(x) && oneIn(3))
            return reversed(*this, x, axis);
        const int begin = between(0, axis == time(x) ? 5 : size(x, axis).value() - 1), stride = downFactor(x);
        const int cropped = axis == time(x) && oneIn(3) ? between(1, 4) : 0;
        return slice(x, axis, begin, floorDivide(size(x, axis) - begin - cropped - 1, stride) + 1, stride);
    }

    Wire split(Wire x) {
        Shape to = shape(x);
        const int axis = time(x), count = timeStride(x);
        to[axis] = floorDivide(to[axis], count);
        to.insert(to.begin() + axis + 1, count);
        return dense(reshape(x, to), width());
    }

    /// Interleaves parts of each frame, or repeats it.
    Wire merged(Wire x) {
        const int count = upFactor(x), channels = between(1, 4);
        x = arranged(x, {channels, oneIn(2) ? count : 1}, 1);
        return reshape(broadcast(x, {channels, length(x), count}), {channels, length(x) * count});
    }

    Wire spectral(Wire x) {
        const int hop = timeStride(x), points = hop > 4 ? hop * among({1, 2, 4}) : among({2, 4, 6, 7, 8, 16, 32});
        if (oneIn(3))
            return mul(dft(arranged(x, {points, between(1, 2)}, 0), {points, oneIn(2), false}),
                       scalar(1 / std::sqrt(points)));
        x = window(paddedFor(arranged(x, {1}, 1), 1, points - 1), {1, points, hop, 1});
        x = dft(insertAxis(mul(x, weights({points}, points)), 3), {points, false, true});
        x = dft(mul(x, elementwise(Sigmoid, {biased(x, 2)})), {points, true, true});
        result.sparse |= points < hop;
        return overlapAdd(*this, removeAxis(x, 3), 1, hop);
    }

    Wire shuffled(Wire x) {
        const int64_t first = divisorOf(frameSize(x)), second = divisorOf(frameSize(x) / first);
        x = arranged(x, {first, second, frameSize(x) / first / second}, between(0, 3));
        std::vector<int> order{0, 1, 2, 3};
        for (int i = 1; i < 4; ++i)
            std::swap(order[i], order[between(0, i)]);
        return transpose(x, order);
    }

    Wire multiplied(Wire x) {
        const int64_t rows = between(1, 4), inner = between(1, 9);
        switch (between(0, 2)) {
        case 0:
            return biased(matMul(arranged(x, {rows, inner}, between(0, 1)), weights({inner, width()}, inner)), 2);
        case 1:
            return matMul(weights({oneIn(2) ? rows : 1, width(), inner}, inner), arranged(x, {rows, inner}, 2));
        default:
            x = squashed(arranged(x, {rows, inner}, 0));
            return matMul(squashed(matMul(x, transpose(x, {0, 2, 1}))), x);
        }
    }

    Wire reduced(Wire x) {
        const Reduction kind =
            among({Reduction::Sum, Reduction::Mean, Reduction::Product, Reduction::Max, Reduction::Min});
        const Wire statistic = reduce(squashed(x), kind, {frameAxis(x), frameAxis(x)});
        return oneIn(2) ? statistic : sub(x, statistic);
    }

    Wire indexed(Wire x) {
        const int axis = frameAxis(x);
        const int64_t whole = size(x, axis).value();
        Tensor indices{Type::Int, {between(1, 4)}, {}};
        for (int i = 0; i < indices.shape[0]; ++i)
            indices.data.push_back(between(-whole, i == 0 ? whole - 1 : whole));
        result.sparse = true;
        const Wire picked = gather(x, constant(indices), axis);
        std::ranges::reverse(indices.data);
        return oneIn(2) ? picked
                        : scatter(x, constant(indices), squashed(picked), {axis, among({Cast, Add, Mul, Min, Max})});
    }

    /// Stacked layers along time, or one along another axis in either direction.
    Wire recur(Wire x) {
        const Cell cell = among({Cell::Lstm, Cell::Gru});
        const bool alongTime = !oneIn(3);
        const int64_t units = width(), gates = units * (cell == Cell::Lstm ? 4 : 3);
        x = arranged(x, {alongTime ? among({1, 1, 1, 2, 5}) : between(1, 4), among({1, between(1, 9)})},
                     alongTime ? 0 : 1);
        for (int count = alongTime ? between(1, 3) : 1; count > 0; --count) {
            const int64_t inputs = size(x, 2).value();
            x = biased(matMul(x, weights({inputs, gates}, inputs)), 2);
            if (knobs && oneIn(2))
                x = add(x, fromKnobs(gates));
            const std::vector<Wire> outputs =
                recurrent({cell, !alongTime && oneIn(2)},
                          {x, weights({gates, units}, 2 * units), weights({units}), weights({units})});
            x = outputs[alongTime ? 0 : between(0, std::ssize(outputs) - 1)];
            streams.push_back(x);
        }
        return x;
    }

    /// A plain recurrent cell, which may hold a bounded loop.
    Wire scanned(Wire x) {
        const int64_t units = between(1, 4);
        Builder body = nested();
        const Wire state = body.input(Type::Float, {1, units}), frame = body.input(Type::Float, {1, units});
        const Wire offset = body.input(Type::Float, {1, units});
        const Wire fedBack = body.matMul(state, body.constant(randomTensor({units, units}, 4 * units)));
        Wire next = body.elementwise(Tanh, {body.add(body.add(frame, offset), fedBack)});
        if (oneIn(2)) {
            Builder inner = body.nested();
            const Wire goOn = inner.input(Type::Bool, {});
            const Wire bent = inner.elementwise(Sin, {inner.input(Type::Float, {1, units})});
            const Loop op{std::make_shared<Graph>(std::move(inner).finish({goOn, bent})), between(0, 3)};
            next = body.loop(op, {body.scalar(1, Type::Bool), next})[1];
        }
        const Wire shown = oneIn(2) ? next : body.add(state, frame);
        const Scan op{std::make_shared<Graph>(std::move(body).finish({next, shown})), 1, 1};
        return scan(op, {weights({1, units}), arranged(x, {1, units}, 0), fromKnobs(units)})[1];
    }

    /// Only continuous functions, so that rounding cannot flip a result.
    Wire activated(Wire x) {
        switch (between(0, 4)) {
        case 0:
            return elementwise(among({Max, Min, PRelu, Mul, Sub}), {x, scalar(signedUnit())});
        case 1:
            return elementwise(Select, {elementwise(Less, {x, scalar(0)}), squashed(x), x});
        case 2:
            return div(x, elementwise(Sqrt, {add(mul(x, x), scalar(1))}));
        default:
            return elementwise(among({Tanh, Tanh, Sigmoid, Abs, Sin, Softplus, Erf, Atan}), {x});
        }
    }

    Wire fromKnobs(int64_t count) {
        return knobs ? matMul(*knobs, weights({size(*knobs, 1).value(), count})) : weights({1, count});
    }

    Wire modulated(Wire x) {
        const int64_t channels = frameSize(x);
        x = arranged(x, {1, channels}, 2);
        auto perChannel = [&] { return insertAxis(squashed(fromKnobs(channels)), 2); };
        if (oneIn(3)) {
            result.sparse = true;
            return dense(concat({x, broadcast(perChannel(), shape(x))}, 1), width());
        }
        x = mul(x, perChannel());
        return add(x, perChannel());
    }

    Wire atRateOf(Wire x, Wire other) {
        const auto faster = static_cast<int64_t>(length(other).growthPerPeriod()) * length(x).period();
        const auto slower = static_cast<int64_t>(length(x).growthPerPeriod()) * length(other).period();
        const int64_t up = faster / std::gcd(faster, slower), down = slower / std::gcd(faster, slower);
        if (up > 1)
            x = biased(convTranspose(arranged(x, {1, 2}, 2), weights({2, 2, up * between(1, 2)}), {{up}, {}}));
        if (down > 1)
            x = biased(conv(arranged(x, {1, 2}, 2), weights({2, 2, down}, 2 * down), {{down}, {}}));
        return x;
    }

    /// As long as `other` for some lengths of input, at a random offset.
    Wire alignedWith(Wire x, Wire other) {
        x = atRateOf(x, other);
        const int64_t missing = (length(other) - length(x)).at(between(0, 100));
        const auto before = among<int64_t>({0, missing, missing / 2, between(-3, 3)});
        return pad(x, time(x), before, missing - before);
    }

    Wire join(Wire x) {
        Wire joined = x;
        const bool stacks = oneIn(3);
        const int axis = frameAxis(x);
        for (int count = among({1, 1, 2}); count > 0; --count) {
            const Wire other = arranged(alignedWith(anyStream(), joined), frameShape(x), time(x));
            const Function function = among({Add, Add, Sub, Mul, Max});
            joined = stacks ? concat({joined, other}, axis)
                            : elementwise(function, {joined, function == Mul ? squashed(other) : other});
        }
        return stacks ? dense(joined, width()) : joined;
    }

    RandomNetwork result;
    std::vector<Wire> streams;
    std::optional<Wire> knobs;
    bool unpadded = false; ///< one rate, and no padding but at the input
    bool large = false;    ///< few steps, but wide layers, and strides longer than a pulse
};

} // namespace

RandomNetwork randomNetwork(uint64_t seed) {
    return Generator(seed).make();
}

} // namespace tactus::test
