#include "webhooks/repair.h"

#include <format>

#include "webhooks/records.h"

namespace mantlet::webhooks {
namespace {

std::vector<std::string> damaged_among(store::Reader& reader,
                                       const std::vector<Endpoint>& endpoints) {
  std::vector<std::string> names;
  for (const Endpoint& endpoint : endpoints) {
    if (EndpointState::find(reader, endpoint.name)) continue;
    if (reader.resource(kEndpointKind, endpoint.name)) names.push_back(endpoint.name);
  }
  return names;
}

}  // namespace

void restart_damaged(store::Store& store, const std::vector<Endpoint>& endpoints,
                     std::int64_t cursor, const Log& log) {
  std::vector<std::string> names;
  store.read([&](store::Reader& reader) { names = damaged_among(reader, endpoints); });
  if (names.empty()) return;
  store.write(store::Durability::Power, [&](store::Transaction& transaction) {
    // Another server may have been quicker.
    names = damaged_among(transaction, endpoints);
    for (const std::string& name : names) {
      EndpointState{.name = name, .cursor = cursor}.save(transaction);
    }
  });
  for (const std::string& name : names) {
    log(std::format(
        "error: The record of the webhook {} was damaged. It starts anew after audit entry {}, and "
        "may have missed events before that.",
        name, cursor));
  }
}

}  // namespace mantlet::webhooks
