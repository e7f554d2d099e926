#include "cli/records.h"

#include "api/guard.h"
#include "api/operations.h"
#include "api/state.h"
#include "base/text.h"
#include "mantlet/error.h"

namespace mantlet::cli {

Json operate(const Invocation& invocation, std::string_view operation, const Json& input,
             gate::Standing standing) {
  const auto journal = api::open_journal(invocation.load_config());
  try {
    return api::Operator{*journal, standing}.perform(operation, input);
  } catch (const Error& error) {
    const bool is_missing =
        error.code.ends_with(".not_found") || policy::text_at(error.details, "reason") == "unknown";
    if (!is_missing) throw;
    throw Error(error.message + ' ' + name_the_store(invocation), error.code);
  }
}

std::string name_the_store(const Invocation& invocation) {
  return "The store is " + base::escape_controls(api::database_location(invocation.load_config())) +
         ".";
}

Json::Array list_all(const Invocation& invocation, std::string_view operation) {
  const auto journal = api::open_journal(invocation.load_config());
  Json input = Json::Object{{"pageSize", 1000}};
  if (invocation.given.contains("--status") && invocation.has("--status")) {
    input.set("status", *invocation.value("--status"));
  }
  Json::Array items;
  while (true) {
    const Json page = api::Operator{*journal}.perform(operation, input);
    items.append_range(page.at("items").as_array());
    const Json* next = page.find("nextPageToken");
    if (next == nullptr) return items;
    input.set("pageToken", *next);
  }
}

Json id_input(const Invocation& invocation) {
  return Json::Object{{"id", *invocation.value("ID")}};
}

}  // namespace mantlet::cli
