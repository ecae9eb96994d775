#pragma once

// Include this before hwy/foreach_target.h. It compiles a source once for each InstructionSet, and
// chooses among the copies without Highway's own run-time library.
#include "kernels/InstructionSet.h"

#if defined(_M_X64) || defined(__x86_64__)
#define HWY_WANT_SSSE3 1
#define HWY_DISABLED_TARGETS (HWY_SSE4 | HWY_AVX3_DL)
#define TACTUS_FOR(set, function)                                                                                      \
    ((set) == ::tactus::kernels::InstructionSet::Avx512 ? &N_AVX3::function                                            \
     : (set) == ::tactus::kernels::InstructionSet::Avx2 ? &N_AVX2::function                                            \
                                                        : &HWY_STATIC_DISPATCH(function))
#else
#define HWY_COMPILE_ONLY_STATIC 1
#define TACTUS_FOR(set, function) (static_cast<void>(set), &HWY_STATIC_DISPATCH(function))
#endif
