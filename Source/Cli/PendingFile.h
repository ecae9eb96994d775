#pragma once

#include <filesystem>
#include <fstream>

namespace tactus::cli {

/// A file that takes its name only once it is whole. Until then it is a temporary file beside its target,
/// which goes away if the object is destroyed or the program is interrupted.
class PendingFile {
public:
    /// Throws std::runtime_error, naming the cause, if the target cannot be written.
    explicit PendingFile(const std::filesystem::path& path);
    ~PendingFile();
    PendingFile(const PendingFile&) = delete;
    PendingFile& operator=(const PendingFile&) = delete;

    void write(const void* bytes, int64_t count);
    int64_t seek(int64_t offset, std::ios::seekdir from);
    int64_t position() const { return at; }
    int64_t size() const { return end; }

    /// Throws std::runtime_error if any write has failed.
    void requireIntact() const;
    /// Replaces the target.
    void commit();

    /// Makes Ctrl-C and its like remove the temporary files. Call it before any thread starts.
    static void cleanUpOnInterrupt();

private:
    void noteFailure();

    std::filesystem::path name, target, temporary;
    std::ofstream stream;
    int64_t at = 0, end = 0;
    int failure = 0; ///< the first errno
};

} // namespace tactus::cli
