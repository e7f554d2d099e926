#include "tools/roots.h"

#include <algorithm>
#include <filesystem>

#include "mantlet/error.h"

namespace mantlet::tools {

namespace fs = std::filesystem;
using jail::Access;
using jail::Confinement;

void verify(const Confinement& confinement, const Paths& pinned) {
  for (const std::string& executable : pinned) {
    const jail::Trail trail = jail::follow(executable);
    const auto can_replace = [&](const std::string& link) { return confinement.can_replace(link); };
    if (confinement.access_to(trail.target) == Access::Write ||
        std::ranges::any_of(trail.links, can_replace)) {
      throw Error("The executable " + executable +
                      " lies in a folder that a command may write. Move it out, or name its own "
                      "folder as one that is only read.",
                  "stdio.executable_writable");
    }
  }
  if (auto rule = confinement.unenforceable_rule()) throw Error(*rule, "stdio.not_enforceable");
}

bool is_within_any(const std::string& real_path, std::span<const std::string> roots) {
  return std::ranges::any_of(
      roots, [&](const std::string& root) { return jail::is_within(real_path, root); });
}

Paths resolved(Paths paths) {
  for (std::string& path : paths) {
    path = jail::follow(path).target;
  }
  return paths;
}

jail::Tier strongest_tier(const Surroundings& surroundings, const document::Node& settings) {
  const auto first = jail::obstacle_to(jail::Tier::Namespaces, surroundings.jailer);
  if (!first) return jail::Tier::Namespaces;
  const auto second = jail::obstacle_to(jail::Tier::Landlock, surroundings.jailer);
  if (!second) return jail::Tier::Landlock;
  if (*first == *second) settings.fail("This host cannot confine commands: " + *first + '.');
  settings.fail(
      "This host cannot confine commands, which need namespaces or Landlock. Namespaces: " +
      *first + ". Landlock: " + *second + '.');
}

Confinement confine(Confinement system, const Roots& roots, const Paths& pinned) {
  Confinement confinement = std::move(system);
  confinement.hidden = roots.hidden;
  for (const std::string& root : roots.read) {
    confinement.allow(root, Access::Read);
  }
  for (const std::string& root : roots.write) {
    confinement.allow(root, Access::Write);
  }
  verify(confinement, pinned);
  return confinement;
}

void allow_program(jail::Confinement& confinement, const std::string& path) {
  const fs::path real_path = jail::follow(path).target;
  std::vector<fs::path> parts{path};
  if (real_path.parent_path().filename() == "bin") {
    for (const char* folder : {"lib", "lib64", "libexec"}) {
      parts.push_back(real_path.parent_path().parent_path() / folder);
    }
  }
  for (const fs::path& part : parts) {
    const jail::Trail trail = jail::follow(part);
    // Whoever could write the prefix could point a link at anything.
    const bool is_redirected = part != path && !trail.links.empty();
    if (!trail.exists || is_redirected) continue;
    confinement.allow(part, confinement.access_to(trail.target).value_or(jail::Access::Read));
  }
}

void grant_working_folder(Confinement& confinement, const std::string& folder,
                          const Paths& pinned) {
  // Services start there, and it must not give a command the whole machine by accident.
  if (folder == "/") {
    throw Error("The working folder is /. Give the command another, or name its roots.",
                "stdio.cwd_denied");
  }
  confinement.allow(folder, Access::Write);
  for (const std::string& executable : pinned) {
    const std::string real_path = jail::follow(executable).target;
    if (confinement.can_replace(real_path)) confinement.allow(real_path, Access::Read);
  }
  verify(confinement, pinned);
}

}  // namespace mantlet::tools
