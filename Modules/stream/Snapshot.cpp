#include "stream/Snapshot.h"

#include "runtime/Checkpoint.h"
#include "runtime/PlanFacts.h"

#include <bit>
#include <stdexcept>

namespace tactus::stream {
namespace {

// The layout: the signature, the version, the fields, and a checksum of all that. Numbers are 64-bit.
static_assert(std::endian::native == std::endian::little);
constexpr std::string_view signature = "TactusSt";
constexpr int64_t version = 1;

[[noreturn]] void refuseAsDamaged() {
    throw std::runtime_error("the checkpoint is damaged");
}

int64_t checksumOf(std::string_view bytes) {
    return static_cast<int64_t>(runtime::hashBytes(bytes));
}

struct Writer {
    std::string bytes{signature};

    void number(int64_t value) { bytes.append(reinterpret_cast<const char*>(&value), sizeof value); }
    template <class Sequence>
    void sequence(const Sequence& values) {
        number(std::ssize(values));
        bytes.append(reinterpret_cast<const char*>(values.data()), std::span(values).size_bytes());
    }
};

struct Reader {
    std::string_view rest;

    void take(void* to, size_t size) {
        if (size > rest.size())
            refuseAsDamaged();
        rest.remove_prefix(rest.copy(static_cast<char*>(to), size));
    }
    int64_t number() {
        int64_t value = 0;
        take(&value, sizeof value);
        return value;
    }
    int64_t numberUpTo(size_t most) {
        const int64_t value = number();
        if (static_cast<uint64_t>(value) > most)
            refuseAsDamaged();
        return value;
    }
    template <class Sequence>
    Sequence sequence() {
        Sequence values(static_cast<size_t>(numberUpTo(rest.size())), 0);
        take(values.data(), std::span(values).size_bytes());
        return values;
    }
};

} // namespace

std::string Snapshot::encode() const {
    Writer writer;
    writer.number(version);
    for (const int64_t value : format)
        writer.number(value);
    writer.number(watch.samplesLeft);
    writer.number(watch.stuck ? 1 : 0);
    writer.number(std::ssize(resamplers));
    for (const dsp::Resampler::State& state : resamplers) {
        writer.number(state.phase);
        writer.sequence(state.history);
    }
    writer.sequence(player);
    writer.number(checksumOf(writer.bytes));
    return std::move(writer.bytes);
}

Snapshot Snapshot::decode(std::string_view bytes) {
    if (!bytes.starts_with(signature))
        throw std::runtime_error("this is not a Tactus checkpoint");
    Reader reader{bytes.substr(signature.size())};
    if (reader.number() > version)
        throw std::runtime_error("the checkpoint is from a newer version of Tactus");
    Snapshot snapshot;
    for (int64_t& value : snapshot.format)
        value = reader.number();
    snapshot.watch.samplesLeft = static_cast<int>(reader.numberUpTo(runtime::pulseSamplesLimit));
    snapshot.watch.stuck = reader.numberUpTo(1) == 1;
    for (int64_t left = reader.number(); left > 0; --left)
        snapshot.resamplers.push_back({reader.number(), reader.sequence<std::vector<float>>()});
    snapshot.player = reader.sequence<std::string>();
    const int64_t checksum = checksumOf(bytes.substr(0, bytes.size() - reader.rest.size()));
    if (reader.number() != checksum || !reader.rest.empty())
        refuseAsDamaged();
    return snapshot;
}

} // namespace tactus::stream
