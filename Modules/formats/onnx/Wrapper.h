#pragma once

#include "formats/onnx/Signature.h"
#include "graph/Network.h"

namespace tactus::formats::onnx {

/// The parts of a network that lie around the model's own graph: the audio and knob inputs, the sidecar's
/// transform, and the changes of layout to and from [channels, T].
class Wrapper {
public:
    Wrapper(const GraphProto& proto, const Sidecar& description, const AudioLayout& audio, const Lowered& lowered,
            const StatePairs& state);

    /// The whole audio, as the model's first input of `shape`.
    Wire stream(const Shape& shape);
    /// The audio cut into the model's first inputs, along a new axis 0.
    Wire steps();
    /// Makes the network that plays `y`, which has time along `time`.
    Network finish(Wire y, int time) &&;

    Builder builder;
    Wires furtherInputs; ///< for each input of the model but the first: its knobs, or its initial state

private:
    Wire addKnobs(Text inputName, const Fact& fact);
    void describeKnobs();
    std::vector<int> canonicalOrder(int rank, int time) const;
    Wire toModel(Wire x, int leading, const Shape& shape);

    const Sidecar& sidecar;
    const AudioLayout& layout;
    Wire source; ///< [channels, T], or a spectrum as `analyse` gives it
    std::vector<Knob> knobs;
};

} // namespace tactus::formats::onnx
