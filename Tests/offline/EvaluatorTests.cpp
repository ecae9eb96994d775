#include "graph/Composites.h"
#include "offline/Evaluator.h"

#include <catch2/catch.hpp>

#include <cmath>
#include <complex>
#include <numbers>

using namespace tactus;
using namespace tactus::graph;
using Values = std::vector<double>;

namespace {

const Dim T = Dim::streamLength();

auto near(const Values& values) {
    return Catch::Approx(values).margin(1e-12).epsilon(0);
}

/// A builder that folds, so that an operator on constants gives its result at once.
struct Folding : Builder {
    Folding() : Builder(offline::foldingBuilder()) {}

    Wire floats(Extents shape, Values values) { return constant({Type::Float, std::move(shape), std::move(values)}); }
    Wire list(const Values& values, Type type = Type::Float) { return constant({type, {std::ssize(values)}, values}); }
    Values of(Wire wire) const { return constantOf(wire)->data; }
    Values apply(Function function, const Values& a, const Values& b, Type type = Type::Float) {
        return of(elementwise(function, {list(a, type), list(b, type)}));
    }
    Wire wavy(const Extents& shape) {
        Values values(elementCount(shape));
        for (double& value : values)
            value = std::sin(phase += 1.7);
        return floats(shape, values);
    }

    double phase = 0;
};

/// Runs what `make` builds on a stream [channels, T].
template <class Make>
Tensor run(int64_t channels, const Values& samples, Make make) {
    Folding b;
    const Wire output = make(b, b.input(Type::Float, {channels, T}));
    const Graph graph = std::move(b).finish({output});
    return offline::evaluate(graph, {{Type::Float, {channels, std::ssize(samples) / channels}, samples}})[0];
}

double sigmoid(double x) {
    return 0.5 + 0.5 * std::tanh(x / 2);
}

} // namespace

TEST_CASE_METHOD(Folding, "Scalar functions follow the graph's rules") {
    using enum Function;
    CHECK(of(elementwise(Round, {list({0.5, 1.5, 2.5, -1.5})})) == Values{0, 2, 2, -2});
    CHECK(of(elementwise(Sign, {list({-3, 0, 0.1})})) == Values{-1, 0, 1});
    CHECK_THAT(of(elementwise(Softplus, {list({-1000, 0, 1000})})), near({0, std::numbers::ln2, 1000}));
    CHECK(of(cast(list({-1.9, 1.9, NAN}), Type::Int)) == Values{-1, 1, 0});
    CHECK(of(cast(list({-0.1, 0}), Type::Bool)) == Values{1, 0});
    CHECK(apply(Div, {7, -7, 7}, {2, 2, 0}, Type::Int) == Values{3, -3, 0});
    CHECK(apply(Mod, {7, -7, 7, 7}, {-3, 3, 7, 0}, Type::Int) == Values{-2, 2, 0, 0});
    CHECK(apply(FMod, {7, -7, 7}, {-3, 3, 0}, Type::Int) == Values{1, -1, 0});
    CHECK(apply(PRelu, {-2, 2}, {0.25}) == Values{-0.5, 2});
    CHECK(apply(LessOrEqual, {1, 2, 3}, {2}) == Values{1, 1, 0});
    CHECK(of(elementwise(Select, {list({1, 0}, Type::Bool), list({1, 2}), scalar(9)})) == Values{1, 9});
    CHECK(of(add(floats({2, 1}, {10, 20}), list({1, 2, 3}))) == Values{11, 12, 13, 21, 22, 23});
    for (const Function function : {Min, Max})
        for (const double value : apply(function, {NAN, 1}, {1, NAN}))
            CHECK(std::isnan(value));
}

TEST_CASE_METHOD(Folding, "Layout operators move the right elements") {
    const Wire x = floats({2, 3}, {1, 2, 3, 4, 5, 6}), row = list({1, 2, 3});
    CHECK(of(transpose(x, {1, 0})) == Values{1, 4, 2, 5, 3, 6});
    CHECK(of(slice(x, 1, 2, 2, -2)) == Values{3, 1, 6, 4});
    CHECK(of(concat({x, floats({2, 1}, {7, 8})}, 1)) == Values{1, 2, 3, 7, 4, 5, 6, 8});
    CHECK(of(broadcast(floats({2, 1}, {1, 2}), {2, 2, 2})) == Values{1, 1, 2, 2, 1, 1, 2, 2});
    CHECK(of(pad(row, 0, 1, 2, PadMode::Constant, 9)) == Values{9, 1, 2, 3, 9, 9});
    CHECK(of(pad(row, 0, 2, 1, PadMode::Edge)) == Values{1, 1, 1, 2, 3, 3});
    CHECK(of(pad(row, 0, 4, 2, PadMode::Reflect)) == Values{1, 2, 3, 2, 1, 2, 3, 2, 1});
    CHECK(of(pad(row, 0, 4, 1, PadMode::Wrap)) == Values{3, 1, 2, 3, 1, 2, 3, 1});
    CHECK(of(window(list({0, 1, 2, 3, 4, 5, 6, 7}), {0, 2, 3, 2})) == Values{0, 2, 3, 5});
    CHECK(of(window(x, {0, 2, 1, 1})) == Values{1, 4, 2, 5, 3, 6});
}

TEST_CASE_METHOD(Folding, "An index out of range touches nothing") {
    const Wire x = floats({2, 3}, {1, 2, 3, 4, 5, 6}), indices = list({-1, 3, 2, -1e300}, Type::Int);
    const Wire updates = floats({2, 4}, {10, 20, 30, 40, 50, 60, 70, 80});
    CHECK(of(gather(x, indices, 1)) == Values{3, 0, 3, 0, 6, 0, 6, 0});
    CHECK(of(scatter(x, indices, updates, {1, Function::Cast})) == Values{1, 2, 30, 4, 5, 70});
    CHECK(of(scatter(x, indices, updates, {1, Function::Add})) == Values{1, 2, 43, 4, 5, 126});
}

TEST_CASE_METHOD(Folding, "Reductions keep their axes") {
    const Wire x = floats({2, 2, 2}, {1, 8, 8, 4, 5, -6, 7, 2});
    CHECK(of(reduce(x, Reduction::Sum, {0, 2})) == Values{8, 21});
    CHECK(of(reduce(x, Reduction::Mean, {1, 2})) == Values{5.25, 2});
    CHECK(of(reduce(x, Reduction::Product, {0})) == Values{5, -48, 56, 8});
    CHECK(of(reduce(x, Reduction::Max, {1})) == Values{8, 8, 7, 2});
    CHECK(of(reduce(x, Reduction::Min, {0, 1, 2})) == Values{-6});
    CHECK(of(reduce(reshape(x, {2, 4}), Reduction::ArgMax, {1})) == Values{1, 2});
    CHECK(of(reduce(x, Reduction::ArgMin, {0})) == Values{0, 1, 1, 1});
}

TEST_CASE_METHOD(Folding, "Products broadcast their batch axes") {
    CHECK(of(matMul(floats({2, 1, 2}, {1, 2, 3, 4}), floats({2, 2}, {1, 10, 100, 1000}))) ==
          Values{201, 2010, 403, 4030});
    CHECK(of(matMul(floats({2, 0}, {}), floats({0, 1}, {}))) == Values{0, 0});
}

TEST_CASE_METHOD(Folding, "A convolution equals its definition, and the transposed one is its adjoint") {
    const Wire x = wavy({2, 4, 7, 9}), weights = wavy({6, 2, 3, 2});
    const Wire y = conv(x, weights, {{2, 3}, {1, 2}, 2});
    const Extents extents{2, 6, 3, 3};
    REQUIRE(fixedExtents(shape(y)) == extents);
    const Values in = of(x), w = of(weights);
    Values expected;
    Extents at(4);
    do {
        double sum = 0;
        Extents tap(3);
        do
            sum += w[((at[1] * 2 + tap[0]) * 3 + tap[1]) * 2 + tap[2]] *
                   in[((at[0] * 4 + at[1] / 3 * 2 + tap[0]) * 7 + at[2] * 2 + tap[1]) * 9 + at[3] * 3 + tap[2] * 2];
        while (nextIndex(tap, {2, 3, 2}));
        expected.push_back(sum);
    } while (nextIndex(at, extents));
    CHECK_THAT(of(y), near(expected));

    const Wire probe = wavy(extents), back = convTranspose(probe, weights, {{2, 3}, {1, 2}, 2});
    auto dot = [&](Wire a, Wire b) { return of(reduce(mul(a, b), Reduction::Sum, {0, 1, 2, 3})); };
    CHECK_THAT(dot(x, back), near(dot(y, probe)));
}

TEST_CASE_METHOD(Folding, "A long convolution is right across the chunks that it is computed in") {
    const Wire ones = broadcast(scalar(1), {1, 1, 1000});
    const Values triangle = of(convTranspose(ones, ones));
    for (int i = 0; i < 1999; i += 37)
        CHECK(triangle[i] == 1000 - std::abs(i - 999));
    CHECK(of(conv(floats({1, 1, 1999}, triangle), ones))[999] == 500500);
}

TEST_CASE_METHOD(Folding, "The transform equals its definition and inverts") {
    const int64_t size = GENERATE(1, 2, 7, 12);
    const Wire x = wavy({size, 2}), real = slice(x, 1, 0, 1);
    Values expected;
    for (int64_t bin = 0; bin < size; ++bin) {
        std::complex<double> sum;
        for (int64_t i = 0; i < size; ++i)
            sum +=
                std::complex(of(x)[2 * i], of(x)[2 * i + 1]) * std::polar(1.0, -2 * std::numbers::pi * bin * i / size);
        expected.insert(expected.end(), {sum.real(), sum.imag()});
    }
    const Wire spectrum = dft(x, {size, false, false});
    CHECK_THAT(of(spectrum), near(expected));
    CHECK_THAT(of(dft(spectrum, {size, true, false})), near(of(x)));
    CHECK_THAT(of(dft(dft(real, {size, false, true}), {size, true, true})), near(of(real)));
}

TEST_CASE_METHOD(Folding, "Recurrent cells follow their equations") {
    const Wire lstmGates = floats({2, 1, 4}, {0.1, 0.2, 0.3, 0.4, -0.5, 0.6, -0.7, 0.8});
    const auto lstm =
        recurrent({Cell::Lstm, true}, {lstmGates, floats({4, 1}, {1, 2, 3, 4}), scalar(0.1), scalar(0.5)});
    const double c1 = sigmoid(0.8) * 0.5 + sigmoid(-0.4) * std::tanh(-0.4), h1 = sigmoid(1.2) * std::tanh(c1);
    const double c0 = sigmoid(0.2 + 2 * h1) * c1 + sigmoid(0.1 + h1) * std::tanh(0.3 + 3 * h1);
    const double h0 = sigmoid(0.4 + 4 * h1) * std::tanh(c0);
    CHECK_THAT(of(lstm[0]), near({h0, h1}));
    CHECK_THAT(of(lstm[2]), near({c0}));

    const auto gru = recurrent(
        {Cell::Gru, false}, {floats({1, 1, 3}, {0.1, 0.2, 0.3}), floats({3, 1}, {1, 2, 3}), scalar(0.5), scalar(0.25)});
    CHECK_THAT(of(gru[1]), near({(1 - sigmoid(0.6)) * std::tanh(0.3 + sigmoid(1.2) * 1.75) + sigmoid(0.6) * 0.5}));
}

TEST_CASE("Scan carries a value along time") {
    auto runningSum = [](Folding& b, Wire x) {
        Builder body = b.nested();
        const Wire total = body.input(Type::Float, {}), sample = body.input(Type::Float, {});
        const Wire next = body.add(total, body.mul(sample, body.input(Type::Float, {})));
        const auto graph = std::make_shared<Graph>(std::move(body).finish({next, next}));
        return b.scan({graph, 1, 1}, {b.scalar(100), b.removeAxis(x, 0), b.scalar(2)})[1];
    };
    CHECK(run(1, {1, 2, 3}, runningSum).data == Values{102, 106, 112});
    CHECK(run(1, {}, runningSum).data.empty());
}

TEST_CASE_METHOD(Folding, "Loop stops at its condition or its bound") {
    Builder body = nested();
    body.input(Type::Bool, {});
    const Wire next = body.add(body.input(Type::Float, {}), body.scalar(1.5));
    const Wire goOn = body.elementwise(Function::Less, {next, body.scalar(10)});
    const auto graph = std::make_shared<Graph>(std::move(body).finish({goOn, next}));
    auto count = [&](bool start, int64_t bound) {
        return of(loop({graph, bound}, {scalar(start, Type::Bool), scalar(0)})[1]);
    };
    CHECK(count(true, 100) == Values{10.5});
    CHECK(count(true, 2) == Values{3});
    CHECK(count(false, 100) == Values{0});
}

TEST_CASE("Frames that do not divide the stream leave out each channel's remainder") {
    const Tensor frames = run(2, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10},
                              [](Folding& b, Wire x) { return b.reshape(x, {2, floorDivide(T, 2), 2}); });
    CHECK(frames.data == Values{1, 2, 3, 4, 6, 7, 8, 9});
}

TEST_CASE("A join cuts the longer stream") {
    const Tensor joined = run(2, {1, 2, 3, 4, 5, 6}, [](Folding& b, Wire x) {
        const Wire even = b.slice(x, 1, 0, floorDivide(T, 2) * 2);
        return b.concat({b.add(x, even), x}, 0);
    });
    CHECK(joined.data == Values{2, 4, 8, 10, 1, 2, 4, 5});
}

TEST_CASE("An input of any length, even none, gives the length that the graph derived") {
    const int64_t length = GENERATE(range(0, 16));
    const PadMode mode = GENERATE(PadMode::Constant, PadMode::Edge, PadMode::Reflect, PadMode::Wrap);
    Shape derived;
    const Tensor output = run(2, Values(2 * length, 1), [&](Folding& b, Wire x) {
        x = b.conv(b.insertAxis(x, 0), b.wavy({2, 2, 5}), {{2}, {}});
        x = b.concat({b.wavy({1, 2, 2}), b.pad(x, 2, 1, 3, mode)}, 2);
        x = b.convTranspose(b.slice(x, 2, 5, b.size(x, 2) - 5), b.wavy({2, 1, 4}), {{3}, {}});
        x = overlapAdd(b, b.window(x, {2, 4, 2, 1}), 2, 2);
        derived = b.shape(x);
        return x;
    });
    CHECK(output.shape == extentsAt(derived, length));
    CHECK(std::ssize(output.data) == elementCount(output.shape));
}

TEST_CASE("Inputs that do not fit are refused") {
    Builder b;
    const Wire x = b.input(Type::Float, {2, T});
    const Graph graph = std::move(b).finish({x});
    CHECK_THROWS_WITH(offline::evaluate(graph, {}), Catch::Contains("takes 1 inputs"));
    CHECK_THROWS_WITH(offline::evaluate(graph, {{Type::Float, {1, 2}, {1, 2}}}), Catch::Contains("[2, T]"));
    CHECK_THROWS_WITH(offline::evaluate(graph, {{Type::Float, {2, 2}, {1, 2}}}), Catch::Contains("2 values"));
}
