#pragma once

#include "stream/Engine.h"
#include "stream/GlidingPlayer.h"

namespace tactus::stream {

/// Times how long the worst block of `setup` takes `player`, which plays `model`, and then resets it.
/// It stops early once it is clear that the callback has time enough.
double timeWorstBlock(GlidingPlayer& player, const PlayableModel& model, const Setup& setup);

/// The worker's latency for a model whose worst block takes that long, or 0 for no worker.
int workerSamplesFor(WorkerMode mode, double worstBlockSeconds, const Setup& setup);

} // namespace tactus::stream
