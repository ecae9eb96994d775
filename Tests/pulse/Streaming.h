#pragma once

#include "pulse/Pulse.h"
#include "pulse/RandomBuilder.h"
#include "runtime/Player.h"

#include <stdexcept>

/// Holds the streaming runtime to the offline evaluator.
namespace tactus::test {

using Channels = std::vector<std::vector<float>>;

struct Fault : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// What `checkStreaming` found out, and which of its checks applied.
struct Checked {
    runtime::PlanFacts facts;
    bool latencyIsLeast = false; ///< no less would do, by the offline network's own dependencies
    int exactEndings = 0;
};

/// Throws Fault unless, with poisoned scratch and an instruction set chosen by `seed`:
/// - the stream equals the offline output, late by the reported latency, and bit for bit at any block sizes;
/// - a restored checkpoint and a reset continue bit for bit, and moved knobs take over;
/// - `finish` gives the offline ending, for long, short and empty input;
/// - one sample less latency underflows.
Checked checkStreaming(const graph::Network& network, uint64_t seed = 0);

Channels noise(int channels, int64_t samples, Random& random);

/// Plays `input` from `begin` to `end` in random blocks of up to `largestBlock`, and appends to `output`.
void play(runtime::Player& player, const Channels& input, int64_t begin, int64_t end, int largestBlock, Random& random,
          Channels& output);

/// A line for each node.
std::string describe(const graph::Graph& graph);

} // namespace tactus::test
