#pragma once

#include "kernels/Kernel.h"

#include <catch2/catch.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

namespace tactus::kernels {

inline double sigmoid(double x) {
    return 1 / (1 + std::exp(-x));
}

/// A stream's memory for one instruction set, full of NaN except where a test puts something. A test case that
/// makes one runs once for each instruction set of the CPU.
struct Workbench {
    std::string name = GENERATE(from_range(instructionSets()));
    InstructionSet set = findInstructionSet(name);
    std::vector<float> memory = std::vector<float>(1 << 16, std::numeric_limits<float>::quiet_NaN());
    std::mt19937 random{1};
    int32_t cursor = 0, used = 0;

    Context context(int frames = 1) { return {memory.data(), &cursor, frames, nullptr}; }
    void clear() {
        std::fill_n(memory.begin(), used, NAN);
        used = 0;
    }
    float noise() { return std::uniform_real_distribution<float>(-1, 1)(random); }

    /// Unaligned rows with a gap after each, which a kernel must leave alone.
    Operand rows(int count, int lanes, bool filled) {
        const Operand operand{0, used + 1, lanes + 3};
        used += 1 + count * operand.rowStride + overreach;
        for (int i = 0; i < count * lanes && filled; ++i)
            at(operand, i / lanes, i % lanes) = noise();
        return operand;
    }
    float& at(const Operand& operand, int row, int lane) {
        return memory[operand.offset + row * operand.rowStride + lane];
    }

    /// The greatest difference from `expected(row, lane)`; infinite for NaN, or if a gap was written.
    template <class Expected>
    double error(const Operand& operand, int count, int lanes, Expected expected) {
        double worst = 0;
        for (int row = 0; row < count; ++row)
            for (int lane = 0; lane <= lanes; ++lane) {
                const float got = at(operand, row, lane);
                if (std::isnan(got) != (lane == lanes))
                    return std::numeric_limits<double>::infinity();
                if (lane < lanes)
                    worst = std::max(worst, std::abs(got - static_cast<double>(expected(row, lane))));
            }
        return worst;
    }
};

} // namespace tactus::kernels
