#pragma once

#include "graph/Network.h"

namespace tactus::benchmark {

using NamedNetworks = std::vector<std::pair<std::string, graph::Network>>;

/// WaveNets, recurrences and long kernels of usual and odd sizes, with random weights.
NamedNetworks typicalNetworks();

} // namespace tactus::benchmark
