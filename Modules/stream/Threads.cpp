#include "stream/Threads.h"

#if defined(_WIN32)
#include <windows.h>
#elif defined(__APPLE__)
#include <dispatch/dispatch.h>
#include <pthread.h>
#else
#include <pthread.h>
#include <semaphore.h>
#endif

namespace tactus::stream {

#if defined(_WIN32)

struct Semaphore::Native {
    HANDLE handle = CreateSemaphoreW(nullptr, 0, MAXLONG, nullptr);
    ~Native() { CloseHandle(handle); }
    void post() { ReleaseSemaphore(handle, 1, nullptr); }
    void wait() { WaitForSingleObject(handle, INFINITE); }
};

#elif defined(__APPLE__)

struct Semaphore::Native {
    dispatch_semaphore_t handle = dispatch_semaphore_create(0);
    ~Native() { dispatch_release(handle); }
    void post() { dispatch_semaphore_signal(handle); }
    void wait() { dispatch_semaphore_wait(handle, DISPATCH_TIME_FOREVER); }
};

#else

struct Semaphore::Native {
    sem_t handle{};
    Native() { sem_init(&handle, 0, 0); }
    ~Native() { sem_destroy(&handle); }
    void post() { sem_post(&handle); }
    void wait() {
        while (sem_wait(&handle) != 0) { // interrupted by a signal
        }
    }
};

#endif

Semaphore::Semaphore() : native(std::make_unique<Native>()) {}
Semaphore::~Semaphore() = default;

void Semaphore::post() noexcept {
    native->post();
}

void Semaphore::wait() noexcept {
    native->wait();
}

void raiseThreadPriority([[maybe_unused]] int rank) noexcept {
#if defined(_WIN32)
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_TIME_CRITICAL);
#else
    sched_param schedule{};
    schedule.sched_priority = sched_get_priority_min(SCHED_FIFO) + rank;
    pthread_setschedparam(pthread_self(), SCHED_FIFO, &schedule);
#endif
}

} // namespace tactus::stream
