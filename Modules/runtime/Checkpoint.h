#pragma once

#include "runtime/State.h"

#include <string>

/// A Snapshot as bytes, all little-endian: "TACTUSCP"; then 64 bits each for the three of
/// its Owner, the input samples so far, and the counts of knobs, history and output; those floats; and the
/// FNV-1a hash of all that.
///
/// Versions 1 and 2 differ only in the layout for some networks; see `Plan::planOfVersion1`.
namespace tactus::runtime {

inline constexpr uint64_t checkpointVersion = 2;

/// Whose state it is: the version of the layout, and hashes of the network and of how its plan lays out the state.
struct Owner {
    uint64_t version, network, layout;

    bool operator==(const Owner&) const = default;
};

std::string encodeCheckpoint(const Snapshot& snapshot, Owner owner);

/// Throws std::runtime_error for bytes that are damaged, or of a newer version.
std::pair<Snapshot, Owner> decodeCheckpoint(std::string_view bytes);

/// FNV-1a, continuing from `hash`.
uint64_t hashBytes(std::string_view bytes, uint64_t hash = 0xcbf29ce484222325);

} // namespace tactus::runtime
