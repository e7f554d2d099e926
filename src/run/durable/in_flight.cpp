#include "run/durable/in_flight.h"

#include <algorithm>
#include <map>
#include <set>

#include "gate/events.h"
#include "run/continuation/fields.h"
#include "run/durable/steps.h"

namespace mantlet::run {

Json::Array report_calls_in_flight(store::Reader& reader, const std::string& run_id,
                                   const Json& context) {
  std::map<std::uint32_t, LedgerCall> unsettled;
  std::set<std::uint32_t> begun;
  const auto note = [&](const Json& entry) {
    if (entry.find("call") == nullptr) return;
    const std::uint32_t index = count_member(entry, "call");
    const std::string& type = entry.at("type").as_string();
    if (type == "call") unsettled[index] = read_call(entry);
    if (type == "begin") begun.insert(index);
    if (type == "result" || type == "waiting") begun.erase(index);
    if (type == "result") unsettled.erase(index);
  };
  try {
    read_steps(reader, run_id, 0, [&](std::int64_t, const Json::Array& entries) {
      std::ranges::for_each(entries, note);
      return true;
    });
  } catch (const store::Unavailable&) {  // NOLINT(bugprone-empty-catch): it must still be ended.
  }

  Json::Array events;
  for (const auto& [index, call] : unsettled) {
    if (!begun.contains(index)) continue;
    const std::size_t dot = call.name.find('.');
    Json action = context;
    action.set("id", idempotency_key(run_id, index, call));
    action.set("server", Json::Object{{"id", call.name.substr(0, dot)}});
    action.set("tool", Json::Object{{"name", call.name.substr(dot + 1)}});
    events.push_back(gate::action_event("action.outcome_unknown", action, run_id));
  }
  return events;
}

}  // namespace mantlet::run
