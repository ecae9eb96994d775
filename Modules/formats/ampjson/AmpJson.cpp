#include "formats/ampjson/AmpJson.h"

namespace tactus::formats {
namespace {

bool flatten(const Json& lists, std::span<const int64_t> shape, std::vector<double>& values) {
    if (shape.empty()) {
        if (!lists.is_array())
            values.push_back(toWeight(lists));
        return !lists.is_array();
    }
    if (!lists.is_array() || std::ssize(lists) != shape[0])
        return false;
    for (const Json& item : lists)
        if (!flatten(item, shape.subspan(1), values))
            return false;
    return true;
}

} // namespace

graph::Wire nestedTensor(CaptureBuilder& builder, const Json& lists, const graph::Extents& shape,
                         const std::string& name) {
    graph::Tensor tensor{graph::Type::Float, shape, {}};
    if (flatten(lists, shape, tensor.data))
        return builder.constant(std::move(tensor));
    graph::Extents found;
    for (const Json* list = &lists; list->is_array(); list = &list->front()) {
        found.push_back(std::ssize(*list));
        if (list->empty())
            break;
    }
    throw ModelError("the weights in " + name + " must have the shape " + text(graph::toShape(shape)) + ", but " +
                     (found == shape ? "their rows differ in length" : "have " + text(graph::toShape(found))));
}

Metadata describeAmpJson(const Json& file, const std::string& format, double sampleRate) {
    Metadata metadata{.format = format, .sampleRate = sampleRate, .ampCapture = true};
    // The innermost statement of the rate holds, as it does in AIDA-X.
    for (const Json* about : {findMember(file, "metadata"), findMember(file, "model_data"), &file}) {
        if (!about)
            continue;
        for (const char* key : {"samplerate", "sample_rate"})
            if (!metadata.sampleRateStated)
                noteSampleRate(*about, key, metadata);
        for (const auto& [label, key] :
             {std::pair{&metadata.name, "name"}, {&metadata.author, "author"}, {&metadata.gear, "based"}})
            if (label->empty())
                *label = labelAt(*about, key);
    }
    return metadata;
}

} // namespace tactus::formats
