#pragma once

#include <cstdint>

/// What a model may ask for. Each limit is checked before the memory or time that it guards is spent.
namespace tactus::limits {

inline constexpr int64_t fileBytes = int64_t{128} << 20;
inline constexpr int nestingDepth = 16; ///< models inside models, loops inside loops
inline constexpr int nodes = 200'000;
inline constexpr int rank = 12;
inline constexpr int64_t tensorElements = int64_t{1} << 24;   ///< of a constant, or of one frame of a stream
inline constexpr int64_t constantElements = int64_t{1} << 26; ///< of all constants, folded ones included
inline constexpr int64_t grownElements = int64_t{1} << 24;    ///< that folding makes beyond those it reads
inline constexpr int64_t foldingWork = int64_t{1} << 28;      ///< operations spent on constants at load
inline constexpr int64_t stateElements = int64_t{1} << 26;    ///< histories and scratch of one stream
inline constexpr int64_t loopWork = int64_t{1} << 26;         ///< operations of one loop, for one frame
inline constexpr int64_t periodSamples = int64_t{1} << 16;    ///< the product of the strides along time
inline constexpr int64_t latencySamples = int64_t{1} << 20;   ///< also bounds any shift along time
inline constexpr int audioChannels = 64;
inline constexpr int knobs = 256;

} // namespace tactus::limits
