#include "api/config/config.h"

#include <algorithm>
#include <filesystem>

#include "api/config/database_secrets.h"
#include "api/config/pasting.h"
#include "api/config/policy_files.h"
#include "api/config/variables.h"
#include "base/crypto.h"
#include "base/text.h"
#include "output/secrets/names.h"
#include "run/limits.h"
#include "store/location.h"
#include "tools/mcp/settings.h"
#include "tools/reading.h"

namespace mantlet::api {
namespace {

namespace fs = std::filesystem;
using document::Node;

constexpr std::size_t kMinKeyBytes = 32;
constexpr std::int64_t kMaxLeaseSeconds = 3600;

std::string resolved(const fs::path& directory, const std::string& path) {
  return (directory / path).lexically_normal();
}

// An editor gives a tool's variables to the gateway alone, and a terminal must still reach the
// inbox. So what is wrong with them is reported by whatever opens the tool.
void if_possible(const auto& read) {
  try {
    read();
  } catch (const document::Invalid&) {  // NOLINT(bugprone-empty-catch): see above.
  }
}

// Those of disabled servers too.
std::vector<Node> env_files(const Config& config) {
  std::vector<Node> files;
  if (!config.mcp_servers) return files;
  for (const auto& [id, server] : config.mcp_servers->members()) {
    if_possible([&] {
      const Node file = with_client_variables(server.at("envFile"), config.directory);
      // This fails unless it is a path.
      tools::read_path(file, config.directory);
      files.push_back(file);
    });
  }
  return files;
}

// Such a file also holds plain settings, whose words must not be redacted everywhere.
void collect_credentials(const Node& env_file, Config& config) {
  // A pipe can be read only once, by what starts the server.
  std::error_code unreadable;
  if (!fs::is_regular_file(tools::read_path(env_file, config.directory), unreadable)) return;
  for (const auto& [name, value] : tools::read_env_file(env_file, config.directory)) {
    const bool is_random = output::looks_random(value) && !value.starts_with('/');
    if (is_random || output::what_name_holds(name) != output::Holds::Nothing) {
      add_secret(config.secrets, value);
    }
  }
}

void collect_secrets_of_tools(Config& config) {
  for (const auto& section : {config.commands, config.http, config.webhooks, config.telemetry}) {
    if (section) if_possible([&] { with_variables(*section, &config.secrets); });
  }
  if (!config.mcp_servers) return;
  for (const auto& [id, server] : config.mcp_servers->members()) {
    if (tools::is_disabled(server)) continue;
    if_possible([&] { with_client_variables(server, config.directory, &config.secrets); });
  }
  for (const Node& file : env_files(config)) {
    if_possible([&] { collect_credentials(file, config); });
  }
}

std::string read_bucket(const Node& node) {
  if (!node.text().starts_with("s3://")) node.fail("Give a URL of the form s3://BUCKET/PREFIX.");
  return node.text();
}

// The file may look right, so a mistake names the variable. Its value may hold a password.
std::string read_store(const Node& written, const Node& expanded, const Config& config) try {
  return store_location(expanded, config.directory);
} catch (const document::Invalid& mistake) {
  const std::string& text = written.text();
  if (!text.starts_with("${") || text.find('}') != text.size() - 1) throw;
  document::Diagnostic diagnostic = mistake.diagnostic;
  diagnostic.message += " Check the variable " + text.substr(2, text.size() - 3) + '.';
  throw document::Invalid(diagnostic);
}

void read_keys(const Node& root, Config& config) {
  root.allow_keys({"policy", "lockfile", "context", "output", "limits", "supervisor", "commands",
                   "http", "mcpServers", "tools", "sandbox", "store", "secretKey",
                   "previousSecretKeys", "leaseSeconds", "webhooks", "retention", "telemetry",
                   "snapshots"});
  const auto find = [&](std::string_view key, std::vector<std::string>& values) {
    return root.find(key).transform(
        [&](const Node& node) { return with_variables(node, &values); });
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
    config.store = read_store(root.at("store"), *store, config);
    add_database_secrets(config.secrets, config.store);
  }
  if (const auto bucket = find("snapshots", public_values)) {
    config.snapshots = read_bucket(*bucket);
    for (const char* name : {"AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}) {
      add_secret(config.secrets, find_variable(name).value_or(""));
    }
  }

  if (const auto limits = root.find("limits")) config.limits = read_limits(*limits);
  config.output = find("output", config.secrets);
  config.supervisor = find("supervisor", config.secrets);
  config.commands = root.find("commands");
  config.http = root.find("http");
  config.webhooks = root.find("webhooks");
  config.telemetry = root.find("telemetry");
  config.retention = find("retention", public_values);
  config.lease_ms = root.find("leaseSeconds").transform(read_lease_ms);
  if (const auto servers = root.find("mcpServers"); servers && !servers->json().is_null()) {
    config.mcp_servers = servers;
  }
  collect_secrets_of_tools(config);
  config.tools = find("tools", config.secrets);
  std::optional<Node> key;
  std::optional<Node> previous_keys;
  try {
    key = find("secretKey", config.secrets);
    previous_keys = find("previousSecretKeys", config.secrets);
  } catch (const document::Invalid& unset) {
    config.secret_key_problem = unset.diagnostic;
  }
  config.secret_key = key.transform(read_secret_key);
  for (const Node& previous : previous_keys ? previous_keys->items() : std::vector<Node>()) {
    config.previous_secret_keys.push_back(read_secret_key(previous));
  }
  std::ranges::sort(config.secrets);
  config.secrets.erase(std::ranges::unique(config.secrets).begin(), config.secrets.end());
}

std::string default_state_directory(const fs::path& config_path) {
  if (const auto chosen = find_variable("MANTLET_STATE_DIR"); chosen && !chosen->empty())
    return *chosen;
  fs::path states = find_variable("XDG_STATE_HOME").value_or("");
  if (!states.is_absolute()) states = fs::path(find_variable("HOME").value_or("")) / ".local/state";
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
  if (store::is_database_url(text)) {
    if (const auto mistake = store::mistake_in_url(text)) node.fail(*mistake);
    return text;
  }
  if (text.empty() || text.contains("://") || store::is_meant_for_postgres(text)) {
    node.fail("Give the path of an SQLite file, or a postgresql:// URL.");
  }
  return text == ":memory:" ? text : resolved(directory, node.file_path());
}

std::int64_t read_lease_ms(const Node& node) {
  return 1000 * node.integer(1, kMaxLeaseSeconds);
}

std::string read_secret_key(const Node& node) {
  if (node.text().size() < kMinKeyBytes) node.fail("A key must have at least 32 bytes.");
  return node.text();
}

std::set<std::string> Config::namespaces() const {
  std::set<std::string> names;
  for (const auto& section : {commands, http, mcp_servers}) {
    if (!section) continue;
    for (const auto& [name, settings] : section->members()) {
      names.emplace(name);
    }
  }
  return names;
}

std::vector<std::string> Config::private_paths() const {
  std::vector<std::string> paths{state_directory, path, policy_path.value_or(""),
                                 lockfile_path.value_or("")};
  // A policy that requires a lockfile finds one of these by itself.
  if (policy_path && !lockfile_path) {
    for (const std::string& candidate : lockfile_candidates(*policy_path)) {
      if (jail::follow(candidate).exists) paths.push_back(candidate);
    }
  }
  for (const Node& file : env_files(*this)) {
    paths.push_back(tools::read_path(file, directory));
  }
  if (store.starts_with('/')) {
    for (const char* suffix : {"", "-wal", "-shm", "-journal", ".key", ".leases"}) {
      paths.push_back(store + suffix);
    }
    if (jail::follow(store + ".replaced").exists) paths.push_back(store + ".replaced");
  }
  if (const auto token = find_variable("AWS_WEB_IDENTITY_TOKEN_FILE");
      token && !snapshots.empty()) {
    // Its folder, if Kubernetes has projected it, since the file is replaced within that.
    const fs::path folder = fs::path(*token).parent_path();
    const bool is_projected = jail::follow(folder / "..data").exists;
    if (!token->empty()) paths.push_back(fs::absolute(is_projected ? folder : fs::path(*token)));
  }
  paths.append_range(database_credential_files(store));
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
  // Nor is a folder that cannot be searched.
  std::error_code unknown;
  if (!path && fs::symlink_status(file, unknown).type() == fs::file_type::not_found) return config;

  config.path = resolved(fs::current_path(), file);
  const Node root = read_pasted_file(file);
  if (!root.json().is_null()) read_keys(root, config);
  return config;
}

}  // namespace mantlet::api
