#include "graph/Composites.h"

#include <catch2/catch.hpp>

using namespace tactus;
using namespace tactus::graph;

TEST_CASE("Lengths follow integer arithmetic for every input length") {
    const Dim t = Dim::streamLength();
    const Dim frames = floorDivide(t - 8, 4) + 1;
    const Dim toMultiple = ceil(divide(t, 6)) * 6 - t;
    for (int64_t length = 8; length < 60; ++length) {
        CHECK(frames.at(length) == (length - 8) / 4 + 1);
        CHECK(toMultiple.at(length) == (6 - length % 6) % 6);
        CHECK(min(frames * 4, t - 6).at(length) == std::min(frames.at(length) * 4, length - 6));
    }
    CHECK((t + 5) - t == 5);
    CHECK(floorDivide(t * 2 + 1, 2) == t);
    CHECK(divide(frames * 48, frames) == 48);
    CHECK_FALSE(toMultiple.grows());
    CHECK_THROWS_AS(t * t, ModelError);
}

TEST_CASE("Joins refuse unequal rates and lengths that never agree") {
    Builder builder;
    const Dim t = Dim::streamLength();
    const Wire x = builder.input(Type::Float, {1, t});
    CHECK_THROWS_WITH(builder.add(x, builder.slice(x, 1, 0, floorDivide(t, 2), 2)), Catch::Contains("unequal rates"));
    CHECK_THROWS_WITH(builder.add(x, builder.pad(x, 1, 1, 0)), Catch::Contains("never agree"));
}

TEST_CASE("Windows drop a last partial frame, and overlap-add restores the covered length") {
    Builder builder;
    const Wire x = builder.input(Type::Float, {Dim::streamLength()});
    const Wire frames = builder.window(x, {0, 5, 2, 1});
    CHECK(extentsAt(builder.shape(frames), 10) == Extents{3, 5});
    CHECK(extentsAt(builder.shape(overlapAdd(builder, frames, 0, 2)), 10) == Extents{9});
    CHECK_THROWS_WITH(builder.window(x, {0, 5, 0, 1}), Catch::Contains("above 0"));
}
