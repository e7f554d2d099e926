// Other commands read a section of mantlet.yaml only when they need it. This one reads them all.

#include "api/config/policy_files.h"
#include "api/config/variables.h"
#include "api/config/webhooks.h"
#include "api/guard/commands.h"
#include "api/guard/configured_tools.h"
#include "api/mcp/servers.h"
#include "api/sandboxes/settings.h"
#include "api/upkeep/retention.h"
#include "cli/commands.h"
#include "cli/policy_inputs.h"
#include "output/filter.h"
#include "telemetry/trace_settings.h"

namespace mantlet::cli {
namespace {

using document::Node;

void check_gate_settings(const api::Config& config) {
  if (config.secret_key_problem) throw document::Invalid(*config.secret_key_problem);
  const policy::Policy policy(config.policy_path ? Node::read_file(*config.policy_path)
                                                 : api::default_policy(config));
  const auto path =
      api::choose_lockfile(policy, config.lockfile_path, config.policy_path.value_or(""));
  if (path) const lockfile::Lockfile lockfile(Node::read_file(*path));
  if (config.output) const output::Filter filter(*config.output, config.secrets);
  warn_of_mistakes(policy, config);
}

void check_tool_settings(const api::Config& config) {
  gate::Catalog catalog = config.tools ? gate::Catalog(*config.tools) : gate::Catalog();
  run::Guard guard;
  if (config.commands) {
    api::add_commands(api::with_variables(*config.commands), api::surroundings_of(config), guard,
                      catalog);
  }
  if (config.http) api::add_http_tools(config, guard, catalog);
  if (config.supervisor) const api::Commands supervisor(*config.supervisor, config, nullptr);
  for (const tools::McpSettings& server : api::read_mcp_settings(config)) {
    const auto* program = std::get_if<tools::McpProgram>(&server.place);
    if (program != nullptr && !program->obstacle.empty())
      throw std::invalid_argument(program->obstacle);
  }
}

void check_server_settings(const api::Config& config) {
  api::read_sandbox_settings(config);
  api::read_webhooks(config);
  api::Retention::of(config);
  if (config.telemetry) telemetry::read_trace_settings(api::with_variables(*config.telemetry));
}

std::optional<std::string> first_mistake_in(const std::string& file,
                                            const Invocation& invocation) try {
  const api::Config config = api::load_config(file, invocation.value("--state-dir"));
  check_gate_settings(config);
  check_tool_settings(config);
  check_server_settings(config);
  warn_of_unused_policy(config);
  return std::nullopt;
} catch (const std::invalid_argument& mistake) {
  return mistake.what();
}

ExitCode validate_configs(const Invocation& invocation) {
  std::vector<std::string> files = invocation.values("FILE");
  files.append_range(invocation.values("--config"));
  if (files.empty()) {
    warn_of_unread_config();
    files.emplace_back(api::kConfigName);
  }
  bool are_valid = true;
  for (const std::string& file : files) {
    const std::optional<std::string> mistake = first_mistake_in(file, invocation);
    if (mistake) are_valid = false;
    if (invocation.wants_json()) {
      Json verdict = Json::Object{{"file", file}, {"valid", !mistake}};
      if (mistake) verdict.set("error", *mistake);
      print_json(verdict);
    } else if (mistake) {
      tell("mantlet: " + *mistake);
    } else {
      print_line(file + " is valid.");
    }
  }
  return are_valid ? ExitCode::Done : ExitCode::BadUsage;
}

}  // namespace

Command config_command() {
  return {.name = "config",
          .summary = "Check mantlet.yaml",
          .examples = {"mantlet config validate"},
          .subcommands = {
              {.name = "validate",
               .summary = "Read a whole configuration, with its policy and lockfile",
               .details = "Names the first mistake in each file, and then exits with 2. The files "
                          "and variables that it refers to must exist. No server is started and no "
                          "store is opened.",
               .examples = {"mantlet config validate",
                            "mantlet config validate staging.yaml production.yaml"},
               .options = {{"FILE", Option::Kind::Repeated, "FILE",
                            "The configurations (default ./mantlet.yaml)"}},
               .run = validate_configs},
          }};
}

}  // namespace mantlet::cli
