#pragma once

#include "offline/Evaluator.h"

#include <cmath>
#include <random>

namespace tactus::test {

/// The same numbers with every standard library, which the standard's distributions do not promise.
class Random {
public:
    explicit Random(uint64_t seed) : engine(seed) {}

    int between(int64_t least, int64_t most) {
        return static_cast<int>(least + static_cast<int64_t>(engine() % (most - least + 1)));
    }
    bool oneIn(int count) { return between(1, count) == 1; }
    float signedUnit() { return static_cast<float>(between(-4096, 4096)) / 4096; }
    template <class T>
    T among(std::initializer_list<T> choices) {
        return choices.begin()[between(0, std::ssize(choices) - 1)];
    }

private:
    std::mt19937_64 engine;
};

/// A builder with random weights.
class RandomBuilder : public graph::Builder, public Random {
public:
    using Wire = graph::Wire;

    explicit RandomBuilder(uint64_t seed = 0) : Builder(offline::foldingBuilder()), Random(seed) {}

    Wire audio(int64_t channels = 1) { return input(graph::Type::Float, {channels, graph::Dim::streamLength()}); }

    /// Scaled so that a sum of `fanIn` products keeps the level.
    graph::Tensor randomTensor(const graph::Extents& extents, int64_t fanIn = 4) {
        graph::Tensor tensor{graph::Type::Float, extents, std::vector<double>(graph::elementCount(extents))};
        for (double& value : tensor.data)
            value = static_cast<float>(signedUnit() * 1.5 / std::sqrt(fanIn));
        return tensor;
    }
    Wire weights(const graph::Extents& extents, int64_t fanIn = 4) { return constant(randomTensor(extents, fanIn)); }

    /// Adds a value for each index along `axis`.
    Wire biased(Wire x, int axis = 1) {
        graph::Extents extents(rank(x), 1);
        extents[axis] = size(x, axis).value();
        return add(x, weights(extents));
    }

    int time(Wire x) const { return timeAxis(shape(x)); }
    graph::Dim length(Wire x) const { return size(x, time(x)); }
    int64_t frameSize(Wire x) const { return graph::elementCount(frameShape(x)); }
    graph::Extents frameShape(Wire x) const {
        graph::Shape frame = shape(x);
        frame.erase(frame.begin() + time(x));
        return fixedExtents(frame);
    }

    /// With frames of `frame`, and time at `axis`.
    Wire arranged(Wire x, const graph::Extents& frame, int axis) {
        if (time(x) == axis && frameShape(x) == frame)
            return x;
        x = resized(x, graph::elementCount(frame));
        graph::Shape to = graph::toShape(frame);
        to.insert(to.begin(), length(x));
        return moveAxis(reshape(moveAxis(x, time(x), 0), to), 0, axis);
    }

    Wire resized(Wire x, int64_t count) { return frameSize(x) == count ? x : dense(x, count); }

    Wire dense(Wire x, int64_t count) {
        const int64_t in = frameSize(x);
        if (time(x) == 0 || oneIn(3))
            return biased(matMul(arranged(x, {in}, 0), weights({in, count}, in)));
        return biased(conv(arranged(x, {1, in}, 2), weights({count, in, 1}, in)));
    }
};

} // namespace tactus::test
