#pragma once

#include "formats/Capture.h"

/// The parts of the .nam importer.
namespace tactus::formats::nam {

using graph::Wire;

/// Deals out a model's flat list of weights, in order.
class Weights {
public:
    Weights(CaptureBuilder& target, const Json& values) : builder(target), list(toList(values, "weights")) {}

    Wire take(const graph::Extents& shape);
    Filter takeFilter(int64_t in, int64_t out, int64_t taps, bool biased, int64_t groups = 1);
    bool anyLeft() const { return used < std::ssize(list); }
    void requireAllUsed() const;

private:
    CaptureBuilder& builder;
    const Json& list;
    int64_t used = 0;
};

/// `activation` is a name, or an object with a `type`. Values for each channel number `fullChannels`,
/// of which a slimmed `x` has the first.
Wire activate(CaptureBuilder& builder, Wire x, const Json& activation, int64_t fullChannels);

/// A list of sizes, which is not empty.
graph::Extents sizesAt(const Json& object, const std::string& key);

bool isSlimmableWaveNet(const Json& config);
Wire lowerWaveNet(CaptureBuilder& builder, Wire x, Wire condition, const Json& config, Weights& weights, double size);

} // namespace tactus::formats::nam
