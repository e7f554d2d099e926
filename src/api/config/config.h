// mantlet.yaml, or an SDK's options of the same meaning. docs/configuration.md describes it.

#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "document/document.h"
#include "mantlet/limits.h"

namespace mantlet::api {

inline constexpr std::string_view kConfigName = "mantlet.yaml";

// Paths are absolute, and each ${NAME} has been replaced, except in `commands`, `http`,
// `mcp_servers`, `webhooks` and `telemetry`, where whatever opens those does so
// (api/config/variables.h).
struct Config {
  // The files and folders that commands must never see.
  std::vector<std::string> private_paths() const;
  // Those of its commands, HTTP services and MCP servers. Each is its tools' `server.id` too.
  std::set<std::string> namespaces() const;

  // Where relative paths start.
  std::string directory;
  // Empty if nothing says where it could be.
  std::string state_directory;
  // Empty if there is no file.
  std::string path;
  std::optional<std::string> policy_path;
  std::optional<std::string> lockfile_path;
  Json context = Json::Object{};
  Limits limits;
  std::optional<document::Node> output;
  std::optional<document::Node> supervisor;
  std::optional<document::Node> commands;
  std::optional<document::Node> http;
  std::optional<document::Node> mcp_servers;
  std::optional<document::Node> tools;
  std::optional<document::Node> sandbox;
  std::optional<document::Node> webhooks;
  std::optional<document::Node> retention;
  std::optional<document::Node> telemetry;
  // What store::open takes, or empty for the default in the state folder.
  std::string store;
  // s3://BUCKET/PREFIX, or empty for the state folder.
  std::string snapshots;
  // Absent for the default.
  std::optional<std::int64_t> lease_ms;
  std::optional<std::string> secret_key;
  std::vector<std::string> previous_secret_keys;
  // Why the file's key could not be read. That matters only to what needs the key.
  std::optional<document::Diagnostic> secret_key_problem;
  // The values that came from the environment.
  std::vector<std::string> secrets;
};

// Without a `path`, it reads ./mantlet.yaml if there is one. Throws std::invalid_argument.
Config load_config(const std::optional<std::string>& path,
                   const std::optional<std::string>& state_directory);

// What an empty file at `path` would give.
Config default_config(const std::string& path, const std::optional<std::string>& state_directory);

// The keys that SDKs take as options too.
Json read_context(const document::Node& node);
Limits read_limits(const document::Node& node);
std::string store_location(const document::Node& node, const std::string& directory);
// Takes `leaseSeconds`.
std::int64_t read_lease_ms(const document::Node& node);
std::string read_secret_key(const document::Node& node);

}  // namespace mantlet::api
