#pragma once

#include "formats/Json.h"
#include "formats/Model.h"
#include "graph/Builder.h"

/// What the importers of amp captures share. Signals are [1, channels, T], and weights are constant wires.
namespace tactus::formats {

/// A causal convolution.
struct Filter {
    graph::Wire weights;             ///< [out, in / groups, taps], the oldest tap first
    std::optional<graph::Wire> bias; ///< [out]
    int64_t groups = 1;
};

struct BatchNorm {
    graph::Wire mean, variance, scale, shift; ///< each [channels]
    graph::Wire epsilon;
};

/// Gates are in the order of graph::Recurrent.
struct RecurrentLayer {
    graph::Cell cell;
    graph::Wire inputWeights, hiddenWeights; ///< [gates, inputs] and [gates, units]
    graph::Wire inputBias, hiddenBias;       ///< each [gates]
    std::optional<graph::Wire> initialHidden, initialCell;
};

class CaptureBuilder : public graph::Builder {
public:
    using Wire = graph::Wire;

    CaptureBuilder();

    Wire audioInput(int64_t channels);
    /// [1, count], with the ids `knobs.0` and so on.
    Wire knobInput(int64_t count);
    graph::Network finishNetwork(Wire output) &&;

    int64_t channels(Wire x) const { return size(x, 1).value(); }
    Wire filled(int64_t count, double value);
    Wire perChannel(Wire values) { return reshape(values, {1, size(values, 0), 1}); }

    Wire filter(Wire x, const Filter& filter, int64_t dilation = 1);
    Wire batchNorm(Wire x, const BatchNorm& norm);
    /// The layer's inputs are the channels of `x`, then the knobs.
    Wire recur(Wire x, const RecurrentLayer& layer, std::optional<Wire> knobValues = {});

    Wire unary(graph::Function function, Wire x) { return elementwise(function, {x}); }
    Wire binary(graph::Function function, Wire x, double value) { return elementwise(function, {x, scalar(value)}); }
    Wire scaled(Wire x, double gain) { return gain == 1 ? x : binary(graph::Function::Mul, x, gain); }

    /// Returns `lower()`, labelling its nodes, and any error, with the part of the file that it reads.
    template <class Lower>
    auto within(const std::string& part, const std::string& kind, Lower lower) {
        const graph::Origin outer = currentOrigin();
        setOrigin({outer.name.empty() ? part : outer.name + ", " + part, kind});
        try {
            auto result = lower();
            setOrigin(outer);
            return result;
        } catch (const ModelError& error) {
            throw ModelError(part + ": " + error.what());
        }
    }

private:
    std::vector<graph::Knob> knobs;
};

/// A number that a float32 can hold, rounded to one.
double toWeight(const Json& value);

/// A size or count from 1 up. One that is absent is `fallback`, or else an error.
int64_t sizeAt(const Json& object, const std::string& key, std::optional<int64_t> fallback = {});
bool flagAt(const Json& object, const std::string& key, std::optional<bool> fallback = {});
double numberAt(const Json& object, const std::string& key, double fallback);

/// Descriptive text, or nothing if there is none: a label never stops a model from loading.
std::string labelAt(const Json& object, const std::string& key);

/// Takes the rate at `key`, if one is stated there. Throws if `metadata` already has another.
void noteSampleRate(const Json& object, const std::string& key, Metadata& metadata);

} // namespace tactus::formats
