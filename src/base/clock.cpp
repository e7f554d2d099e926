#include "base/clock.h"

#include <sstream>

namespace mantlet::base {
namespace {

using WallTime = std::chrono::sys_time<Milliseconds>;

}  // namespace

// Every decision has a time, and std::format would take a tenth of what the decision takes.
std::string to_timestamp(std::int64_t wall_time_ms) {
  const WallTime time{Milliseconds(wall_time_ms)};
  const auto midnight = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(midnight);
  const std::chrono::hh_mm_ss clock(time - midnight);

  std::string text = "0000-00-00T00:00:00.000Z";
  const auto write_ending_at = [&](std::size_t at, std::int64_t number) {
    for (; number > 0 && at < text.size(); number /= 10) {
      text[at--] = static_cast<char>('0' + number % 10);
    }
  };
  write_ending_at(3, static_cast<int>(date.year()));
  write_ending_at(6, static_cast<unsigned>(date.month()));
  write_ending_at(9, static_cast<unsigned>(date.day()));
  write_ending_at(12, clock.hours().count());
  write_ending_at(15, clock.minutes().count());
  write_ending_at(18, clock.seconds().count());
  write_ending_at(22, clock.subseconds().count());
  return text;
}

std::optional<std::int64_t> from_timestamp(std::string_view text) {
  std::istringstream in{std::string(text)};
  WallTime time;
  in >> std::chrono::parse(text.ends_with('Z') ? "%FT%TZ" : "%FT%T%Ez", time);
  if (in.fail() || in.peek() != EOF) return std::nullopt;
  return time.time_since_epoch().count();
}

}  // namespace mantlet::base
