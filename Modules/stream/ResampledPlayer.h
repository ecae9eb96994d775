#pragma once

#include "stream/Latency.h"

#include <span>
#include <string_view>

namespace tactus::stream {

/// The host's side of a stream. There are as many outputs as inputs, or there is one input.
///
/// A model runs once for each group of inputs of its own width, so a mono model plays stereo as two independent
/// channels. Where a group has too few channels, its inputs are repeated and the model's outputs are averaged.
struct HostFormat {
    double sampleRate = 48'000;
    int inputChannels = 1, outputChannels = 1;
};

/// The network alone, at the host's rate and channels: n samples in, n samples out, exactly `latency()` late.
/// Engine plays its models through this; use it directly where checkpoints or an exact ending are needed.
///
/// NaN and infinity count as silence, going in and coming out, and a model that keeps making them is reset.
/// One thread at a time may use it. The `noexcept` members are real-time safe.
class ResampledPlayer {
public:
    /// Starts and settles with `knobs`, in the model's own units; if empty, with their defaults.
    /// Throws std::runtime_error for a format that cannot be played.
    ResampledPlayer(const PlayableModel& model, const HostFormat& format, std::span<const float> knobs = {});
    ~ResampledPlayer();
    ResampledPlayer(ResampledPlayer&&) noexcept;
    ResampledPlayer& operator=(ResampledPlayer&&) noexcept;

    Latency latency() const noexcept;
    /// What an output channel of an amp capture gives for silence at the start; 0 for other models.
    float restingLevel(int channel) const noexcept;

    /// Planar channels, which may be the same memory. Any count will do, and the output does not depend on it.
    void process(const float* const* input, float* const* output, int samples) noexcept;
    /// One value for each knob. They hold from the next sample, with no smoothing.
    void setKnobs(std::span<const float> knobs) noexcept;
    /// Goes back to the state after construction, keeping the present knobs.
    void reset() noexcept;

    /// The whole state, as versioned bytes.
    std::string checkpoint() const;
    /// Continues bit for bit. Throws std::runtime_error, and changes nothing, for a checkpoint that is damaged,
    /// newer, or from another model or format.
    void restore(std::string_view checkpoint);
    /// As runtime::Player::finish, for each output channel: the rest of the offline output. Then resets.
    std::vector<std::vector<float>> finish();

private:
    struct Parts;
    std::unique_ptr<Parts> parts;
};

} // namespace tactus::stream
