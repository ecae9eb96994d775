#include "pulse/RandomNetwork.h"
#include "pulse/Streaming.h"

#include <catch2/catch.hpp>

#include <iostream>

using namespace tactus::test;

namespace {

uint64_t fromEnvironment(const char* name, uint64_t fallback) {
    const char* value = std::getenv(name);
    return value ? std::stoull(value) : fallback;
}

} // namespace

// TACTUS_GRAPHS=1 TACTUS_FIRST_SEED=N repeats one graph.
TEST_CASE("Random networks stream exactly, at the least latency") {
    const uint64_t first = fromEnvironment("TACTUS_FIRST_SEED", 0), count = fromEnvironment("TACTUS_GRAPHS", 1000);
    uint64_t late = 0, multirate = 0, least = 0, exactEndings = 0;
    for (uint64_t seed = first; seed < first + count; ++seed) {
        const auto [network, sparse] = randomNetwork(seed);
        INFO("seed " << seed << "\n" << describe(network.graph));
        Checked checked;
        REQUIRE_NOTHROW(checked = checkStreaming(network, seed));
        REQUIRE((checked.latencyIsLeast || sparse));
        late += checked.facts.latencySamples > 0;
        multirate += checked.facts.periodSamples > 1;
        least += checked.latencyIsLeast;
        exactEndings += checked.exactEndings;
    }
    CHECK(count - least <= 1 + count / 40);
    std::cout << count << " graphs: " << late << " with latency, " << multirate << " with several rates, " << least
              << " at the least latency; " << exactEndings << " of " << 3 * count << " endings compared in full\n";
}
