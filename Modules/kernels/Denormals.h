#pragma once

#include <cstdint>

#if defined(_M_X64) || defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace tactus::kernels {

/// Makes this thread read and write denormal numbers as zero, until it is destroyed.
class FlushDenormals {
public:
    FlushDenormals() noexcept : saved(mode()) {
        if (changed())
            setMode(saved | flushBits);
    }
    ~FlushDenormals() {
        if (changed())
            setMode(saved);
    }
    FlushDenormals(const FlushDenormals&) = delete;
    FlushDenormals& operator=(const FlushDenormals&) = delete;

private:
    bool changed() const noexcept { return (saved & flushBits) != flushBits; }

#if defined(_M_X64) || defined(__x86_64__)
    static constexpr uint64_t flushBits = 0x8040;
    static uint64_t mode() noexcept { return _mm_getcsr(); }
    static void setMode(uint64_t bits) noexcept { _mm_setcsr(static_cast<unsigned>(bits)); }
#else
    static constexpr uint64_t flushBits = 1 << 24;
    static uint64_t mode() noexcept {
        uint64_t bits = 0;
        asm volatile("mrs %0, fpcr" : "=r"(bits));
        return bits;
    }
    static void setMode(uint64_t bits) noexcept { asm volatile("msr fpcr, %0" : : "r"(bits)); }
#endif

    uint64_t saved;
};

} // namespace tactus::kernels
