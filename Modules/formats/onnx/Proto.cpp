// Decodes the protocol buffer. Field numbers are those of onnx.proto.
#include "formats/onnx/Fields.h"
#include "graph/Limits.h"

#include <algorithm>

namespace tactus::formats::onnx {
namespace {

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
        keptBytes += sizeof(Part);
        if (keptBytes > mostBytes)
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

} // namespace

ModelProto parseModel(Text bytes) {
    return Parser().parse(bytes);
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
