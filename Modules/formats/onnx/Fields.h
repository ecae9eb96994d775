#pragma once

#include "formats/onnx/Proto.h"
#include "graph/Error.h"

#include <protozero/pbf_reader.hpp>

#include <bit>
#include <cstring>

/// Walks the fields of a protocol buffer that may be damaged.
namespace tactus::formats::onnx {

using protozero::pbf_reader;
using WireType = protozero::pbf_wire_type;

/// One field of a message. The library only asserts a field's wire type, so it is checked here.
class Field {
public:
    explicit Field(pbf_reader& reader) : number(reader.tag()), type(reader.wire_type()) {
        if (type == WireType::length_delimited) {
            const auto view = reader.get_view();
            payload = {view.data(), view.size()};
        } else {
            bits = type == WireType::varint    ? reader.get_uint64()
                   : type == WireType::fixed32 ? reader.get_fixed32()
                                               : reader.get_fixed64();
        }
    }

    Text bytes() const {
        require(WireType::length_delimited);
        return payload;
    }
    int64_t integer() const {
        require(WireType::varint);
        return static_cast<int64_t>(bits);
    }
    /// Repeated numbers may be packed into one field or not.
    template <class Take>
    void forIntegers(Take take) const {
        if (type != WireType::length_delimited)
            return take(integer());
        for (const char *at = payload.data(), *end = at + payload.size(); at != end;)
            take(static_cast<int64_t>(protozero::decode_varint(&at, end)));
    }
    template <class Real, class Take>
    void forReals(Take take) const {
        const bool packed = type == WireType::length_delimited;
        if (!packed)
            require(sizeof(Real) == 4 ? WireType::fixed32 : WireType::fixed64);
        const Text all = packed ? payload : Text(reinterpret_cast<const char*>(&bits), sizeof(Real));
        for (size_t at = 0; at + sizeof(Real) <= all.size(); at += sizeof(Real))
            take(load<Real>(all.data() + at));
    }

    template <class Number>
    static Number load(const char* bytes) {
        static_assert(std::endian::native == std::endian::little);
        Number value;
        std::memcpy(&value, bytes, sizeof value);
        return value;
    }

    const uint32_t number;

private:
    void require(WireType wanted) const {
        if (type != wanted)
            throw protozero::exception();
    }

    WireType type;
    Text payload;
    uint64_t bits = 0;
};

template <class Take>
void forFields(Text message, Take take) {
    try {
        for (pbf_reader reader(message.data(), message.size()); reader.next();)
            take(Field(reader));
    } catch (const protozero::end_of_buffer_exception&) {
        throw ModelError("the file is truncated, or is not an ONNX model");
    } catch (const protozero::exception&) {
        throw ModelError("the file is damaged, or is not an ONNX model");
    }
}

/// A StringStringEntryProto.
inline std::pair<Text, Text> parseEntry(Text message) {
    std::pair<Text, Text> entry;
    forFields(message, [&](const Field& field) {
        if (field.number <= 2)
            (field.number == 1 ? entry.first : entry.second) = field.bytes();
    });
    return entry;
}

} // namespace tactus::formats::onnx
