// Ways to write a text that a model still reads and a pattern misses. Each function undoes one, in
// linear time, and returns nothing if there was nothing to undo.

#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace mantlet::output {

// Resolves JSON's escapes, wherever they stand.
std::optional<std::string> without_escapes(std::string_view text);

// NFKC, without invisible characters. What Unicode's invisible tags spell follows on a line.
std::optional<std::string> normalised(std::string_view text);

// The readable stretches of all that could be base64, one to a line.
std::optional<std::string> text_in_base64(std::string_view text);

// For a person to read: what is invisible, or changes the text's direction, is written as \u{…}.
std::string with_invisibles_shown(std::string_view text);

}  // namespace mantlet::output
