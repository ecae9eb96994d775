#pragma once

#include "formats/Model.h"
#include "formats/onnx/Proto.h"

#include <catch2/catch.hpp>

namespace tactus::test {

using formats::onnx::ElementType;
using graph::Extents;
using Names = std::vector<std::string>;
/// Channels, one after the other.
using Signal = std::vector<double>;

/// A symbolic size in an input's shape.
inline constexpr int64_t anyTime = -1, anyBatch = -2;

/// Writes a small ONNX graph. Each call returns the name of what it made.
class Writer {
public:
    struct Attribute {
        Attribute(const char* name, std::initializer_list<int64_t> integers);
        Attribute(const char* name, int integer) : Attribute(name, {int64_t{integer}}) {}
        Attribute(const char* name, double real);
        Attribute(const char* name, const char* text);
        Attribute(const char* name, const Writer& subgraph);
        /// Takes its value from the attribute `source` of a function's caller.
        static Attribute reference(const char* name, const char* source);

        std::string bytes;
    };
    using Attributes = std::vector<Attribute>;

    std::string input(const std::string& name, const Extents& shape = {}, ElementType type = ElementType::Float);
    /// An initializer, stored as floats or, for any other type, as the integer bits that ONNX allows.
    std::string constant(const Extents& shape, const Signal& values, ElementType type = ElementType::Float);
    std::string real(double value) { return constant({}, {value}); }
    std::string integer(double value) { return constant({}, {value}, ElementType::Int64); }
    std::string integers(const Signal& values) { return constant({std::ssize(values)}, values, ElementType::Int64); }
    std::string truth() { return constant({}, {1}, ElementType::Bool); }
    std::string external(const Extents& shape, const std::string& location, const std::string& offset);

    std::string op(const std::string& type, const Names& inputs, const Attributes& attributes = {});
    /// `type` may start with a domain, as in "my.Op". The node is named "the " + type.
    Names ops(const std::string& type, const Names& inputs, size_t outputCount, const Attributes& attributes = {});
    void output(const std::string& value, const std::string& name = "");
    /// Makes `body` callable as "local." + name.
    void function(const std::string& name, const Writer& body);
    void metadata(const std::string& key, const std::string& value);

    formats::ModelFiles files(std::optional<std::string> sidecar = {}, int opset = 17) const;

private:
    std::string graphBytes, modelBytes;
    Names nodes, inputNames, outputNames;
};

Signal noise(int64_t count, unsigned seed = 1);
std::string readFile(const std::filesystem::path& path);

Signal evaluate(const graph::Network& network, const Signal& audio, const Signal& knobs = {});

struct Played {
    Signal audio; ///< to the end of `finish`, without the priming silence
    int64_t latencySamples;
};
/// Streams in blocks of uneven sizes.
Played play(const graph::Network& network, const Signal& audio, const Signal& knobs = {});

/// The first element that is off by more than `tolerance * (1 + |wanted|)`, in words; empty if none is.
std::string difference(const Signal& found, const Signal& wanted, double tolerance = 2e-5);
/// Both the offline evaluator and the runtime must give `wanted`. Returns the latency.
int64_t requireSound(const formats::ModelFiles& files, const Signal& audio, const Signal& wanted,
                     const Signal& knobs = {});
/// Why the model cannot be imported and pulsed; empty if it can.
std::string refusal(const formats::ModelFiles& files);

} // namespace tactus::test
