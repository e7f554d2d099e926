#include "api/caller.h"

#include <algorithm>
#include <format>

#include "api/config.h"
#include "api/guard.h"
#include "mantlet/error.h"

namespace mantlet::api {
namespace {

// Rules, quotas and labels go by these, so whoever could choose one could start afresh.
constexpr auto kIdentity = std::to_array<std::string_view>(
    {"principal", "agent", "tenant", "environment", "session", "task"});

Json without_identity(const Json& context) {
  Json::Object members = context.as_object();
  std::erase_if(members,
                [](const auto& member) { return std::ranges::contains(kIdentity, member.first); });
  return members;
}

}  // namespace

std::string_view name_of(Role role) {
  return kRoleNames.at(static_cast<std::size_t>(role));
}

std::optional<std::string> Caller::visible_tenant() const {
  if (is_admin() && tenant.empty()) return std::nullopt;
  return tenant;
}

bool Caller::sees(std::string_view owner) const {
  return !visible_tenant() || owner == tenant;
}

Json Caller::context_for(const Json& claimed) const {
  Json claims = Json::Object{};
  if (!claimed.is_null()) claims = read_context(document::Node::of(claimed, "context"));
  Json defaults = Json::Object{{"principal", principal},
                               {"agent", Json::Object{{"id", "mantlet"}}},
                               {"environment", "local"}};
  if (!is_admin()) {
    claims = without_identity(claims);
    defaults.set("session", Json::Object{{"id", token_id}});
    defaults.set("task", Json::Object{{"id", token_id}});
  }
  return with_defaults(with_defaults(context, claims), defaults);
}

void Caller::check_limit(std::string_view name, double asked, double operators) const {
  if (is_admin() || asked <= operators) return;
  throw Error(std::format("{} is {}, and only an admin token can go above the operator's {}.", name,
                          Json(asked).dump(), Json(operators).dump()),
              kForbiddenCode);
}

std::string tenant_of(const Json& context) {
  return std::string(policy::text_at(context, "tenant.id"));
}

}  // namespace mantlet::api
