#include "api/upkeep/retention.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace mantlet::api {
namespace {

struct Unit {
  std::string_view suffix;
  std::int64_t milliseconds;
};

// There is no `m`: whoever meant months by it would lose everything.
constexpr std::array<Unit, 4> kUnits{
    {{"s", 1000}, {"min", 60'000}, {"h", 3'600'000}, {"d", 86'400'000}}};

std::optional<std::int64_t> read_time(const document::Node& node) {
  const std::string_view text = node.json().is_string() ? std::string_view(node.text()) : "";
  if (text == "forever") return std::nullopt;
  std::int32_t count = 0;
  const char* end = std::from_chars(text.begin(), text.end(), count).ptr;
  const auto* unit = std::ranges::find(kUnits, std::string_view(end, text.end()), &Unit::suffix);
  if (count <= 0 || unit == kUnits.end()) {
    node.fail("Give `forever`, or a whole number above 0 with d, h, min or s, such as 30d.");
  }
  return count * unit->milliseconds;
}

}  // namespace

Retention Retention::of(const Config& config) {
  if (!config.retention || config.retention->json().is_null()) return {};
  const document::Node& node = *config.retention;
  node.allow_keys({"runs", "approvals", "audit"});
  return {.runs = node.find("runs").and_then(read_time),
          .approvals = node.find("approvals").and_then(read_time),
          .audit = node.find("audit").and_then(read_time)};
}

std::optional<std::int64_t> Retention::shortest() const {
  std::optional<std::int64_t> least;
  for (const auto& time : {runs, approvals, audit}) {
    if (time && (!least || *time < *least)) least = time;
  }
  return least;
}

}  // namespace mantlet::api
