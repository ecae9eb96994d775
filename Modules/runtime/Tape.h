#pragma once

#include "kernels/Kernel.h"

#include <functional>
#include <vector>

namespace tactus::runtime {

/// What a tape holds before its first frame or after its last.
struct Edge {
    enum class Mode { None, Value, Frames, Repeat, Reflect };

    Mode mode = Mode::None;
    float value = 0;
    int64_t frames = 0;          ///< how many are defined
    std::vector<float> contents; ///< of Mode::Frames: [row][frame][element]
};

/// The recent frames of a wire that is read later than it is written.
///
/// Each row is an endless sequence of elements, `frameSize` to a frame, kept in a ring. The ring's first
/// `mirrorSize` elements stand again after its end, so whatever a kernel reads in one pulse is adjacent, and
/// no history is ever moved. Left padding is the elements before number 0.
struct Tape {
    int32_t base, rows, rowStride;
    int32_t frameSize, ringSize, mirrorSize;
    int32_t origin;      ///< where in the ring element 0 lies
    int32_t historySize; ///< elements behind the writer that may still be read
    int32_t writeCursor;
    int stage;
    Edge start, end;
    std::function<int64_t(int64_t)> framesForLength; ///< offline, for an input of that many samples

    /// The offset in memory of an element of row 0.
    int32_t offsetOf(int64_t element) const noexcept;

    /// Completes a write of `context.frames` frames at the write cursor.
    void mirrorWrite(const kernels::Context& context, kernels::Kernel copy) const noexcept {
        const int32_t begin = context.cursors[writeCursor] - base, finish = begin + context.frames * frameSize;
        if (begin < mirrorSize)
            copyColumns(context, copy, begin, begin + ringSize, std::min(finish, mirrorSize) - begin);
        if (finish > ringSize)
            copyColumns(context, copy, ringSize, 0, finish - ringSize);
    }

    /// Writes the frames before the first. An edge that repeats or reflects needs its real frames to be there.
    void writeStart(float* memory) const noexcept;
    /// Overwrites the frames from `first` up to `last` that lie past the offline end, `length`.
    void writeEnd(float* memory, int64_t length, int64_t first, int64_t last) const noexcept;

    /// Makes every frame in the ring equal to frame `frame`.
    void flood(float* memory, int64_t frame) const noexcept;

    /// Copy the history behind frame `frames`, `rows * historySize` floats, and return its end.
    float* saveHistory(const float* memory, int64_t frames, float* to) const noexcept;
    const float* loadHistory(float* memory, int64_t frames, const float* from) const noexcept;

private:
    void copyColumns(const kernels::Context& context, kernels::Kernel copy, int32_t from, int32_t to,
                     int32_t count) const noexcept;
    void writeEdgeFrame(float* memory, const Edge& edge, int64_t frame, int64_t index, int64_t source) const noexcept;
};

} // namespace tactus::runtime
