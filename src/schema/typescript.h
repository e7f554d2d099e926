// The declarations that tell a model how to call tools from code.

#pragma once

#include <string>

#include "mantlet/json.h"

namespace mantlet::schema {

// From `[{name, description?, inputSchema?, outputSchema?}]` to `declare const tools: {...};`,
// after a type alias for each target of a $ref. What TypeScript cannot say, a schema that cannot be
// read and the far end of a huge one become `unknown`. Throws std::invalid_argument for a list of
// another shape.
std::string describe_tools(const Json& tools);

// The same, but each tool also has a `namespace`, an identifier that stands in place of `tools`.
// They are declared in the order in which they first occur.
std::string describe_namespaces(const Json& tools, std::size_t bytes_per_schema);

}  // namespace mantlet::schema
