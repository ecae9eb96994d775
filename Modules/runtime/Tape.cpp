#include "runtime/Tape.h"

#include "kernels/Map.h"

#include <algorithm>

namespace tactus::runtime {

int32_t Tape::offsetOf(int64_t element) const noexcept {
    const int64_t place = (element + origin) % ringSize;
    return base + static_cast<int32_t>(place < 0 ? place + ringSize : place);
}

void Tape::copyColumns(const kernels::Context& context, kernels::Kernel copy, int32_t from, int32_t to,
                       int32_t count) const noexcept {
    const kernels::Map map{kernels::Function::Identity,
                           {rows},
                           {count},
                           {{0, base + to, rowStride}, 1},
                           {{{{0, base + from, rowStride}, 1}}}};
    copy(&map, context);
}

/// `index` counts the edge's own frames; `source` is the frame that is repeated or reflected.
void Tape::writeEdgeFrame(float* memory, const Edge& edge, int64_t frame, int64_t index,
                          int64_t source) const noexcept {
    const int32_t to = offsetOf(frame * frameSize), from = offsetOf(source * frameSize);
    for (int64_t row = 0; row < rows; ++row) {
        float* ring = memory + row * rowStride;
        for (int32_t i = 0; i < frameSize; ++i) {
            ring[to + i] = edge.mode == Edge::Mode::Value ? edge.value
                           : edge.mode == Edge::Mode::Frames
                               ? edge.contents[(row * edge.frames + index) * frameSize + i]
                               : ring[from + i];
            if (to + i - base < mirrorSize)
                ring[to + i + ringSize] = ring[to + i];
        }
    }
}

void Tape::writeStart(float* memory) const noexcept {
    for (int64_t back = 1; back <= start.frames; ++back)
        writeEdgeFrame(memory, start, -back, start.frames - back, start.mode == Edge::Mode::Reflect ? back : 0);
}

void Tape::writeEnd(float* memory, int64_t length, int64_t first, int64_t last) const noexcept {
    for (int64_t frame = std::max(first, length); frame < std::min(last, length + end.frames); ++frame)
        writeEdgeFrame(memory, end, frame, frame - length,
                       end.mode == Edge::Mode::Reflect ? 2 * (length - 1) - frame : length - 1);
}

void Tape::flood(float* memory, int64_t frame) const noexcept {
    const int32_t from = offsetOf(frame * frameSize) - base;
    for (int64_t row = 0; row < rows; ++row) {
        float* ring = memory + row * rowStride + base;
        std::copy_n(ring + from, from == 0 ? 0 : frameSize, ring);
        for (int32_t filled = frameSize; filled < ringSize + mirrorSize; filled *= 2)
            std::copy_n(ring, std::min(filled, ringSize + mirrorSize - filled), ring + filled);
    }
}

float* Tape::saveHistory(const float* memory, int64_t frames, float* to) const noexcept {
    const int32_t oldest = offsetOf(frames * frameSize - historySize);
    const int32_t beforeWrap = std::min(historySize, base + ringSize - oldest);
    for (int64_t row = 0; row < rows; ++row) {
        to = std::copy_n(memory + row * rowStride + oldest, beforeWrap, to);
        to = std::copy_n(memory + row * rowStride + base, historySize - beforeWrap, to);
    }
    return to;
}

const float* Tape::loadHistory(float* memory, int64_t frames, const float* from) const noexcept {
    const int32_t oldest = offsetOf(frames * frameSize - historySize);
    const int32_t beforeWrap = std::min(historySize, base + ringSize - oldest);
    for (int64_t row = 0; row < rows; ++row, from += historySize) {
        float* ring = memory + row * rowStride + base;
        std::copy_n(from, beforeWrap, ring + oldest - base);
        std::copy_n(from + beforeWrap, historySize - beforeWrap, ring);
        std::copy_n(ring, mirrorSize, ring + ringSize);
    }
    return from;
}

} // namespace tactus::runtime
