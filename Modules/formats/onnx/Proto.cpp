// Decodes the protocol buffer. Field numbers are those of onnx.proto.
#include "formats/onnx/Proto.h"

#include "graph/Error.h"
#include "graph/Limits.h"

#include <protozero/pbf_reader.hpp>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

namespace tactus::formats::onnx {
namespace {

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

std::pair<Text, Text> parseEntry(Text message) {
    std::pair<Text, Text> entry;
    forFields(message, [&](const Field& field) {
        if (field.number <= 2)
            (field.number == 1 ? entry.first : entry.second) = field.bytes();
    });
    return entry;
}

Text withoutStandardDomain(Text domain) {
    return domain == "ai.onnx" ? Text() : domain;
}

void readOpset(Text message, int64_t& standardOpset) {
    Text domain;
    int64_t version = 0;
    forFields(message, [&](const Field& field) {
        if (field.number == 1)
            domain = field.bytes();
        else if (field.number == 2)
            version = field.integer();
    });
    if (withoutStandardDomain(domain).empty())
        standardOpset = version;
}

/// Counts what it keeps, so that a small encoding cannot make a huge tree.
class Parser {
public:
    ModelProto parse(Text bytes) && {
        bool hasGraph = false;
        forFields(bytes, [&](const Field& field) {
            if (field.number == 7) {
                model.graph = graph(field.bytes(), 0);
                hasGraph = true;
            } else if (field.number == 8)
                readOpset(field.bytes(), model.opset);
            else if (field.number == 14)
                model.metadata.insert(counted(parseEntry(field.bytes())));
            else if (field.number == 25) {
                FunctionProto made = counted(function(field.bytes()));
                const std::tuple key{made.domain, made.name, made.overload};
                model.functions[key] = std::move(made);
            }
        });
        if (!hasGraph)
            throw ModelError(bytes.empty() ? "the file is empty"
                                           : "the file holds no graph: it is truncated, or is not an ONNX model");
        return std::move(model);
    }

private:
    template <class Part>
    Part counted(Part part) {
        constexpr int64_t mostBytes = int64_t{192} << 20;
        if ((keptBytes += sizeof(Part)) > mostBytes)
            throw ModelError("the file's names and attributes take more than the limit of " +
                             std::to_string(mostBytes >> 20) + " MB");
        return part;
    }

    TensorProto tensor(Text message) {
        TensorProto made = counted(parseTensor(message));
        if (made.external)
            model.externalLocations.insert(made.location);
        return made;
    }

    Attribute attribute(Text message, int depth) {
        Attribute made;
        forFields(message, [&](const Field& field) {
            if (field.number == 1)
                made.name = field.bytes();
            else if (field.number == 2 || field.number == 7)
                field.forReals<float>([&](double value) { made.reals.push_back(counted(value)); });
            else if (field.number == 3 || field.number == 8)
                field.forIntegers([&](int64_t value) { made.integers.push_back(counted(value)); });
            else if (field.number == 4)
                made.text = field.bytes();
            else if (field.number == 5)
                made.tensor = std::make_shared<TensorProto>(tensor(field.bytes()));
            else if (field.number == 6)
                made.graph = std::make_shared<GraphProto>(counted(graph(field.bytes(), depth + 1)));
            else if (field.number == 9)
                made.texts.push_back(counted(field.bytes()));
            else if (field.number == 21)
                made.reference = field.bytes();
        });
        return counted(std::move(made));
    }

    NodeProto node(Text message, int depth) {
        constexpr size_t mostAttributes = 256;
        if (++nodes > limits::nodes)
            throw ModelError("the file has more than the limit of " + std::to_string(limits::nodes) + " nodes");
        NodeProto made;
        forFields(message, [&](const Field& field) {
            if (field.number <= 2)
                (field.number == 1 ? made.inputs : made.outputs).push_back(counted(field.bytes()));
            else if (field.number <= 4)
                (field.number == 3 ? made.name : made.operatorName) = field.bytes();
            else if (field.number == 5)
                made.attributes.push_back(attribute(field.bytes(), depth));
            else if (field.number == 7)
                made.domain = withoutStandardDomain(field.bytes());
            else if (field.number == 8)
                made.overload = field.bytes();
        });
        if (made.attributes.size() > mostAttributes)
            throw ModelError("a node has more than the limit of " + std::to_string(mostAttributes) + " attributes");
        return made;
    }

    ValueInfo::Axis axis(Text message) {
        ValueInfo::Axis made;
        forFields(message, [&](const Field& field) {
            // Some converters write -1 or 0 for a size that they do not know.
            if (field.number == 1 && field.integer() != -1 && field.integer() != 0)
                made.size = field.integer();
            else if (field.number == 2)
                made.name = field.bytes();
        });
        return counted(made);
    }

    void readTensorType(Text message, ValueInfo& info) {
        forFields(message, [&](const Field& field) {
            if (field.number == 1)
                info.type = static_cast<ElementType>(field.integer());
            else if (field.number == 2) {
                info.shape.emplace();
                forFields(field.bytes(), [&](const Field& each) { info.shape->push_back(axis(each.bytes())); });
            }
        });
    }

    ValueInfo valueInfo(Text message) {
        ValueInfo made;
        forFields(message, [&](const Field& field) {
            if (field.number == 1)
                made.name = field.bytes();
            else if (field.number == 2)
                forFields(field.bytes(), [&](const Field& kind) {
                    if (kind.number == 1)
                        readTensorType(kind.bytes(), made);
                });
        });
        return counted(std::move(made));
    }

    GraphProto graph(Text message, int depth) {
        if (depth > limits::nestingDepth)
            throw ModelError("graphs are nested deeper than the limit of " + std::to_string(limits::nestingDepth));
        GraphProto made;
        forFields(message, [&](const Field& field) {
            if (field.number == 1)
                made.nodes.push_back(node(field.bytes(), depth));
            else if (field.number == 5)
                made.initializers.push_back(tensor(field.bytes()));
            else if (field.number == 11 || field.number == 12)
                (field.number == 11 ? made.inputs : made.outputs).push_back(valueInfo(field.bytes()));
            else if (field.number == 15)
                throw ModelError("the model has sparse weights, which are not supported; export it with dense ones");
        });
        std::set<Text> initialized;
        for (const TensorProto& initializer : made.initializers)
            initialized.insert(initializer.name);
        std::erase_if(made.inputs, [&](const ValueInfo& input) { return initialized.contains(input.name); });
        return made;
    }

    FunctionProto function(Text message) {
        FunctionProto made;
        forFields(message, [&](const Field& field) {
            if (field.number == 1)
                made.name = field.bytes();
            else if (field.number == 4 || field.number == 5)
                (field.number == 4 ? made.body.inputs : made.body.outputs)
                    .push_back(counted<ValueInfo>({field.bytes()}));
            else if (field.number == 7)
                made.body.nodes.push_back(node(field.bytes(), 0));
            else if (field.number == 9)
                readOpset(field.bytes(), made.opset);
            else if (field.number == 10)
                made.domain = withoutStandardDomain(field.bytes());
            else if (field.number == 11)
                made.defaults.push_back(attribute(field.bytes(), 0));
            else if (field.number == 13)
                made.overload = field.bytes();
        });
        return made;
    }

    ModelProto model;
    int64_t nodes = 0, keptBytes = 0;
};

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

ModelProto parseModel(Text bytes) {
    return Parser().parse(bytes);
}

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

std::string printable(Text name) {
    constexpr size_t longest = 160;
    std::string shown;
    while (!name.empty() && shown.size() < longest) {
        const int leadingOnes = std::countl_one(static_cast<uint8_t>(name[0]));
        const auto length = static_cast<size_t>(std::max(leadingOnes, 1));
        char32_t code = static_cast<uint8_t>(name[0]) & (0x7F >> leadingOnes);
        bool valid = leadingOnes != 1 && length <= std::min<size_t>(4, name.size());
        for (size_t i = 1; valid && i < length; ++i) {
            valid = (name[i] & 0xC0) == 0x80;
            code = code << 6 | (name[i] & 0x3F);
        }
        constexpr char32_t least[] = {0, 0x20, 0xA0, 0x800, 0x10000};
        valid = valid && code >= least[length] && code != 0x7F && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
        shown += valid ? name.substr(0, length) : "?";
        name.remove_prefix(valid ? length : 1);
    }
    return name.empty() ? shown : shown + "...";
}

} // namespace tactus::formats::onnx
