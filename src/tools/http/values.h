// An argument as text, for each place in an HTTP request. These throw Error.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/placeholders.h"

namespace mantlet::tools::http {

[[noreturn]] void refuse(const std::string& name, const std::string& problem);

// Null if the argument is optional and absent.
const Json* value_of(const Piece& placeholder, const Json& values);
// The placeholder, if the word has nothing else.
const Piece* sole_placeholder(const Word& word);

// One text, or one for each item of an array.
std::vector<std::string> to_texts(const std::string& name, const Json& value, bool may_be_array);

std::string to_segment(const Word& word, const Json& values);
// As many `name=value` as the argument has items. None if it is absent.
std::vector<std::string> to_query_parts(const Word& word, const Json& values);
// These give nothing if an optional argument is absent.
std::optional<std::string> to_header(const std::string& name, const Word& word, const Json& values);
std::optional<std::string> to_plain_text(const Word& word, const Json& values);

}  // namespace mantlet::tools::http
