// Other people's text, spelled so that it stays one name, literal or comment in TypeScript.

#pragma once

#include <string>
#include <string_view>

#include "mantlet/json.h"

namespace mantlet::schema {

std::string literal(const Json& value);
std::string member_name(std::string_view name);
// "order line" becomes OrderLine.
std::string type_name(std::string_view hint);

// The description of a schema or a tool, and the constraints that its type cannot show. It is
// empty, or ends with a line break.
std::string doc_comment(const Json& described, const std::string& indent);

}  // namespace mantlet::schema
