#include "Cli/Stages.h"

#include "Cli/Terminal.h"

#include <sstream>

namespace tactus::cli {
namespace {

/// For a quoted Graphviz label, in which a backslash and an ampersand mean something.
std::string escaped(const std::string& text) {
    std::string result;
    for (const char letter : printable(text)) {
        if (letter == '"' || letter == '\\')
            result += '\\';
        result += letter;
        if (letter == '&')
            result += "amp;";
    }
    return result;
}

} // namespace

std::vector<Stage> stagesOf(const library::AnalysedModel& model) {
    const auto& graph = model.network.graph;
    std::vector<Stage> stages;
    std::map<int, size_t> stageOfNode;
    for (const auto& timing : model.timings) {
        const auto& node = graph.nodes[timing.node];
        if (stages.empty() || stages.back().origin.text() != node.origin.text())
            stages.push_back({.origin = node.origin});
        auto& stage = stages.back();
        for (const auto input : node.inputs)
            if (const auto source = stageOfNode.find(graph.facts[input].producer);
                source != stageOfNode.end() && source->second + 1 != stages.size())
                stage.sources.insert(source->second);
        stageOfNode[timing.node] = stages.size() - 1;
        stage.shape = graph::text(graph.shape(node.outputs[0]));
        stage.samplesPerFrame = timing.samplesPerFrame;
        stage.delaySamples = timing.delaySamples;
        stage.multiplyAddsPerSample += timing.multiplyAddsPerSample;
    }
    for (auto& stage : stages) {
        std::optional<int64_t> latest;
        for (const auto source : stage.sources)
            latest = std::max(latest, std::optional(stages[source].delaySamples));
        stage.addedDelaySamples = stage.delaySamples - latest.value_or(0);
    }
    return stages;
}

std::string drawStages(const std::vector<Stage>& stages) {
    std::ostringstream dot;
    dot << "digraph model {\n"
           "  node [shape=box, style=\"rounded,filled\", fillcolor=white, fontname=sans];\n"
           "  edge [fontname=sans, fontsize=10];\n";
    for (size_t index = 0; index < stages.size(); ++index) {
        const auto& stage = stages[index];
        dot << "  n" << index << " [label=\"" << escaped(stage.origin.operatorName) << "\\n"
            << escaped(stage.origin.name) << "\\ndelay " << stage.delaySamples;
        if (stage.addedDelaySamples != 0)
            dot << " (" << std::showpos << stage.addedDelaySamples << std::noshowpos << ")";
        dot << (stage.addedDelaySamples > 0 && stage.delaySamples > 0 ? "\", fillcolor=moccasin];\n" : "\"];\n");
        for (const auto source : stage.sources)
            dot << "  n" << source << " -> n" << index << " [label=\" " << escaped(stages[source].shape) << "\"];\n";
    }
    dot << "}\n";
    return dot.str();
}

} // namespace tactus::cli
