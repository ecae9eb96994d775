#pragma once

#include "graph/Error.h"
#include "graph/Graph.h"

namespace tactus::pulse {

/// A ModelError that already names its node.
class NodeError : public ModelError {
public:
    NodeError(const graph::Origin& origin, const std::string& reason) : ModelError(origin.text() + ": " + reason) {}
};

/// Calls `work`, and adds the node to any ModelError that names none.
template <class Work>
void blaming(const graph::Origin& origin, Work work) {
    try {
        work();
    } catch (const NodeError&) {
        throw;
    } catch (const ModelError& error) {
        throw NodeError(origin, error.what());
    }
}

/// Throws ModelError for the first node that cannot stream, saying why and what to change.
void requireStreamable(const graph::Graph& graph);

} // namespace tactus::pulse
