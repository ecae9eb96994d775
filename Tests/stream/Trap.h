#pragma once

/// Counts allocations, frees and locks, on every thread, by standing in for the C library's functions.
namespace tactus::trap {

/// False under a sanitizer, which has stand-ins of its own, and without glibc.
bool available();

void arm(bool armed);
/// How many calls there have been while it was armed, since the last call of this.
int takeCount();

} // namespace tactus::trap
