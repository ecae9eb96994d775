// Decodes TensorProto, in each of the ways that it may hold its values.
#include "formats/onnx/Fields.h"
#include "graph/Limits.h"

#include <charconv>
#include <cmath>

namespace tactus::formats::onnx {
namespace {

double fromFloat16(uint16_t bits) {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double size = exponent == 0    ? std::ldexp(fraction, -24)
                        : exponent != 31 ? std::ldexp(fraction + 1024, exponent - 25)
                        : fraction == 0  ? INFINITY
                                         : NAN;
    return bits >> 15 ? -size : size;
}

double fromBFloat16(uint16_t bits) {
    return std::bit_cast<float>(static_cast<uint32_t>(bits) << 16);
}

struct Encoding {
    graph::Type type;
    size_t bytes;
    double (*read)(const char*);
};

template <class Number>
Encoding plain(graph::Type type) {
    return {type, sizeof(Number), [](const char* at) { return static_cast<double>(Field::load<Number>(at)); }};
}

Encoding encodingOf(ElementType type) {
    using enum ElementType;
    using graph::Type;
    static const std::map<ElementType, Encoding> encodings{
        {Float, plain<float>(Type::Float)},
        {Double, plain<double>(Type::Float)},
        {Float16, {Type::Float, 2, [](const char* at) { return fromFloat16(Field::load<uint16_t>(at)); }}},
        {BFloat16, {Type::Float, 2, [](const char* at) { return fromBFloat16(Field::load<uint16_t>(at)); }}},
        {Bool, {Type::Bool, 1, [](const char* at) { return *at != 0 ? 1.0 : 0.0; }}},
        {Int8, plain<int8_t>(Type::Int)},
        {Int16, plain<int16_t>(Type::Int)},
        {Int32, plain<int32_t>(Type::Int)},
        {Int64, plain<int64_t>(Type::Int)},
        {UInt8, plain<uint8_t>(Type::Int)},
        {UInt16, plain<uint16_t>(Type::Int)},
        {UInt32, plain<uint32_t>(Type::Int)},
        {UInt64, plain<uint64_t>(Type::Int)}};
    const auto found = encodings.find(type);
    if (found == encodings.end())
        throw ModelError("the element type " + std::to_string(static_cast<int64_t>(type)) +
                         " is not supported: only integers, Booleans and floats of 16 bits or more are");
    return found->second;
}

Text externalBytes(const TensorProto& tensor, const ExternalData& files, size_t wantedBytes) {
    const auto file = files.find(std::string(tensor.location));
    if (file == files.end())
        throw ModelError("the weights file " + inQuotes(tensor.location) + " is missing; keep it beside the model");
    auto number = [](Text text, size_t value) {
        if (!text.empty() && std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc())
            throw ModelError("an offset into a weights file is " + inQuotes(text) + ", which is no size");
        return value;
    };
    const size_t offset = number(tensor.offset, 0), length = number(tensor.length, wantedBytes);
    if (offset > file->second.size() || length > file->second.size() - offset)
        throw ModelError("the weights file " + inQuotes(tensor.location) + " is truncated, or is another model's");
    return Text(file->second).substr(offset, length);
}

} // namespace

TensorProto parseTensor(Text bytes) {
    TensorProto made{.message = bytes};
    forFields(bytes, [&](const Field& field) {
        if (field.number == 1)
            field.forIntegers([&](int64_t size) {
                if (std::ssize(made.shape) <= limits::rank) // one axis too many is enough to be refused
                    made.shape.push_back(size);
            });
        else if (field.number == 2)
            made.type = static_cast<ElementType>(field.integer());
        else if (field.number == 8 || field.number == 9)
            (field.number == 8 ? made.name : made.raw) = field.bytes();
        else if (field.number == 13) {
            const auto [key, value] = parseEntry(field.bytes());
            if (key == "location" || key == "offset" || key == "length")
                (key == "location" ? made.location : key == "offset" ? made.offset : made.length) = value;
        } else if (field.number == 14)
            made.external = field.integer() == 1;
    });
    return made;
}

graph::Type graphType(ElementType type) {
    return encodingOf(type).type;
}

graph::Tensor decode(const TensorProto& tensor, const ExternalData& externalData) {
    const Encoding encoding = encodingOf(tensor.type);
    graph::requireWithinLimits(tensor.shape);
    const auto count = static_cast<size_t>(graph::elementCount(tensor.shape));
    const Text raw = tensor.external ? externalBytes(tensor, externalData, count * encoding.bytes) : tensor.raw;

    graph::Tensor made{encoding.type, tensor.shape, {}};
    made.data.reserve(std::min(count, raw.size()));
    size_t found = 0;
    auto take = [&](double value) {
        if (found++ < count)
            made.data.push_back(value);
    };
    for (size_t at = 0; at + encoding.bytes <= raw.size(); at += encoding.bytes)
        take(encoding.read(raw.data() + at));
    if (raw.empty())
        forFields(tensor.message, [&](const Field& field) {
            if (field.number == 4)
                field.forReals<float>(take);
            else if (field.number == 10)
                field.forReals<double>(take);
            else if (field.number == 5 || field.number == 7 || field.number == 11)
                field.forIntegers([&](int64_t bits) { take(encoding.read(reinterpret_cast<const char*>(&bits))); });
        });
    if (found != count)
        throw ModelError("the tensor " + inQuotes(tensor.name) + " of shape " + text(graph::toShape(tensor.shape)) +
                         " holds " + std::to_string(found) + " values, not " + std::to_string(count));
    return made;
}

} // namespace tactus::formats::onnx
