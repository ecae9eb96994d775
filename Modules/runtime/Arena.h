#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

namespace tactus::runtime {

/// Keeps plain data at fixed addresses, in the order it was added, so that a plan is read front to back.
class Arena {
public:
    static constexpr size_t cacheLineBytes = 64;

    template <class T>
    std::span<T> allocate(size_t count, size_t alignment = alignof(T)) {
        static_assert(std::is_trivially_destructible_v<T>);
        const size_t bytes = count * sizeof(T);
        if (!next || !std::align(alignment, bytes, next, room)) {
            room = std::max(blockBytes, bytes + alignment);
            next = blocks.emplace_back(room).data();
            std::align(alignment, bytes, next, room);
        }
        T* first = static_cast<T*>(next);
        std::uninitialized_value_construct_n(first, count);
        next = first + count;
        room -= bytes;
        return {first, count};
    }

    template <class T>
    std::span<const T> keepAll(const std::vector<T>& values, size_t alignment = alignof(T)) {
        const std::span<T> kept = allocate<T>(values.size(), alignment);
        std::ranges::copy(values, kept.begin());
        return kept;
    }

    template <class T>
    const T* keep(const T& value) {
        return &(allocate<T>(1)[0] = value);
    }

private:
    static constexpr size_t blockBytes = size_t{32} << 10;

    std::vector<std::vector<std::byte>> blocks;
    void* next = nullptr;
    size_t room = 0;
};

} // namespace tactus::runtime
