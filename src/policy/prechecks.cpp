#include "policy/prechecks.h"

namespace mantlet::policy {
namespace {

struct Consequence {
  Effect IntegritySettings::* setting;
  const char* rule_id;
  const char* reason_code;
  const char* message;
};

// In the order of lockfile::Difference.
constexpr Consequence kConsequences[] = {
    {&IntegritySettings::on_unknown_server, "system.unknown_server", "tool.unknown_server",
     "The server is not in the lockfile."},
    {&IntegritySettings::on_unknown_server, "system.server_endpoint_changed", "destination.changed",
     "The server's endpoint differs from the lockfile."},
    {&IntegritySettings::on_unknown_tool, "system.unknown_tool", "tool.unlocked",
     "The tool is not in the lockfile."},
    {&IntegritySettings::on_schema_change, "system.tool_schema_changed", "tool.schema_changed",
     "The tool's input schema differs from the lockfile."},
    {&IntegritySettings::on_schema_change, "system.tool_output_schema_changed",
     "tool.output_schema_changed", "The tool's output schema differs from the lockfile."},
    {&IntegritySettings::on_description_change, "system.tool_description_changed",
     "tool.description_changed", "The tool's description differs from the lockfile."},
    {&IntegritySettings::on_description_change, "system.tool_annotations_changed",
     "tool.annotations_changed", "The tool's annotations differ from the lockfile."},
    {&IntegritySettings::on_capability_expansion, "system.tool_capability_expanded",
     "tool.capability_expanded", "The tool has a capability that the lockfile does not list."},
};

const Path* first_missing(const std::vector<Path>& paths, const Json& action) {
  Json scratch;
  for (const Path& path : paths) {
    const Json* value = path.find(action, scratch);
    if (value == nullptr || value->is_null()) return &path;
    if (value->is_string() && value->as_string().empty()) return &path;
  }
  return nullptr;
}

}  // namespace

std::optional<Finding> check_arguments(const schema::Schema& schema, const Json& action) {
  static const Json kAbsent;
  const Json* arguments = action.find("arguments");
  const auto violation = schema.violation(arguments != nullptr ? *arguments : kAbsent);
  if (!violation) return std::nullopt;
  return Finding{Effect::Deny, "system.argument_schema", "argument.schema_invalid",
                 "The arguments do not fit the tool's input schema: " + *violation};
}

std::optional<Finding> check_integrity(const Policy& policy, const lockfile::Lockfile* lockfile,
                                       const Json& action) {
  if (!policy.integrity()) return std::nullopt;
  const IntegritySettings& settings = *policy.integrity();
  if (lockfile == nullptr) {
    if (!settings.requires_lockfile) return std::nullopt;
    return Finding{Effect::Deny, "system.lockfile_required", "tool.lockfile_missing",
                   "The policy requires a lockfile, and none is loaded."};
  }

  std::optional<Finding> strictest;
  for (const lockfile::Difference difference : lockfile->differences(action)) {
    const Consequence& consequence = kConsequences[static_cast<std::size_t>(difference)];
    const Effect effect = settings.*consequence.setting;
    if (effect <= (strictest ? strictest->effect : Effect::Allow)) continue;
    strictest = {effect, consequence.rule_id, consequence.reason_code, consequence.message};
  }
  return strictest;
}

std::optional<Finding> check_identity(const Policy& policy, const Json& action) {
  if (const Path* path = first_missing(policy.required_paths(), action)) {
    return Finding{Effect::Deny, "system.required_context",
                   path->text().starts_with("tenant.") ? "tenant.missing" : "identity.missing",
                   "The policy requires " + path->text() + ", which is missing."};
  }
  if (policy.mode() != Mode::Strict) return std::nullopt;

  static const std::vector<Path> kStrictPaths{Path("principal.id"), Path("agent.id"),
                                              Path("environment")};
  const Path* path = first_missing(kStrictPaths, action);
  if (path == nullptr) return std::nullopt;
  return Finding{Effect::Deny, "system.strict_context", "identity.missing",
                 "Strict mode requires " + path->text() + ", which is missing."};
}

}  // namespace mantlet::policy
