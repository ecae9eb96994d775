#pragma once

#include "dsp/Block.h"

#include <algorithm>

namespace tactus::dsp {

/// A value that moves in a straight line to its target, and ends exactly on it.
class Ramp {
public:
    explicit Ramp(float value = 0) noexcept : start(value), end(value) {}

    /// Sets off from where it is now, after `delaySamples`. With a length of 0 it jumps. Naming the present
    /// target again does not restart the move.
    void moveTo(float target, int lengthSamples, int delaySamples = 0) noexcept;

    bool moving() const noexcept { return remaining > 0; }
    bool restsAt(float value) const noexcept { return !moving() && end == value; }
    float target() const noexcept { return end; }
    /// The value for the sample `index` ahead: 0 is the next one, and -1 the last.
    float at(int index) const noexcept {
        const int left = std::min(std::max(remaining - 1 - index, 0), length);
        return end + (start - end) * (static_cast<float>(left) / static_cast<float>(length));
    }
    void advance(int samples) noexcept { remaining = std::max(remaining - samples, 0); }

    /// Multiplies `block` by the ramp, and advances.
    void scale(const Block& block, int samples) noexcept;
    /// Leaves `block` as it is where the ramp is 0, turns it into `other` where it is 1, and advances.
    void blend(const Block& block, const Block& other, int samples) noexcept;

private:
    float start, end;
    int length = 1, remaining = 0;
};

} // namespace tactus::dsp
