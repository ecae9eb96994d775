#include "ring/RingBuffer.h"

#include <catch2/catch.hpp>

#include <deque>
#include <numeric>
#include <random>
#include <thread>

using namespace tactus::ring;
using Floats = std::vector<float>;

namespace {

Floats counting(size_t count, float first = 0) {
    Floats values(count);
    std::iota(values.begin(), values.end(), first);
    return values;
}

} // namespace

TEST_CASE("A full ring refuses a write, or overwrites its oldest frame") {
    RingBuffer refusing(2, 2), overwriting(2, 2, WhenFull::OverwriteOldest);
    std::vector<Floats> peeked;
    std::vector<bool> accepted;
    for (const Floats& frame : {Floats{1, 2}, Floats{3, 4}, Floats{5, 6}}) {
        accepted.push_back(refusing.write(frame.data(), 1));
        REQUIRE(overwriting.write(frame.data(), 1));
        REQUIRE(overwriting.peek(peeked.emplace_back(2).data(), 1));
    }
    CHECK(accepted == std::vector{true, true, false});
    CHECK(peeked == std::vector<Floats>{{1, 2}, {1, 2}, {3, 4}});
}

TEST_CASE("Reading past the end touches nothing") {
    RingBuffer ring(4);
    ring.fill(7, 3);
    float untouched = -1;
    constexpr size_t huge = std::numeric_limits<size_t>::max();
    for (const auto& [count, offset] : {std::pair<size_t, size_t>{4, 0}, {1, 3}, {0, 4}, {huge, 2}, {2, huge}}) {
        CHECK_FALSE(ring.peek(&untouched, count, offset));
        CHECK_FALSE(ring.read(&untouched, count, offset));
    }
    CHECK_FALSE(ring.consume(4));
    CHECK_FALSE(ring.write(&untouched, huge));
    CHECK(untouched == -1);
    CHECK(ring.available() == 3);
    CHECK_THROWS_AS(RingBuffer(4, 0), std::invalid_argument);
    CHECK_THROWS_AS(RingBuffer(huge, 2), std::invalid_argument);
}

TEST_CASE("A ring behaves as a deque under random operations") {
    const size_t capacity = GENERATE(0, 1, 2, 7, 16), width = GENERATE(1, 3);
    const WhenFull whenFull = GENERATE(WhenFull::Refuse, WhenFull::OverwriteOldest);
    RingBuffer ring(capacity, width, whenFull);
    std::deque<float> model;
    std::mt19937 random(1);
    for (int step = 0; step < 2000; ++step) {
        const size_t count = random() % (capacity + 3), offset = random() % 3, stored = model.size() / width;
        const auto drop = [&](size_t frames) { model.erase(model.begin(), model.begin() + frames * width); };
        Floats frames = counting(count * width, static_cast<float>(step * 100));
        const auto operation = random() % 20;
        if (operation < 9) {
            const bool fits = whenFull == WhenFull::OverwriteOldest || stored + count <= capacity;
            if (operation == 0)
                frames.assign(frames.size(), 0.5f);
            REQUIRE((operation == 0 ? ring.fill(0.5f, count) : ring.write(frames.data(), count)) == fits);
            if (fits) {
                model.insert(model.end(), frames.begin(), frames.end());
                drop(stored + count - std::min(stored + count, capacity));
            }
        } else if (operation < 16) {
            const bool consumes = operation < 13, present = offset + count <= stored;
            REQUIRE((consumes ? ring.read(frames.data(), count, offset) : ring.peek(frames.data(), count, offset)) ==
                    present);
            if (present) {
                REQUIRE(std::equal(frames.begin(), frames.end(), model.begin() + offset * width));
                drop(consumes ? offset + count : 0);
            }
        } else if (operation < 18) {
            REQUIRE(ring.consume(count) == (count <= stored));
            drop(count <= stored ? count : 0);
        } else if (operation == 18) {
            ring = RingBuffer(std::as_const(ring));
        } else {
            ring.clear();
            model.clear();
        }
        REQUIRE(ring.available() == model.size() / width);
        REQUIRE(ring.headroom() == capacity - ring.available());
    }
}

TEST_CASE("Frames cross between two threads whole and in order") {
    constexpr size_t total = 100'000, width = 3;
    RingBuffer ring(509, width);
    const Floats sent = counting(total * width);
    Floats received(sent.size());
    const auto transfer = [&](unsigned seed, auto attempt) {
        std::mt19937 random(seed);
        for (size_t done = 0; done < total;) {
            const size_t count = std::min<size_t>(random() % 200, total - done);
            if (attempt(done * width, count))
                done += count;
            else
                std::this_thread::sleep_for(std::chrono::microseconds(1));
        }
    };
    std::thread producer([&] { transfer(1, [&](size_t at, size_t count) { return ring.write(&sent[at], count); }); });
    transfer(2, [&](size_t at, size_t count) { return ring.read(&received[at], count); });
    producer.join();
    CHECK((received == sent));
}
