#include "jail/cover_watch.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <set>

namespace mantlet::jail {
namespace {

// Of a link itself, or of `folder` if the name is empty.
CoverWatch::Identity identify(int folder, const std::string& name) {
  struct stat status{};
  if (::fstatat(folder, name.c_str(), &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) != 0) return {};
  return std::pair(status.st_dev, status.st_ino);
}

bool can_reach(const Confinement& confinement, const Trail& trail) {
  // Landlock's grants follow a file that is renamed, so its present path says nothing.
  if (confinement.tier == Tier::Landlock) return true;
  const auto can_replace = [&](const std::string& step) { return confinement.can_replace(step); };
  return confinement.access_to(trail.target) || std::ranges::any_of(trail.steps, can_replace);
}

}  // namespace

CoverWatch::CoverWatch(const std::vector<std::string>& hidden) {
  for (const std::string& path : hidden) {
    const Trail& trail = hidden_.emplace_back(path, follow(path)).trail;
    for (const std::string& step : trail.steps) {
      remember(step);
    }
    remember(trail.target);
  }
}

void CoverWatch::remember(const std::string& name) {
  if (steps_.contains(name)) return;
  // Closing a descriptor of this kind releases none of SQLite's locks.
  base::Descriptor pin(::open(name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  if (!pin && (errno == EMFILE || errno == ENFILE)) base::throw_errno("watching " + name);
  const Identity identity = pin ? identify(pin.get(), "") : Identity();
  steps_.emplace(name, Step{identity, std::move(pin)});
}

std::optional<CoverWatch::Exposure> CoverWatch::exposure(const Confinement& confinement) const {
  std::set<std::string_view> changed;
  for (const auto& [name, step] : steps_) {
    if (identify(AT_FDCWD, name) != step.identity) changed.insert(name);
  }
  if (changed.empty()) return std::nullopt;

  const auto has_changed = [&](const std::string& name) { return changed.contains(name); };
  for (const auto& [path, before] : hidden_) {
    if (!has_changed(before.target) && std::ranges::none_of(before.steps, has_changed)) continue;
    if (can_reach(confinement, follow(path))) return Exposure{path, !before.exists};
  }
  return std::nullopt;
}

}  // namespace mantlet::jail
