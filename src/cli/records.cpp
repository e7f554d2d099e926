#include "cli/records.h"

#include "api/guard.h"
#include "api/operations.h"
#include "api/state.h"
#include "base/text.h"
#include "cli/client/destination.h"
#include "cli/pages.h"
#include "mantlet/error.h"

namespace mantlet::cli {
namespace {

// The operation `COLLECTION.VERB` has its route under /v1/COLLECTION.
Json operate_on_server(Client& server, std::string_view operation, const Json& input) {
  const std::size_t dot = operation.find('.');
  const std::string verb(operation.substr(dot + 1));
  const std::string collection = "/v1/" + std::string(operation.substr(0, dot));
  if (verb == "list") return server.get(collection, input);
  if (verb == "create") return server.send("POST", collection, input);

  const std::string record = collection + '/' + path_step(input.at("id").as_string());
  if (verb == "get") return server.get(record);
  if (verb == "revoke") return server.send("DELETE", record);
  Json::Object body = input.as_object();
  std::erase_if(body, [](const auto& member) { return member.first == "id"; });
  return server.send("POST", record + '/' + verb, std::move(body));
}

}  // namespace

Json operate(const Invocation& invocation, std::string_view operation, const Json& input,
             gate::Standing standing) {
  if (auto server = named_server(invocation)) return operate_on_server(*server, operation, input);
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
  const auto server = named_server(invocation);
  return base::escape_controls(server ? "The server is " + server->address().url + "."
                                      : "The store is " +
                                            api::database_location(invocation.load_config()) + ".");
}

Json::Array list_all(const Invocation& invocation, std::string_view operation) {
  Json query = Json::Object{};
  if (const auto status = invocation.value("--status")) query.set("status", *status);
  if (auto server = named_server(invocation)) {
    return all_pages(query, std::bind_front(operate_on_server, std::ref(*server), operation));
  }
  const auto journal = api::open_journal(invocation.load_config());
  return all_pages(
      query, [&](const Json& page) { return api::Operator{*journal}.perform(operation, page); });
}

void print_records(const Json::Array& records, const std::vector<Column>& columns,
                   const Invocation& invocation) {
  if (invocation.wants_json()) return print_json(Json::Object{{"items", records}});
  if (records.empty()) return tell("There are none. " + name_the_store(invocation));
  std::vector<std::vector<std::string>> rows(records.size() + 1);
  for (const Column& column : columns) {
    rows.front().push_back(column.heading);
    for (std::size_t index = 0; index < records.size(); ++index) {
      const std::string_view text = policy::text_at(records[index], column.path);
      rows[index + 1].emplace_back(text.empty() ? "-" : text);
    }
  }
  print_table(rows);
}

Json id_input(const Invocation& invocation) {
  return Json::Object{{"id", *invocation.value("ID")}};
}

}  // namespace mantlet::cli
