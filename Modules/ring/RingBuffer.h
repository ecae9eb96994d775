#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <stdexcept>
#include <vector>

namespace tactus::ring {

/// What becomes of a write that does not fit.
enum class WhenFull {
    Refuse,         ///< nothing is written
    OverwriteOldest ///< the oldest frames make room; for single-threaded use only
};

/// A wait-free queue of frames, each `width` floats, for one producer thread and one consumer thread.
///
/// Counts and offsets are in frames, and offset 0 is the oldest frame. A call does all that it was asked, or
/// returns false and does nothing. Only constructing and copying allocate; copying needs both threads at rest.
class RingBuffer {
public:
    explicit RingBuffer(size_t capacityFrames, size_t width = 1, WhenFull whenFull = WhenFull::Refuse)
        : frameCapacity(capacityFrames), frameWidth(width), overwrites(whenFull == WhenFull::OverwriteOldest) {
        if (width == 0 || capacityFrames > storage.max_size() / width)
            throw std::invalid_argument("a ring buffer needs a width above 0 and a size that fits in memory");
        storage.resize(capacityFrames * width);
    }

    size_t capacity() const noexcept { return frameCapacity; }
    size_t width() const noexcept { return frameWidth; }

    // The producer's side.

    /// How many frames fit without overwriting.
    size_t headroom() const noexcept { return frameCapacity - available(); }

    bool write(const float* frames, size_t count) noexcept {
        return append(count, [&](float* to, size_t first, size_t size) { std::copy_n(frames + first, size, to); });
    }

    /// Writes `count` frames in which every element is `value`.
    bool fill(float value, size_t count) noexcept {
        return append(count, [&](float* to, size_t, size_t size) { std::fill_n(to, size, value); });
    }

    // The consumer's side.

    size_t available() const noexcept {
        const size_t begin = oldest.get(), end = next.get();
        return end >= begin ? end - begin : end + 2 * frameCapacity - begin;
    }

    /// Copies frames without consuming any.
    bool peek(float* frames, size_t count, size_t offset = 0) const noexcept {
        const size_t stored = available();
        if (offset > stored || count > stored - offset)
            return false;
        const size_t slot = slotOf(advanced(oldest.get(), offset));
        const size_t beforeWrap = std::min(count, frameCapacity - slot);
        float* rest = std::copy_n(storage.data() + slot * frameWidth, beforeWrap * frameWidth, frames);
        std::copy_n(storage.data(), (count - beforeWrap) * frameWidth, rest);
        return true;
    }

    /// Copies frames, then consumes them and the `offset` frames before them.
    bool read(float* frames, size_t count, size_t offset = 0) noexcept {
        return peek(frames, count, offset) && consume(offset + count);
    }

    bool consume(size_t count) noexcept {
        if (count > available())
            return false;
        oldest.set(advanced(oldest.get(), count));
        return true;
    }

    /// Consumes everything.
    void clear() noexcept { oldest.set(next.get()); }

private:
    /// Runs from 0 to twice the capacity, which tells full from empty with no division and no overflow.
    class Position {
    public:
        Position() = default;
        Position(const Position& other) noexcept : value(other.get()) {}
        Position& operator=(const Position& other) noexcept {
            if (this != &other)
                set(other.get());
            return *this;
        }
        size_t get() const noexcept { return value.load(std::memory_order_acquire); }
        void set(size_t to) noexcept { value.store(to, std::memory_order_release); }

    private:
        static constexpr size_t cacheLineBytes = 64;
        alignas(cacheLineBytes) std::atomic<size_t> value{0};
    };

    size_t advanced(size_t position, size_t count) const noexcept {
        const size_t sum = position + count;
        return sum >= 2 * frameCapacity ? sum - 2 * frameCapacity : sum;
    }
    size_t slotOf(size_t position) const noexcept {
        return position >= frameCapacity ? position - frameCapacity : position;
    }

    /// `put(to, first, size)` stores `size` floats of the new frames, from their float number `first`.
    template <class Put>
    bool append(size_t count, Put put) noexcept {
        size_t skipped = 0;
        if (const size_t room = headroom(); count > room) {
            if (!overwrites)
                return false;
            skipped = count - std::min(count, frameCapacity);
            count -= skipped;
            consume(count - room);
        }
        const size_t position = next.get(), slot = slotOf(position);
        const size_t beforeWrap = std::min(count, frameCapacity - slot);
        put(storage.data() + slot * frameWidth, skipped * frameWidth, beforeWrap * frameWidth);
        put(storage.data(), (skipped + beforeWrap) * frameWidth, (count - beforeWrap) * frameWidth);
        next.set(advanced(position, count));
        return true;
    }

    Position oldest, next;
    std::vector<float> storage;
    size_t frameCapacity, frameWidth;
    bool overwrites;
};

} // namespace tactus::ring
