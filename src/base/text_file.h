#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace mantlet::base {

// The bytes of a file, or of standard input for "-". It stops once it has more than `max_bytes`, so
// that an endless stream can be refused quickly. Throws std::system_error.
std::string read_at_most(const std::string& path, std::size_t max_bytes);

// Reads a UTF-8 file, or standard input for "-", without its byte order mark. Throws
// std::invalid_argument, with `remedy` in the message if it has more than `max_bytes`.
std::string read_text_file(const std::string& path, std::size_t max_bytes,
                           std::string_view remedy = {});

std::string display_name(const std::string& path);

}  // namespace mantlet::base
