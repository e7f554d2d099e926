// What the filter reads from a value in run-js-v1.

#pragma once

#include <string>

#include "value/graph.h"

namespace mantlet::output {

// Close to the size of the value as plain JSON: a shared slot counts each time it is used, and a
// reference that closes a cycle counts as null. The cost is linear in the graph.
std::size_t json_size(const value::Graph& graph);

// The bytes of an ArrayBuffer, or all those of a view's buffer.
std::string buffer_of(const value::Graph& graph, const value::Slot& slot);

// A String, the source of a RegExp or the base64 of an ArrayBuffer, still escaped.
std::string_view text_of_leaf(const value::Graph& graph, const value::Slot& slot);

}  // namespace mantlet::output
