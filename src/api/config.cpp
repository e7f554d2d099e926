#include "api/config.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <functional>

#include "base/crypto.h"
#include "base/text.h"
#include "run/limits.h"
#include "tools/mcp/settings.h"

namespace mantlet::api {
namespace {

namespace fs = std::filesystem;
using document::Node;

constexpr std::size_t kMinKeyBytes = 32;
// Redacting anything shorter would riddle ordinary text.
constexpr std::size_t kMinSecretBytes = 4;

std::optional<std::string> variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

std::string resolved(const fs::path& directory, const std::string& path) {
  return (directory / path).lexically_normal();
}

// Gives what stands for the text between `${` and `}`.
using Lookup = std::function<std::string(const Node&, const std::string& name)>;

std::string required_variable(const Node& node, const std::string& name,
                              std::vector<std::string>& values) {
  const auto value = variable(name);
  if (!value) node.fail("The environment variable " + name + " is not set.");
  if (value->size() >= kMinSecretBytes) values.push_back(*value);
  return *value;
}

// MCP clients also know ${env:NAME}, ${NAME:-default} and some names of their own.
std::string pasted_variable(const Node& node, std::string name, Config& config) {
  if (name == "workspaceFolder") return config.directory;
  if (name == "workspaceFolderBasename") return fs::path(config.directory).filename();
  if (name == "pathSeparator" || name == "/") return "/";
  if (name == "userHome") name = "HOME";
  if (name.starts_with("input:")) node.fail("Mantlet cannot prompt. Use an environment variable.");
  if (name.starts_with("env:")) name.erase(0, name.find(':') + 1);
  if (const std::size_t mark = name.find(":-"); mark != std::string::npos) {
    const std::string fallback = name.substr(mark + 2);
    name.erase(mark);
    if (variable(name).value_or("").empty()) return fallback;
  }
  // Taking these for secrets would redact every path that a server returns.
  constexpr std::array kPublic{"HOME", "PWD", "PATH", "TMPDIR", "USER", "LOGNAME", "LANG"};
  std::vector<std::string> public_values;
  const bool is_public = std::ranges::contains(kPublic, name) || name.starts_with("XDG_");
  return required_variable(node, name, is_public ? public_values : config.secrets);
}

// Replaces each ${NAME}. `$${` stands for `${`.
std::string expand(const Node& node, const Lookup& lookup) {
  std::string_view rest = node.text();
  std::string text;
  for (std::size_t at = rest.find("${"); at != std::string_view::npos; at = rest.find("${")) {
    text += rest.substr(0, at);
    if (at > 0 && rest[at - 1] == '$') {
      text += '{';
      rest.remove_prefix(at + 2);
      continue;
    }
    const std::size_t end = rest.find('}', at);
    if (end == std::string_view::npos) node.fail("${ has no closing brace. Write $${ for itself.");
    text += lookup(node, std::string(rest.substr(at + 2, end - at - 2)));
    rest.remove_prefix(end + 1);
  }
  return text.append(rest);
}

// An editor gives these variables to the gateway alone, and a terminal must still reach its inbox.
void read_mcp_servers(const Node& servers, Config& config) {
  const Lookup lookup = [&](const Node& node, const std::string& name) {
    return pasted_variable(node, name, config);
  };
  std::optional<document::Diagnostic> problem;
  const auto expanded = [&](const Node& text) {
    try {
      return expand(text, lookup);
    } catch (const document::Invalid& unset) {
      if (!problem) problem = unset.diagnostic;
      return text.text();
    }
  };
  for (const auto& [id, server] : servers.members()) {
    if (!tools::is_disabled(server)) server.with_texts(expanded);
  }
  config.mcp_servers_problem = problem;
  config.mcp_servers = servers.with_texts(expanded);
  std::ranges::sort(config.secrets);
  config.secrets.erase(std::ranges::unique(config.secrets).begin(), config.secrets.end());
}

void read_keys(const Node& root, Config& config) {
  root.allow_keys({"policy", "lockfile", "context", "output", "limits", "supervisor", "commands",
                   "http", "mcpServers", "tools", "sandbox", "store", "secretKey"});
  const auto find = [&](std::string_view key, std::vector<std::string>& values) {
    const Lookup lookup = std::bind_back(required_variable, std::ref(values));
    const auto expanded = [&](const Node& text) { return expand(text, lookup); };
    return root.find(key).transform([&](const Node& node) { return node.with_texts(expanded); });
  };
  const auto to_path = [&](const Node& node) {
    return resolved(config.directory, node.file_path());
  };

  // These are named in messages and in the audit log, so they cannot be secrets.
  std::vector<std::string> public_values;
  config.policy_path = find("policy", public_values).transform(to_path);
  config.lockfile_path = find("lockfile", public_values).transform(to_path);
  if (const auto context = find("context", public_values)) config.context = read_context(*context);
  config.sandbox = find("sandbox", public_values);
  if (const auto store = find("store", public_values)) {
    config.store = store_location(*store, config.directory);
  }

  if (const auto limits = root.find("limits")) config.limits = read_limits(*limits);
  config.output = find("output", config.secrets);
  config.supervisor = find("supervisor", config.secrets);
  config.commands = find("commands", config.secrets);
  config.http = find("http", config.secrets);
  if (const auto servers = root.find("mcpServers"); servers && !servers->json().is_null()) {
    read_mcp_servers(*servers, config);
  }
  config.tools = find("tools", config.secrets);
  std::optional<Node> key;
  try {
    key = find("secretKey", config.secrets);
  } catch (const document::Invalid& unset) {
    config.secret_key_problem = unset.diagnostic;
  }
  config.secret_key = key.transform(read_secret_key);
}

std::string default_state_directory(const fs::path& config_path) {
  if (const auto chosen = variable("MANTLET_STATE_DIR"); chosen && !chosen->empty()) return *chosen;
  fs::path states = variable("XDG_STATE_HOME").value_or("");
  if (!states.is_absolute()) states = fs::path(variable("HOME").value_or("")) / ".local/state";
  if (!states.is_absolute()) return {};

  const fs::path real = fs::weakly_canonical(config_path);
  const std::string digest = base::to_hex(base::sha256(real.native()).substr(0, 6));
  return states / "mantlet" / (real.parent_path().filename().string() + '-' + digest);
}

}  // namespace

Json read_context(const Node& node) {
  node.allow_keys({"principal", "agent", "environment", "tenant", "session", "task", "resources",
                   "destination", "trace", "metadata", "usage"});
  for (const char* key : {"principal", "agent", "tenant", "session", "task"}) {
    if (const auto party = node.find(key)) party->at("id").text();
  }
  if (const auto environment = node.find("environment")) environment->text();
  return node.json();
}

Limits read_limits(const Node& node) {
  Limits limits;
  for (const auto& [name, member] : node.members()) {
    const double number = member.number();
    try {
      run::set_limit(limits, name, number);
    } catch (const std::invalid_argument& mistake) {
      member.fail(mistake.what());
    }
  }
  return limits;
}

std::string store_location(const Node& node, const std::string& directory) {
  const std::string& text = node.text();
  if (text.empty() || text.contains("://")) node.fail("Give the path of an SQLite file.");
  return text == ":memory:" ? text : resolved(directory, node.file_path());
}

std::string read_secret_key(const Node& node) {
  if (node.text().size() < kMinKeyBytes) node.fail("A key must have at least 32 bytes.");
  return node.text();
}

std::vector<std::string> Config::private_paths() const {
  std::vector<std::string> paths{state_directory, path, policy_path.value_or(""),
                                 lockfile_path.value_or("")};
  // A policy that requires a lockfile finds one of these by itself.
  for (const char* name : {"mantlet.lock.json", "dvar.lock.json"}) {
    if (!policy_path || lockfile_path) break;
    const fs::path beside = fs::path(*policy_path).parent_path() / name;
    if (fs::exists(beside)) paths.push_back(beside);
  }
  if (store.starts_with('/')) {
    for (const char* suffix : {"", "-wal", "-shm", ".key", ".servers"}) {
      paths.push_back(store + suffix);
    }
  }
  std::erase(paths, "");
  return paths;
}

Config default_config(const std::string& path, const std::optional<std::string>& state_directory) {
  const fs::path file = fs::absolute(path).lexically_normal();
  const std::string states = state_directory ? *state_directory : default_state_directory(file);
  return {.directory = file.parent_path(),
          .state_directory = states.empty() ? "" : resolved(fs::current_path(), states)};
}

Config load_config(const std::optional<std::string>& path,
                   const std::optional<std::string>& state_directory) {
  const std::string file = path.value_or(std::string(kConfigName));
  Config config = default_config(file, state_directory);
  // A link that leads nowhere is a file that cannot be read, and not a reason to do without.
  if (!path && fs::symlink_status(file).type() == fs::file_type::not_found) return config;

  config.path = resolved(fs::current_path(), file);
  const Node root = Node::read_file(file);
  if (!root.json().is_null()) read_keys(root, config);
  return config;
}

}  // namespace mantlet::api
