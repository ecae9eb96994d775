#include "stream/Trap.h"

#include <atomic>
#include <cstdlib>

#if defined(__GLIBC__) && !defined(TACTUS_SANITIZED)
#define TACTUS_TRAPS 1
#else
#define TACTUS_TRAPS 0
#endif

namespace tactus::trap {
namespace {

std::atomic<bool> isArmed{false};
std::atomic<int> count{0};

[[maybe_unused]] void spring() {
    if (isArmed)
        ++count;
}

} // namespace

bool available() {
    return TACTUS_TRAPS;
}

void arm(bool armed) {
    isArmed = armed;
}

int takeCount() {
    return count.exchange(0);
}

} // namespace tactus::trap

#if TACTUS_TRAPS
#include <dlfcn.h>
#include <pthread.h>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parameter lists.
#define TRAP(result, name, parameters, arguments)                                                                      \
    extern "C" [[gnu::visibility("default")]] result name parameters noexcept {                                        \
        tactus::trap::spring();                                                                                        \
        static const auto real = reinterpret_cast<result(*) parameters>(dlsym(RTLD_NEXT, #name));                      \
        return real arguments;                                                                                         \
    }
// NOLINTEND(bugprone-macro-parentheses)

TRAP(void*, malloc, (size_t size), (size))
TRAP(void*, calloc, (size_t count, size_t size), (count, size))
TRAP(void*, realloc, (void* memory, size_t size), (memory, size))
TRAP(void*, aligned_alloc, (size_t alignment, size_t size), (alignment, size))
TRAP(int, posix_memalign, (void** memory, size_t alignment, size_t size), (memory, alignment, size))
TRAP(void, free, (void* memory), (memory))
TRAP(int, pthread_mutex_lock, (pthread_mutex_t * mutex), (mutex))
TRAP(int, pthread_rwlock_rdlock, (pthread_rwlock_t * lock), (lock))
TRAP(int, pthread_rwlock_wrlock, (pthread_rwlock_t * lock), (lock))
#endif
