// What an approval is asked for, and what it is bound to.

#include <algorithm>
#include <array>
#include <format>

#include "base/clock.h"
#include "base/crypto.h"
#include "base/text.h"
#include "gate/grants.h"
#include "value/canonical.h"
#include "value/convert.h"
#include "value/digits.h"

namespace mantlet::gate {
namespace {

using policy::ApprovalSettings;
using policy::text_at;

constexpr std::int64_t kDefaultLifetimeSeconds = 300;
constexpr std::size_t kMaxActionBytes = 16 << 20;
constexpr const char* kFingerprintPath = "$actionHash";

constexpr std::array kIdentifyingMembers{"principal", "agent",       "tenant",      "session",
                                         "task",      "environment", "server",      "tool",
                                         "arguments", "resources",   "destination", "usage"};
constexpr std::array kAlwaysBound{"principal.id", "agent.id", "environment", "server.id",
                                  "tool.name"};
constexpr std::array kBoundByDefault{"tenant.id", "server.endpoint", "arguments",
                                     "resources", "destination",     "usage"};

std::vector<std::string> bound_paths(const Json& action, const ApprovalSettings& settings,
                                     Place place) {
  std::vector<std::string> paths =
      settings.bind.value_or(std::vector<std::string>(std::from_range, kBoundByDefault));
  // `arguments` is only the first of `args`.
  if (action.find("args") != nullptr && std::ranges::contains(paths, "arguments")) {
    paths.emplace_back("args");
  }
  paths.append_range(kAlwaysBound);
  paths.push_back(settings.scope == "once" ? kFingerprintPath : settings.scope + ".id");
  // In a run, the id stands for the run and the call's position.
  if (place == Place::InRun && settings.scope == "once") paths.emplace_back("id");
  std::ranges::sort(paths, value::collates_before);
  paths.erase(std::ranges::unique(paths).begin(), paths.end());
  return paths;
}

// An approval for one long id must not cover its neighbours, which round to the same double.
std::string binding_hash(const Json& bound) {
  if (!value::has_long_integer(bound)) return value::hash(bound);
  return base::to_hex(base::sha256(value::canonical_json(bound) + '\n' + bound.dump()));
}

Json::Object bindings_of(const Json& action, const std::vector<std::string>& paths,
                         const Json& action_hash) {
  Json::Object bindings;
  for (const std::string& path : paths) {
    const Json bound =
        path == kFingerprintPath ? action_hash : policy::value_at(action, path).value_or(nullptr);
    bindings.emplace_back(path, binding_hash(bound));
  }
  return bindings;
}

std::string summary_of(const Json& action) {
  const std::string_view agent = text_at(action, "agent.id");
  const std::string_view principal = text_at(action, "principal.id");
  return std::format("{} asks to call {}.{}{}{}.", agent.empty() ? "An agent" : agent,
                     text_at(action, "server.id"), text_at(action, "tool.name"),
                     principal.empty() ? "" : " for ", principal);
}

void describe_action(const Json& action, Json& request) {
  const auto destructive = policy::value_at(action, "tool.annotations.destructiveHint");
  if (destructive && destructive->is_bool()) request.set("reversible", !destructive->as_bool());
  for (const char* name : kIdentifyingMembers) {
    if (const Json* member = action.find(name)) request.set(name, *member);
  }
  if (const Json* args = action.find("args")) request.set("args", *args);
  request.set("argumentsHash",
              value::hash(policy::value_at(action, "arguments").value_or(nullptr)));
  for (const std::string name : {"resources", "destination", "usage"}) {
    if (const Json* member = action.find(name)) request.set(name + "Hash", value::hash(*member));
  }
}

// The inbox keeps the whole call, and every approver's list loads it.
void check_fits_inbox(const Json& action) {
  try {
    // An approval holds the action a few levels down.
    value::check_storable(Json::Array{Json::Array{action}});
    if (action.dump().size() > kMaxActionBytes) throw std::invalid_argument("it is over 16 MiB");
  } catch (const std::invalid_argument& problem) {
    throw Error(std::format("The call cannot be put to a person, since {}.", problem.what()),
                "approval.request_invalid");
  }
}

}  // namespace

std::string fingerprint(const Json& action) {
  Json::Object members;
  for (const char* name : kIdentifyingMembers) {
    members.emplace_back(name, policy::value_at(action, name).value_or(nullptr));
  }
  if (auto args = policy::value_at(action, "args")) members.emplace_back("args", std::move(*args));
  return binding_hash(std::move(members));
}

Json approval_request(const Json& action, const policy::Decision& decision,
                      std::string_view provider, std::int64_t now, Place place) {
  if (text_at(action, "tool.name").empty()) {
    throw Error("An approval needs an action that names its tool.", "approval.request_invalid");
  }
  check_fits_inbox(action);
  const ApprovalSettings settings = decision.approval ? *decision.approval : ApprovalSettings{};
  const bool is_once = settings.scope == "once";
  if (!is_once && text_at(action, settings.scope + ".id").empty()) {
    throw Error(
        std::format("The approval is for a {0}, and the call has no {0}.id.", settings.scope),
        "approval.scope_context_missing");
  }

  const Json action_hash = fingerprint(action);
  const std::vector<std::string> paths = bound_paths(action, settings, place);
  const std::int64_t lifetime = settings.expires_in_seconds.value_or(kDefaultLifetimeSeconds);
  Json request = Json::Object{
      {"version", "1"},
      {"id", base::random_uuid()},
      {"actionId", text_at(action, "id")},
      {"decisionId", decision.id},
      {"actionHash", action_hash},
      {"policyHash", decision.policy->hash()},
      {"policyVersion", decision.policy->version()},
      {"ruleId", decision.rule_id},
      {"provider", settings.provider.value_or(std::string(provider.empty() ? "manual" : provider))},
      {"scope", settings.scope},
      {"bind", Json::Array(std::from_range, paths)},
      {"bindings", bindings_of(action, paths, action_hash)},
      {"requestedAt", base::to_timestamp(now)},
      {"expiresAt", base::to_timestamp(now + lifetime * 1000)},
      {"maxUses", is_once ? 1 : settings.max_uses},
      {"summary", summary_of(action)},
      {"risk", decision.risk},
  };
  describe_action(action, request);
  return request;
}

}  // namespace mantlet::gate
