#pragma once

#include "runtime/PlanFacts.h"

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace tactus::runtime {

/// Plays a Plan at the model's own rate: n samples in, n samples out, exactly `latencySamples` late.
///
/// One thread at a time may use a Player. The `noexcept` members are real-time safe.
class Player {
public:
    /// Makes `copies` independent streams (2 for a mono model on a stereo track), started and settled with
    /// `knobs`, which has `knobCount` values.
    Player(std::shared_ptr<const Plan> plan, int copies, std::span<const float> knobs);
    ~Player();
    Player(Player&&) noexcept;
    Player& operator=(Player&&) noexcept;

    const PlanFacts& facts() const noexcept;

    /// Takes `copies * inputChannels` planar channels and fills `copies * outputChannels`, which may be the
    /// same memory. Any count will do, and the output does not depend on it. The input must be finite.
    /// Denormals are flushed.
    void process(const float* const* input, float* const* output, int samples) noexcept;

    /// Holds from the next sample. What depends only on knobs is recomputed only if one moved.
    void setKnobs(std::span<const float> knobs) noexcept;

    /// Goes back to the state after construction, keeping the present knobs.
    void reset() noexcept;

    /// The whole state, as versioned bytes.
    std::string checkpoint() const;
    /// Continues bit for bit from a checkpoint. Throws std::runtime_error, and changes nothing, for one that
    /// is damaged, newer, or from another model or number of copies.
    void restore(std::string_view checkpoint);

    /// Ends the stream as the offline network ends, right padding included, then resets. Returns each
    /// channel's remaining samples: all that was played and these are the priming silence followed by the
    /// whole offline output.
    std::vector<std::vector<float>> finish();

private:
    struct Parts;
    std::shared_ptr<const Plan> givenPlan; ///< `parts` plays another after a checkpoint that was saved from one
    std::unique_ptr<Parts> parts;
};

} // namespace tactus::runtime
