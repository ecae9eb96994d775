#include "kernels/InstructionSet.h"

#include <stdexcept>

#ifdef _M_X64
#include <isa_availability.h>
extern "C" int __isa_available;
#endif

namespace tactus::kernels {
namespace {

std::vector<std::pair<std::string, InstructionSet>> detect() {
#if defined(_M_X64) || defined(__x86_64__)
#ifdef _M_X64
    const bool avx2 = __isa_available >= __ISA_AVAILABLE_AVX2, avx512 = __isa_available >= __ISA_AVAILABLE_AVX512;
#else
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
    const bool avx512 = avx2 && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                        __builtin_cpu_supports("avx512bw");
#endif
    std::vector<std::pair<std::string, InstructionSet>> found;
    if (avx512)
        found.emplace_back("AVX-512", InstructionSet::Avx512);
    if (avx2)
        found.emplace_back("AVX2", InstructionSet::Avx2);
    found.emplace_back("SSSE3", InstructionSet::Baseline);
    return found;
#else
    return {{"NEON", InstructionSet::Baseline}};
#endif
}

} // namespace

std::vector<std::string> instructionSets() {
    std::vector<std::string> names;
    for (const auto& entry : detect())
        names.push_back(entry.first);
    return names;
}

InstructionSet findInstructionSet(const std::string& name) {
    for (const auto& [known, set] : detect())
        if (name.empty() || name == known)
            return set;
    throw std::invalid_argument("this CPU does not have the instruction set '" + name + "'");
}

} // namespace tactus::kernels
