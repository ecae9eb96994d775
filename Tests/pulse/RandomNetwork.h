#pragma once

#include "graph/Network.h"

namespace tactus::test {

struct RandomNetwork {
    graph::Network network;
    /// The output may ignore a frame that an operator waits for: one between the taps of a transposed convolution,
    /// a mirrored one that is cropped later, one of which only padding or a gap is read, or a constant repeated to a
    /// length. Delays are kept for whole frames, so the latency may then be above the least.
    bool sparse = false;
};

/// A branched network of all the operators that can stream, at several rates.
RandomNetwork randomNetwork(uint64_t seed);

} // namespace tactus::test
