#include "cli/policy_inputs.h"

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "api/config/policy_files.h"
#include "api/guard/policy_warnings.h"
#include "base/text_file.h"
#include "policy/path.h"

namespace mantlet::cli {
namespace {

using document::Node;

constexpr std::size_t kMostActionBytes = 1024 * 1024 * 1024;

std::optional<std::string> named_policy(const Invocation& invocation) {
  const auto positional = invocation.value("POLICY");
  if (positional && invocation.has("--policy")) {
    throw std::invalid_argument("Name the policy once, with or without --policy.");
  }
  return positional ? positional : invocation.value("--policy");
}

// An action, or an object with one as its `action`.
Json parse_action(std::string_view text, const std::string& place) {
  try {
    Json json = Json::parse(text);
    if (json.is_object() && json.find("action") != nullptr && json.find("tool") == nullptr) {
      json = json.take("action");
    }
    if (!json.is_object()) throw std::invalid_argument("expected a JSON object");
    return json;
  } catch (const std::invalid_argument& problem) {
    std::string reason = problem.what();
    // The parser counts the lines of `text` only.
    constexpr std::string_view kFirstLine = "line 1, ";
    if (const auto at = reason.find(kFirstLine); at != reason.npos)
      reason.erase(at, kFirstLine.size());
    throw std::invalid_argument(place + " is not an action: " + reason + ".");
  }
}

}  // namespace

std::optional<LoadedPolicy> find_policy(const Invocation& invocation) {
  const api::Config config = invocation.load_config();
  std::optional<std::string> path = named_policy(invocation);
  if (std::error_code absent; path && std::filesystem::equivalent(*path, config.path, absent)) {
    throw std::invalid_argument(*path +
                                " is the configuration. Leave it out, for the policy that it "
                                "names, or check it with `mantlet config validate`.");
  }
  if (!path) path = config.policy_path;
  if (!path) warn_of_unused_policy(config);
  if (!path) path = api::find_policy_file();
  if (!path) return std::nullopt;

  LoadedPolicy loaded{*path, policy::Policy(Node::read_file(*path)), config};
  const auto named =
      invocation.has("--lockfile") ? invocation.value("--lockfile") : config.lockfile_path;
  if (const auto chosen = api::choose_lockfile(loaded.policy, named, *path)) {
    loaded.lockfile.emplace(Node::read_file(*chosen));
  }
  return loaded;
}

LoadedPolicy require_policy(const Invocation& invocation) {
  if (std::optional<LoadedPolicy> loaded = find_policy(invocation)) return std::move(*loaded);
  throw std::invalid_argument(
      "There is no policy.yaml or dvar.yaml here. Name a policy with --policy, or write one with "
      "`mantlet policy init`.");
}

void print_warning(document::Diagnostic warning) {
  warning.message.insert(0, "warning: ");
  tell(warning.text());
}

void warn_of_mistakes(const policy::Policy& policy, const api::Config& config) {
  std::ranges::for_each(api::policy_warnings(policy, config), print_warning);
}

Json read_action(const std::string& source) {
  Json action = source.starts_with('{')
                    ? parse_action(source, "The argument")
                    : parse_action(base::read_text_file(source, kMostActionBytes),
                                   base::display_name(source));
  // A policy's tests take such keys, but no rule would see one here.
  for (const auto& [key, value] : action.as_object()) {
    if (!key.contains('.')) continue;
    throw std::invalid_argument(
        R"(An action has no dotted keys. Nest them, as in {"tool": {"name": "refund"}}.)");
  }
  return action;
}

bool is_audit_entry(const Json& line) {
  return line.find("sequence") != nullptr && line.find("type") != nullptr &&
         line.find("tool") == nullptr;
}

void read_actions(const std::string& path, const std::function<void(const Json&, int)>& visit) {
  const std::string text = base::read_text_file(path, kMostActionBytes, "Split it.");
  const std::string name = base::display_name(path);
  std::string_view rest = text;
  for (int number = 1; !rest.empty(); ++number) {
    const std::string_view line = policy::take_until('\n', rest);
    if (line.find_first_not_of(" \t\r") == line.npos) continue;
    visit(parse_action(line, name + ": line " + std::to_string(number)), number);
  }
}

}  // namespace mantlet::cli
