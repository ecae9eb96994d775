#pragma once

#include "ring/RingBuffer.h"

#include <cstdint>
#include <limits>
#include <string>

namespace tactus::ring {

/// Cuts a stream of frames into windows: window w holds frames `w * shift + i * stride`, for i below `size`.
/// The shift may exceed the size. Frames that never complete a window are never given out.
///
/// For one thread. Only the constructor allocates.
class SlidingWindow {
public:
    /// Throws std::invalid_argument, naming the argument, unless each is above 0.
    SlidingWindow(int64_t size, int64_t shift, int64_t stride = 1, size_t width = 1)
        : windowSize(checked(size, "size")), windowShift(checked(shift, "shift")),
          windowStride(checked(stride, "stride")), frames((windowSize - 1) * windowStride + 1, width),
          window(windowSize * width) {}

    /// Takes any number of frames, and calls `onWindow(const float* frames)` for each window that they complete.
    template <class OnWindow>
    void push(const float* input, size_t count, OnWindow&& onWindow) {
        while (count > 0) {
            const size_t skipped = std::min(count, framesToSkip);
            const size_t taken = std::min(count - skipped, frames.headroom());
            frames.write(input + skipped * frames.width(), taken);
            framesToSkip -= skipped;
            input += (skipped + taken) * frames.width();
            count -= skipped + taken;
            if (frames.headroom() == 0)
                onWindow(takeWindow());
        }
    }

    void clear() noexcept {
        frames.clear();
        framesToSkip = 0;
    }

private:
    static size_t checked(int64_t value, const char* name) {
        if (value <= 0 || value > std::numeric_limits<int32_t>::max())
            throw std::invalid_argument(std::string("a window's ") + name + " must be above 0 and below 2^31, not " +
                                        std::to_string(value));
        return static_cast<size_t>(value);
    }

    const float* takeWindow() noexcept {
        const size_t run = windowStride == 1 ? windowSize : 1;
        for (size_t i = 0; i < windowSize; i += run)
            frames.peek(window.data() + i * frames.width(), run, i * windowStride);
        const size_t consumed = std::min(windowShift, frames.capacity());
        frames.consume(consumed);
        framesToSkip = windowShift - consumed;
        return window.data();
    }

    size_t windowSize, windowShift, windowStride;
    RingBuffer frames; ///< holds exactly one window's span
    std::vector<float> window;
    size_t framesToSkip = 0;
};

} // namespace tactus::ring
