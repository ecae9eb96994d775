#pragma once

#include "runtime/State.h"

#include <string>

/// A Snapshot as bytes, all little-endian: "TACTUSCP"; then 64 bits each for the version, the two of
/// its Owner, the input samples so far, and the counts of knobs, history and output; those floats; and the
/// FNV-1a hash of all that.
namespace tactus::runtime {

/// Hashes of the network, and of how its plan lays out the state.
struct Owner {
    uint64_t network, layout;
};

std::string encodeCheckpoint(const Snapshot& snapshot, Owner owner);

/// Throws std::runtime_error for bytes that are damaged, of a newer version, or from another network.
Snapshot decodeCheckpoint(std::string_view bytes, Owner owner);

/// FNV-1a, continuing from `hash`.
uint64_t hashBytes(std::string_view bytes, uint64_t hash = 0xcbf29ce484222325);

} // namespace tactus::runtime
