#include "api/mcp/site.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "api/config/policy_files.h"
#include "api/config/state.h"
#include "api/host.h"
#include "policy/misnamings.h"

namespace mantlet::api {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<std::string>;

// SQLite keeps its -wal and -shm files only while the store that is returned stays open.
std::shared_ptr<store::Store> create_state(const Config& config) {
  try {
    prepare_state_directory(config);
  } catch (const store::Unavailable&) {
    // A server cannot make it either.
    if (config.store.empty()) throw;
  }
  if (!config.store.starts_with('/')) return nullptr;

  std::shared_ptr<store::Store> store = open_store(config);
  if (!config.secret_key_problem) secret_key(config);
  // SQLite would copy the pages of a planted journal into the database. It ignores an empty one.
  for (const char* suffix : {".leases", "-journal"}) {
    const std::string path = config.store + suffix;
    if (::mknod(path.c_str(), S_IFREG | S_IRUSR | S_IWUSR, 0) == 0 || errno == EEXIST) continue;
    throw store::Unavailable("Cannot create " + path + ": " +
                             std::generic_category().message(errno) + '.');
  }
  return store;
}

// A server could have made the one that comes first.
void refuse_rivals(Paths lockfiles) {
  std::erase_if(lockfiles, [](const std::string& path) { return !jail::follow(path).exists; });
  for (const std::string& other : lockfiles) {
    if (fs::equivalent(lockfiles.front(), other)) continue;
    throw std::invalid_argument("Both " + lockfiles.front() + " and " + other +
                                " could be the lockfile, and an MCP server may have written one. "
                                "Remove one, or name one as `lockfile` in mantlet.yaml.");
  }
}

Paths hidden_paths(const Config& config, const policy::Policy* policy) {
  Paths paths = config.private_paths();
  // The default state folders of other projects lie beside this one's.
  const fs::path all_states = fs::path(config.state_directory).parent_path();
  if (all_states.native().ends_with("state/mantlet")) paths.push_back(all_states);
  if (config.lockfile_path) return paths;

  // `mantlet mcp lock` writes this one before the configuration names it.
  paths.push_back(fs::path(config.directory) / "mantlet.lock.json");
  if (policy != nullptr && requires_lockfile(*policy)) {
    const Paths candidates = lockfile_candidates(config.policy_path.value_or(""));
    refuse_rivals(candidates);
    paths.append_range(candidates);
  }
  return paths;
}

}  // namespace

tools::McpSite mcp_site_of(const Config& config, const policy::Policy* policy,
                           const std::string& jailer) {
  tools::McpSite site{.surroundings = {.directory = config.directory,
                                       .hidden_paths = hidden_paths(config, policy),
                                       .jailer = jailer_or_installed(jailer)},
                      .open_store = create_state(config)};
  if (policy != nullptr) site.names_in_policy = policy::tool_names_in(*policy);
  for (const std::string& path : site.surroundings.hidden_paths) {
    const bool comes_and_goes = path == config.store + "-wal" || path == config.store + "-shm";
    if (!comes_and_goes && jail::follow(path).exists) site.needed_paths.push_back(path);
  }
  return site;
}

tools::McpSite mcp_site_of(const Config& config) {
  if (!config.policy_path) return mcp_site_of(config, nullptr, "");
  const policy::Policy policy(document::Node::read_file(*config.policy_path));
  return mcp_site_of(config, &policy, "");
}

}  // namespace mantlet::api
