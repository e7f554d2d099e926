#include "api/config.h"

#include <cstdlib>
#include <filesystem>

#include "base/crypto.h"
#include "base/text.h"
#include "run/limits.h"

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

// Replaces each ${NAME}, and notes its value. `$${` stands for `${`.
std::string expand(const Node& node, std::vector<std::string>& values) {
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
    const std::string name(rest.substr(at + 2, end - at - 2));
    const auto value = variable(name);
    if (!value) node.fail("The environment variable " + name + " is not set.");
    if (value->size() >= kMinSecretBytes) values.push_back(*value);
    text += *value;
    rest.remove_prefix(end + 1);
  }
  return text.append(rest);
}

void read_keys(const Node& root, Config& config) {
  root.allow_keys({"policy", "lockfile", "context", "output", "limits", "supervisor", "commands",
                   "http", "tools", "sandbox", "store", "secretKey"});
  const auto find = [&](std::string_view key, std::vector<std::string>& values) {
    const auto expanded = [&](const Node& text) { return expand(text, values); };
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
