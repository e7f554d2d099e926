#include "value/count.h"

namespace mantlet::value {
namespace {

// The position of the quote that closes a string, or the end.
std::size_t end_of_string(std::string_view json, std::size_t opening) {
  std::size_t quote = opening;
  while ((quote = json.find('"', quote + 1)) != std::string_view::npos) {
    const std::size_t backslashes = quote - 1 - json.find_last_not_of('\\', quote - 1);
    if (backslashes % 2 == 0) return quote;
  }
  return json.size();
}

}  // namespace

std::size_t count_values(std::string_view json) {
  std::size_t count = 0;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char letter = json[at];
    if (letter == '"') at = end_of_string(json, at);
    if (letter == ',' || letter == '[' || letter == '{') ++count;
  }
  return count;
}

}  // namespace mantlet::value
