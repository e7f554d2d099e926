#include "api/policy_files.h"

#include <filesystem>

namespace mantlet::api {
namespace {

namespace fs = std::filesystem;

std::optional<std::string> first_existing(std::initializer_list<fs::path> paths) {
  for (const fs::path& path : paths) {
    std::error_code unreadable;
    if (fs::exists(path, unreadable)) return path.string();
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> find_policy_file(const std::string& directory) {
  return first_existing({fs::path(directory) / "policy.yaml", fs::path(directory) / "dvar.yaml"});
}

std::optional<std::string> choose_lockfile(const policy::Policy& policy,
                                           const std::optional<std::string>& named,
                                           const std::string& policy_path) {
  if (named || !policy.integrity() || !policy.integrity()->requires_lockfile) return named;
  const fs::path here = fs::current_path();
  const fs::path beside = here / fs::path(policy_path).parent_path();
  return first_existing({beside / "mantlet.lock.json", beside / "dvar.lock.json",
                         here / "mantlet.lock.json", here / "dvar.lock.json"});
}

}  // namespace mantlet::api
