#pragma once

#include "stream/Parameters.h"
#include "stream/PlayableModel.h"

#include <atomic>

namespace tactus::stream {

/// The present values of the parameters and knobs. Any thread may use it, wait-free.
class Controls {
public:
    Controls() noexcept;

    void set(Parameter parameter, float value) noexcept;
    void setKnobPosition(int index, double position) noexcept;

    /// Differs after any value has changed.
    uint32_t revision() const noexcept { return changes.load(); }

    float operator[](Parameter parameter) const noexcept { return values[static_cast<size_t>(parameter)].load(); }
    bool isOn(Parameter parameter) const noexcept { return (*this)[parameter] != 0; }
    template <class Choice>
    Choice choice(Parameter parameter) const noexcept {
        return static_cast<Choice>(static_cast<int>((*this)[parameter]));
    }
    bool filtersDc(bool ampCapture) const noexcept;
    /// Fills `knobValues` in the units of `knobs`.
    void readKnobs(std::span<const Knob> knobs, std::span<float> knobValues) const noexcept;

private:
    static constexpr size_t knobLimit = 256;

    std::array<std::atomic<float>, parameters.size()> values;
    std::array<std::atomic<double>, knobLimit> knobPositions; ///< NaN for the model's default
    std::atomic<uint32_t> changes{0};
};

} // namespace tactus::stream
