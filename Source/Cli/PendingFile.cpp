#include "Cli/PendingFile.h"

#include "Cli/Terminal.h"

#include <csignal>
#include <mutex>
#include <random>
#include <set>
#include <thread>

namespace tactus::cli {
namespace fs = std::filesystem;
namespace {

struct Temporaries {
    std::mutex mutex;
    std::set<fs::path> paths;
};

/// Never destroyed, since a signal may come while the program exits.
Temporaries& temporaries() {
    static auto* all = new Temporaries;
    return *all;
}

/// Runs on a thread of its own, so it may lock. It keeps the lock, so that no new file appears.
void removeTemporariesAndDie(int signal) {
    temporaries().mutex.lock();
    std::error_code ignored;
    for (const auto& path : temporaries().paths)
        fs::remove(path, ignored);
    hideProgress();
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

[[noreturn]] void cannotWrite(const fs::path& path, const std::string& cause) {
    throw std::runtime_error("cannot write " + textOf(path) + ": " + cause);
}

} // namespace

PendingFile::PendingFile(const fs::path& path) : name(path), target(path) {
    std::error_code error;
    const auto old = fs::status(path, error);
    if (fs::is_regular_file(old)) {
        if ((old.permissions() & fs::perms::owner_write) == fs::perms::none)
            cannotWrite(name, "the file is read-only");
        target = fs::canonical(path); // a link keeps pointing to the new audio
    }

    const std::lock_guard lock(temporaries().mutex);
    // A device is written to, never replaced.
    if (fs::is_regular_file(old) || !fs::exists(old))
        temporary = target.parent_path() / (".tactus-" + std::to_string(std::random_device()()) + ".part");
    stream.open(temporary.empty() ? target : temporary, std::ios::binary);
    noteFailure();
    requireIntact();
    if (!temporary.empty())
        temporaries().paths.insert(temporary);
    if (fs::is_regular_file(old))
        fs::permissions(temporary, old.permissions(), error);
}

PendingFile::~PendingFile() {
    stream.close();
    const std::lock_guard lock(temporaries().mutex);
    std::error_code ignored;
    if (temporaries().paths.erase(temporary) > 0)
        fs::remove(temporary, ignored);
}

void PendingFile::write(const void* bytes, int64_t count) {
    stream.write(static_cast<const char*>(bytes), count);
    noteFailure();
    at += count;
    end = std::max(end, at);
}

int64_t PendingFile::seek(int64_t offset, std::ios::seekdir from) {
    at = offset + (from == std::ios::cur ? at : from == std::ios::end ? end : 0);
    stream.seekp(at);
    noteFailure();
    return at;
}

void PendingFile::noteFailure() {
    if (!stream && failure == 0)
        failure = errno != 0 ? errno : EIO;
}

void PendingFile::requireIntact() const {
    if (failure != 0)
        cannotWrite(name, std::generic_category().message(failure));
}

void PendingFile::commit() {
    stream.close();
    noteFailure();
    requireIntact();
    std::error_code error;
    if (!temporary.empty())
        fs::rename(temporary, target, error);
    if (error)
        cannotWrite(name, error.message());
}

void PendingFile::cleanUpOnInterrupt() {
#ifdef _WIN32
    std::signal(SIGINT, removeTemporariesAndDie); // Windows starts a thread for it
#else
    std::signal(SIGXFSZ, SIG_IGN); // so that a file size limit is a failed write like any other
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        struct sigaction present = {};
        if (sigaction(signal, nullptr, &present) == 0 && present.sa_handler != SIG_IGN) // as under nohup
            sigaddset(&signals, signal);
    }
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    std::thread([signals] {
        int signal = 0;
        if (sigwait(&signals, &signal) == 0) {
            pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
            removeTemporariesAndDie(signal);
        }
    }).detach();
#endif
}

} // namespace tactus::cli
