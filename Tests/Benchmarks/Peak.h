#pragma once

#include "kernels/InstructionSet.h"

#include <cstdint>

namespace tactus::kernels {

/// Does nothing but multiply-adds in registers, `rounds` times over, and returns how many it did.
double multiplyAddInRegisters(InstructionSet set, int64_t rounds);

} // namespace tactus::kernels
