#include "net/retry_after.h"

#include <algorithm>
#include <charconv>
#include <ctime>
#include <string>

namespace mantlet::net {

base::Milliseconds read_retry_after(std::string_view text, std::int64_t now) {
  constexpr double kDayMs = 24 * 60 * 60 * 1000;
  const std::string whole(text);
  const char* end = whole.data() + whole.size();
  double wait_ms = 0;
  if (std::tm date{}; ::strptime(whole.c_str(), "%a, %d %b %Y %H:%M:%S GMT", &date) == end) {
    wait_ms = static_cast<double>(1000 * ::timegm(&date) - now);
  } else if (double seconds = 0; std::from_chars(whole.data(), end, seconds).ptr == end) {
    wait_ms = 1000 * seconds;
  }
  if (!(wait_ms > 0)) return {};
  return base::Milliseconds(static_cast<std::int64_t>(std::min(wait_ms, kDayMs)));
}

}  // namespace mantlet::net
