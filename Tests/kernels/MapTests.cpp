#include "kernels/Denormals.h"
#include "kernels/Map.h"
#include "kernels/Workbench.h"

#include <bit>
#include <cstring>

using namespace tactus::kernels;

namespace {

/// Applies a function of one input to all of `inputs`.
std::vector<float> applied(Workbench& bench, Function function, const std::vector<float>& inputs) {
    const int count = static_cast<int>(inputs.size());
    const Operand from = bench.rows(1, count, false), to = bench.rows(1, count, false);
    std::ranges::copy(inputs, &bench.at(from, 0, 0));
    const Map map{function, {1}, {count}, {to, 1}, {{{from, 1}}}};
    mapKernel(bench.set, function)(&map, bench.context());
    return {&bench.at(to, 0, 0), &bench.at(to, 0, count)};
}

} // namespace

TEST_CASE("Each vector function agrees with the scalar one, at any length and with repeated inputs") {
    Workbench bench;
    int tested = 0;
    for (int index = 0; index <= static_cast<int>(Function::MulAdd); ++index)
        for (const int lanes : {1, 7, 16, 37}) {
            const auto function = static_cast<Function>(index);
            const Kernel kernel = mapKernel(bench.set, function);
            if (!kernel)
                continue;
            Map map{function, {3}, {0, 1}, {bench.rows(3, lanes, false), 1}};
            for (Map::Elements& input : map.inputs)
                input = {bench.rows(3, lanes, true), bench.noise() < -0.3f ? 0 : 1};
            const bool needsPositive =
                function == Function::Sqrt || function == Function::Log || function == Function::FractionalPow;
            for (int i = 0; i < 3 * lanes; ++i) {
                float& first = bench.at(map.inputs[0], i / lanes, i % lanes);
                first = needsPositive ? 3 * std::abs(first) + 0.1f : i % 5 == 0 ? 0 : 3 * first;
                bench.at(map.inputs[1], i / lanes, i % lanes) += 1.5f;
            }
            Map reference = map;
            reference.output = {bench.rows(3, lanes, false), 1};
            kernel(&map, bench.context(lanes));
            mapScalars(reference, bench.context(lanes));
            CAPTURE(bench.name, index, lanes);
            CHECK(bench.error(map.output, 3, lanes,
                              [&](int row, int lane) { return bench.at(reference.output, row, lane); }) < 1e-5);
            ++tested;
        }
    CHECK(tested > 100);
}

TEST_CASE("tanh is right to a few units in the last place, saturates at 1 and keeps NaN") {
    Workbench bench;
    std::vector<float> inputs;
    for (int i = -4000; i <= 4000; ++i)
        inputs.push_back(
            std::copysign(12 * std::pow(std::abs(static_cast<float>(i)) / 4000 + 1e-3f, 3.0f), static_cast<float>(i)));
    const std::vector<float> outputs = applied(bench, Function::Tanh, inputs);
    double worst = 0;
    for (size_t i = 0; i < inputs.size(); ++i)
        worst = std::max(worst, std::abs(outputs[i] / std::tanh(static_cast<double>(inputs[i])) - 1));
    CAPTURE(bench.name);
    CHECK(worst < 5e-7);

    const std::vector<float> edges = applied(bench, Function::Tanh, {1e30f, -INFINITY, NAN});
    CHECK(edges[0] == Approx(1).margin(2e-7).epsilon(0));
    CHECK(edges[1] == -edges[0]);
    CHECK(std::isnan(edges[2]));
}

TEST_CASE("Exponentials and logarithms hold at the ends of their range") {
    Workbench bench;
    CAPTURE(bench.name);
    CHECK(applied(bench, Function::Exp, {-INFINITY, -200, 0, 200}) == std::vector<float>{0, 0, 1, INFINITY});
    CHECK(applied(bench, Function::Log, {0, 1, INFINITY}) == std::vector<float>{-INFINITY, 0, INFINITY});
    CHECK(std::isnan(applied(bench, Function::Log, {-1})[0]));
    CHECK(applied(bench, Function::Sigmoid, {-200, 200}) == std::vector<float>{0, 1});
    CHECK(applied(bench, Function::Sigmoid, {-30})[0] == Approx(std::exp(-30.0)).epsilon(1e-5));
}

TEST_CASE("Denormals are flushed while the guard lives, and not after") {
    Workbench bench;
    const auto doubled = [&] {
        const Operand tiny = bench.rows(1, 1, false);
        bench.at(tiny, 0, 0) = 1e-40f;
        const Map map{Function::Add, {1}, {1}, {tiny, 1}, {{{tiny, 1}, {tiny, 1}}}};
        mapKernel(bench.set, Function::Add)(&map, bench.context());
        return std::bit_cast<uint32_t>(bench.at(tiny, 0, 0));
    };
    {
        const FlushDenormals flush;
        CHECK(doubled() == 0);
    }
    CHECK(doubled() != 0);
}

TEST_CASE("Copies transpose, skip and repeat") {
    Workbench bench;
    for (const int rows : {1, 4, 7})
        for (const int lanes : {3, 9, 33}) {
            const Operand source = bench.rows(1, 200 * rows + 100 * lanes, true);
            for (const auto& strides : {std::pair{100, 1}, {1, 50}, {100, 2}, {1, 0}, {100, 3}}) {
                const Map map{Function::Identity,
                              {rows},
                              {lanes},
                              {bench.rows(rows, lanes, false), 1},
                              {{{{0, source.offset, strides.first}, strides.second}}}};
                copyKernel(bench.set, map)(&map, bench.context());
                CAPTURE(bench.name, rows, lanes, strides.first, strides.second);
                CHECK(bench.error(map.output, rows, lanes, [&](int row, int lane) {
                    return bench.at(source, 0, row * strides.first + lane * strides.second);
                }) == 0);
            }
        }
}

TEST_CASE("Reductions run along and across the lanes") {
    Workbench bench;
    for (const int count : {1, 5, 16, 150}) {
        const Operand input = bench.rows(count, count, true);
        const auto sumAndMax = [&](int row, int lane, bool along) {
            std::pair<double, float> result{0, -INFINITY};
            for (int i = 0; i < count; ++i) {
                const float value = along ? bench.at(input, row, i) : bench.at(input, i, lane);
                result = {result.first + value, std::max(result.second, value)};
            }
            return result;
        };
        for (const bool along : {false, true}) {
            const int rows = along ? count : 1, lanes = along ? 1 : count;
            const Reduce mean{{rows},
                              {lanes},
                              count,
                              along ? 1 : input.rowStride,
                              1 / static_cast<float>(count),
                              input,
                              bench.rows(rows, lanes, false)};
            Reduce max = mean;
            max.scale = 1;
            max.output = bench.rows(rows, lanes, false);
            reduceKernel(bench.set, Function::Add, along)(&mean, bench.context());
            reduceKernel(bench.set, Function::Max, along)(&max, bench.context());
            CAPTURE(bench.name, count, along);
            CHECK(bench.error(mean.output, rows, lanes,
                              [&](int row, int lane) { return sumAndMax(row, lane, along).first / count; }) < 1e-6);
            CHECK(bench.error(max.output, rows, lanes,
                              [&](int row, int lane) { return sumAndMax(row, lane, along).second; }) == 0);
        }
    }
}

TEST_CASE("An index out of range gathers zeros and scatters nothing") {
    Workbench bench;
    const std::vector<double> indices{-1, 3, -4, 1e18, NAN, 0};
    const Operand table = bench.rows(3, 2, true), indexRows = bench.rows(6, 2, false), list = bench.rows(6, 2, false);
    for (int i = 0; i < 6; ++i)
        std::memcpy(&bench.at(indexRows, i, 0), &indices[i], sizeof(double));
    const Indexed task{3, 2, {6}, table, indexRows, list, Function::Add, false};
    gather(task, bench.context());
    CHECK(bench.error(list, 6, 2, [&](int row, int lane) {
        return row == 0 ? bench.at(table, 2, lane) : row == 5 ? bench.at(table, 0, lane) : 0;
    }) == 0);

    std::vector<float> expected = bench.memory;
    for (const int row : {0, 2})
        for (const int lane : {0, 1})
            expected[table.offset + row * table.rowStride + lane] *= 2;
    scatter(task, bench.context());
    CHECK(
        std::ranges::equal(bench.memory, expected, {}, std::bit_cast<uint32_t, float>, std::bit_cast<uint32_t, float>));
}
