#include "runtime/Checkpoint.h"

#include <bit>

#include <stdexcept>

namespace tactus::runtime {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "TACTUSCP";

struct Header {
    Owner owner;
    int64_t inputSamples;
    uint64_t counts[3];
};

template <class T>
void append(std::string& bytes, const T* values, size_t count) {
    if (count > 0)
        bytes.append(reinterpret_cast<const char*>(values), count * sizeof(T));
}

[[noreturn]] void refuseDamaged() {
    throw std::runtime_error("the checkpoint is damaged or cut short");
}

template <class T>
void take(std::string_view& bytes, T* values, size_t count) {
    if (bytes.size() / sizeof(T) < count)
        refuseDamaged();
    bytes.copy(reinterpret_cast<char*>(values), count * sizeof(T));
    bytes.remove_prefix(count * sizeof(T));
}

} // namespace

uint64_t hashBytes(std::string_view bytes, uint64_t hash) {
    for (const char byte : bytes)
        hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    return hash;
}

std::string encodeCheckpoint(const Snapshot& snapshot, Owner owner) {
    const Header header{
        owner, snapshot.inputSamples, {snapshot.knobs.size(), snapshot.history.size(), snapshot.output.size()}};
    std::string bytes(magic);
    append(bytes, &header, 1);
    for (const std::vector<float>* part : {&snapshot.knobs, &snapshot.history, &snapshot.output})
        append(bytes, part->data(), part->size());
    const uint64_t hash = hashBytes(bytes);
    append(bytes, &hash, 1);
    return bytes;
}

std::pair<Snapshot, Owner> decodeCheckpoint(std::string_view bytes) {
    if (!bytes.starts_with(magic))
        throw std::runtime_error("this is not a Tactus checkpoint");
    std::string_view rest = bytes.substr(magic.size());
    Header header{};
    take(rest, &header, 1);
    if (header.owner.version > checkpointVersion)
        throw std::runtime_error("the checkpoint was saved by a newer version of Tactus");

    Snapshot snapshot{header.inputSamples};
    const uint64_t* count = header.counts;
    for (std::vector<float>* part : {&snapshot.knobs, &snapshot.history, &snapshot.output}) {
        part->resize(std::min<uint64_t>(*count, rest.size()));
        take(rest, part->data(), *count++);
    }
    uint64_t hash = 0;
    take(rest, &hash, 1);
    if (!rest.empty() || hash != hashBytes(bytes.substr(0, bytes.size() - sizeof hash)))
        refuseDamaged();
    return {std::move(snapshot), header.owner};
}

} // namespace tactus::runtime
