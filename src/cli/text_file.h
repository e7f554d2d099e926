#pragma once

#include <cstddef>
#include <string>

namespace mantlet::cli {

// Reads a UTF-8 file, or standard input for "-", without its byte order mark. Throws
// std::invalid_argument, with `limit_name` in the message if it has more than `max_bytes`.
std::string read_text_file(const std::string& path, std::size_t max_bytes, const char* limit_name);

std::string display_name(const std::string& path);

}  // namespace mantlet::cli
