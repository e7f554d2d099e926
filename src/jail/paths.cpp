#include "jail/paths.h"

#include <algorithm>
#include <filesystem>
#include <ranges>

namespace mantlet::jail {
namespace {

namespace fs = std::filesystem;

// The kernel's own limit.
constexpr std::size_t kMaxLinks = 40;

// So that the first name of `path` is on top.
void push_names(std::vector<std::string>& stack, std::string_view path) {
  const auto bottom = std::ssize(stack);
  for (const auto name : std::views::split(path, '/')) {
    if (!name.empty() && std::string_view(name) != ".") stack.emplace_back(std::string_view(name));
  }
  std::reverse(stack.begin() + bottom, stack.end());
}

}  // namespace

bool is_within(std::string_view path, std::string_view root) {
  if (!path.starts_with(root)) return false;
  return root == "/" || path.size() == root.size() || path[root.size()] == '/';
}

Trail follow(const std::string& absolute_path) {
  Trail trail;
  std::string& here = trail.target;
  const auto go_up = [&] { here.resize(here.empty() ? 0 : here.rfind('/')); };
  std::vector<std::string> names;
  push_names(names, absolute_path);
  while (!names.empty()) {
    const std::string name = std::move(names.back());
    names.pop_back();
    if (name == "..") {
      go_up();
      continue;
    }
    here += '/' + name;
    struct stat status{};
    if (!trail.exists || trail.links.size() > kMaxLinks || ::lstat(here.c_str(), &status) != 0) {
      trail.exists = false;
      continue;
    }
    trail.steps.push_back(here);
    if (!S_ISLNK(status.st_mode)) continue;

    trail.links.push_back(here);
    const fs::path destination = fs::read_symlink(here);
    go_up();
    if (destination.is_absolute()) here.clear();
    push_names(names, destination.native());
  }
  if (here.empty()) here = "/";
  return trail;
}

FileIdentity FileIdentity::of(const struct stat& status) {
  return {status.st_dev, status.st_ino, status.st_size,
          status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec};
}

}  // namespace mantlet::jail
