#include <cerrno>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <system_error>

#include "cli/commands.h"
#include "policy/yaml_writer.h"

namespace mantlet::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kStarter =
    R"(# Which tool calls go ahead, which wait for a person, and which are refused.
# Check it with `mantlet policy validate` and `mantlet policy test`.
# For an editor's hints, run `mantlet schema policy > policy.schema.json` and add the line
# `# yaml-language-server: $schema=policy.schema.json`.
schemaVersion: "1"

# monitor blocks nothing, and records what enforce would do. Once it has seen your agent at work,
# `mantlet policy suggest > draft.yaml` drafts the rules that allow just that.
mode: monitor

# For a call that no rule matches.
defaultEffect: deny

# Among the rules that match, deny beats require_approval, which beats allow.
rules:
  - id: allow-reading
    effect: allow
    when:
      tool.capabilities:
        containsAny: [data.read, data.search, filesystem.read, repository.read]
        # Every command has local.process.
        allElements: [data.read, data.search, filesystem.read, repository.read, local.process]

  - id: review-deletion
    effect: require_approval
    when:
      tool.capabilities: {containsAny: [data.delete, filesystem.delete]}
    approval: {}

  - id: no-key-files
    effect: deny
    message: Files that hold keys are off limits.
    when:
      arguments.path: {glob: ["**/.env", "**/.env.*", "**/*.pem", "**/.ssh/**"]}

  - id: no-key-files-in-lists
    effect: deny
    message: Files that hold keys are off limits.
    when:
      arguments.paths: {anyElement: {glob: ["**/.env", "**/.env.*", "**/*.pem", "**/.ssh/**"]}}

# These run in enforce mode, whatever the mode above.
tests:
  - name: reading is allowed
    action: {tool.name: find_order, tool.capabilities: [data.read]}
    expect: {effect: allow, ruleId: allow-reading}

  - name: deleting waits for a person
    action: {tool.name: delete_order, tool.capabilities: [data.delete]}
    expect: {effect: require_approval}

  - name: a key file is not read
    action: {tool.name: read, tool.capabilities: [data.read], arguments.path: docs/../.env}
    expect: {effect: deny, ruleId: no-key-files}
)";

void write_file(const std::string& path, std::string_view text, bool may_replace) {
  std::ofstream file(path, may_replace ? std::ios::trunc : std::ios::noreplace);
  if (!file && errno == EEXIST) {
    throw std::invalid_argument(path + " exists already. Use --force to replace it.");
  }
  if (!(file << text << std::flush)) {
    throw std::system_error(errno, std::generic_category(), "Cannot write " + path);
  }
}

}  // namespace

ExitCode write_starter_policy(const Invocation& invocation) {
  const std::string path =
      invocation.value("POLICY").value_or(invocation.value("--policy").value_or("policy.yaml"));
  if (path.ends_with(".json")) {
    throw std::invalid_argument("The starter policy is YAML, so its name cannot end in .json.");
  }
  if (!invocation.value("--config")) warn_of_unread_config();
  write_file(path, kStarter, invocation.has("--force"));
  Json::Array written{path};

  const std::string config = invocation.value("--config").value_or(std::string(api::kConfigName));
  if (fs::exists(config)) {
    std::cerr << "The configuration is unchanged. The policy applies once its `policy` names it.\n";
  } else {
    const fs::path from_config = fs::proximate(path, fs::absolute(config).parent_path());
    write_file(config, "policy: " + policy::to_yaml_string(from_config.string()) + "\n", false);
    written.emplace_back(config);
  }

  if (invocation.wants_json()) {
    print_json(Json::Object{{"written", written}});
    return ExitCode::Done;
  }
  for (const Json& name : written) {
    print_line("Wrote " + name.as_string());
  }
  tell(
      "It is in monitor mode, which logs decisions and stops no call. To stop the calls that it "
      "denies, set `mode: enforce`.");
  return ExitCode::Done;
}

}  // namespace mantlet::cli
