#pragma once

#include <string>
#include <vector>

namespace tactus::kernels {

/// Baseline is SSSE3 on x86 and NEON on Arm.
enum class InstructionSet { Baseline, Avx2, Avx512 };

/// The names of those that this CPU runs, fastest first.
std::vector<std::string> instructionSets();

/// The one of that name, or the fastest for an empty name. Throws std::invalid_argument if this CPU lacks it.
InstructionSet findInstructionSet(const std::string& name = {});

} // namespace tactus::kernels
