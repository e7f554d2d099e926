// The web console, which console/bundle.ts compiles into the program.

#pragma once

#include <span>
#include <string_view>

namespace mantlet::server {

struct ConsoleFile {
  std::string_view path;
  std::string_view content_type;
  std::string_view etag;
  std::string_view bytes;
};

std::span<const ConsoleFile> console_files();

// The value of Content-Security-Policy.
std::string_view console_content_policy();

}  // namespace mantlet::server
