#include "tools/mcp/program.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "mantlet/error.h"

namespace mantlet::tools {
namespace {

namespace fs = std::filesystem;
using jail::Access;
using jail::Confinement;

// Landlock cannot hide a file in a folder that may be written, nor a folder in one that may be
// read. So the folders on the way to what is hidden are granted entry by entry.
void allow_around(Confinement& confinement, const std::string& path, Access access,
                  const Paths& hidden) {
  if (is_within_any(path, hidden)) return;
  const auto is_inside = [&](const std::string& secret) { return jail::is_within(secret, path); };
  if (std::ranges::none_of(hidden, is_inside)) return confinement.allow(path, access);

  std::error_code unreadable;
  const auto is_folder_inside = [&](const std::string& secret) {
    return is_inside(secret) && fs::is_directory(secret, unreadable);
  };
  if (std::ranges::none_of(hidden, is_folder_inside)) confinement.allow(path, Access::Read);
  for (const fs::directory_entry& entry : fs::directory_iterator(path, unreadable)) {
    const bool is_kernels = is_within_any(entry.path(), Paths{"/proc", "/sys", "/dev"});
    if (is_kernels || entry.is_symlink(unreadable)) continue;
    allow_around(confinement, entry.path(), access, hidden);
  }
}

void allow_roots(Confinement& confinement, const Paths& roots, Access access) {
  for (const std::string& root : roots) {
    const jail::Trail trail = jail::follow(root);
    if (!trail.exists) throw Error("Its root " + trail.target + " does not exist.");
    if (confinement.tier == jail::Tier::Namespaces) {
      confinement.allow(root, access);
    } else {
      allow_around(confinement, trail.target, access, resolved(confinement.hidden));
    }
  }
}

// What a program that is installed as PREFIX/bin/NAME needs of its prefix.
void allow_prefix(Confinement& confinement, const fs::path& program) {
  const fs::path folder = jail::follow(program.parent_path()).target;
  if (folder.filename() != "bin") return;
  for (const char* name : {"bin", "lib", "pyvenv.cfg", "ssl/openssl.cnf"}) {
    const jail::Trail trail = jail::follow(folder.parent_path() / name);
    const bool is_plain = trail.exists && trail.links.empty();
    if (is_plain && !confinement.access_to(trail.target)) {
      confinement.allow(trail.target, Access::Read);
    }
  }
}

// PREFIX/bin/npx is a link into PREFIX/lib, and its interpreter lies beside it.
void allow_installation(Confinement& confinement, const std::string& command) {
  const Executable executable = inspect(command);
  for (const std::string& program : {command, executable.real_path, executable.interpreter}) {
    if (program.empty()) continue;
    allow_program(confinement, program);
    allow_prefix(confinement, program);
  }
}

Confinement confinement_of(const McpProgram& program, const std::string& command,
                           const Surroundings& surroundings) {
  const jail::Tier tier = strongest_tier(surroundings, document::Node::of({}, "mcpServers"));
  Confinement confinement = Confinement::of_system(tier, program.has_network);
  confinement.has_unix_sockets = program.has_unix_sockets;
  confinement.hidden = surroundings.hidden_paths;
  if (!program.read && !program.write) {
    // Under Landlock a read-only folder cannot lie in one that may be written.
    std::erase_if(confinement.grants,
                  [](const auto& grant) { return grant.access == Access::Read; });
    allow_roots(confinement, {"/"}, Access::Write);
  } else {
    allow_roots(confinement, program.read.value_or(Paths{"/"}), Access::Read);
    allow_roots(confinement, program.write.value_or(Paths{}), Access::Write);
  }
  if (program.read) allow_installation(confinement, command);
  verify(confinement, {});
  return confinement;
}

std::map<std::string, std::string> environment_of(const McpProgram& program) {
  std::map<std::string, std::string> environment{{"PATH", host_search_path()}};
  if (const char* home = std::getenv("HOME")) environment["HOME"] = home;
  for (const auto& [name, value] : program.environment) {
    environment[name] = value;
  }
  return environment;
}

std::string hint_for(const McpProgram& program) {
  return program.command.contains(' ') ? " Put its arguments in `args`." : "";
}

std::string find_command(const McpProgram& program, const std::string& folder,
                         const std::string& search_path) try {
  return locate(program.command, folder, search_path);
} catch (const Error& error) {
  throw Error(error.message + hint_for(program), error.code);
}

void check_needed_paths(const Confinement& confinement, const McpSite& site) {
  for (const std::string& path : site.needed_paths) {
    const jail::Trail trail = jail::follow(path);
    if (trail.exists || confinement.access_to(trail.target) != Access::Write) continue;
    throw Error(path + " is missing, and the server could write its own. Restore it.");
  }
}

}  // namespace

jail::Order order_for(const McpProgram& program, const McpSite& site) {
  if (!program.obstacle.empty()) throw Error(program.obstacle);
  if (!site.obstacle.empty()) throw Error(site.obstacle);
  auto environment = environment_of(program);
  const jail::Trail folder = jail::follow(program.working_folder);
  if (!folder.exists) throw Error("There is no folder " + folder.target + ".");
  const std::string command = find_command(program, folder.target, environment.at("PATH"));
  struct stat status{};
  if (::stat(command.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
    throw Error("There is no file " + command + "." + hint_for(program));
  }

  jail::Order order{.confinement = confinement_of(program, command, site.surroundings),
                    .executable = jail::follow(command).target,
                    .identity = jail::FileIdentity::of(status),
                    .arguments = {command},
                    .working_folder = folder.target};
  check_needed_paths(order.confinement, site);
  order.arguments.append_range(program.args);
  // The host's /tmp then covers the jail's own.
  const bool has_namespaces = order.confinement.tier == jail::Tier::Namespaces;
  if (has_namespaces && order.confinement.access_to("/tmp") == Access::Read) {
    environment.try_emplace("TMPDIR", "/dev/shm");
  }
  for (const auto& [name, value] : environment) {
    order.environment.push_back(name + '=' += value);
  }
  return order;
}

}  // namespace mantlet::tools
