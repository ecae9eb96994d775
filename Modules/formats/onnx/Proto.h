#pragma once

#include "graph/Tensor.h"

#include <map>
#include <optional>
#include <set>

/// The parts of onnx.proto that the importer reads. Every view points into the file's bytes.
namespace tactus::formats::onnx {

using Text = std::string_view;
using ExternalData = std::map<std::string, std::string>;

/// TensorProto.DataType
// clang-format off
enum class ElementType : int64_t {
    Undefined, Float, UInt8, Int8, UInt16, Int16, Int32, Int64, String, Bool, Float16, Double, UInt32, UInt64,
    BFloat16 = 16
};
// clang-format on

/// A tensor whose values stay encoded until they are needed.
struct TensorProto {
    Text name, message, raw;
    ElementType type = ElementType::Undefined;
    graph::Extents shape;
    bool external = false;
    Text location, offset, length;
};

struct GraphProto;

struct Attribute {
    Text name, text;
    Text reference;            ///< in a function's body, the caller's attribute that gives the value
    std::vector<double> reals; ///< one or a list, as are `integers`
    graph::Extents integers;
    std::vector<Text> texts;
    std::shared_ptr<const TensorProto> tensor;
    std::shared_ptr<const GraphProto> graph;
};

struct NodeProto {
    Text name, operatorName, domain, overload;
    std::vector<Text> inputs, outputs;
    std::vector<Attribute> attributes;
};

struct ValueInfo {
    struct Axis {
        std::optional<int64_t> size;
        Text name;
    };
    Text name;
    ElementType type = ElementType::Undefined; ///< Undefined for anything but a tensor
    std::optional<std::vector<Axis>> shape;
};

struct GraphProto {
    std::vector<NodeProto> nodes;
    std::vector<TensorProto> initializers;
    std::vector<ValueInfo> inputs; ///< without those that have an initializer
    std::vector<ValueInfo> outputs;
};

struct FunctionProto {
    Text name, domain, overload;
    GraphProto body;
    std::vector<Attribute> defaults;
    int64_t opset = 0;
};

struct ModelProto {
    GraphProto graph;
    int64_t opset = 0;                                               ///< of the standard domain
    std::map<std::tuple<Text, Text, Text>, FunctionProto> functions; ///< by domain, name and overload
    std::map<Text, Text> metadata;
    std::set<Text> externalLocations;
};

ModelProto parseModel(Text bytes);
TensorProto parseTensor(Text bytes);

/// Throws ModelError for a type that the graph cannot hold.
graph::Type graphType(ElementType type);
graph::Tensor decode(const TensorProto& tensor, const ExternalData& externalData);

/// A name from the file as messages and labels may hold it: short, valid UTF-8, without control characters.
std::string printable(Text name);
/// The same, in quotation marks.
inline std::string inQuotes(Text name) {
    return "'" + printable(name) + "'";
}

} // namespace tactus::formats::onnx
