#include "server/policy_watch.h"

#include <filesystem>
#include <optional>
#include <utility>

#include "base/pause.h"
#include "document/document.h"
#include "policy/policy.h"
#include "server/failure.h"

namespace mantlet::server {
namespace {

namespace fs = std::filesystem;

constexpr base::Milliseconds kInterval{1000};

using Stamp = std::pair<fs::file_time_type, std::uintmax_t>;

Stamp stamp_of(const std::string& path) {
  std::error_code missing;
  return {fs::last_write_time(path, missing), fs::file_size(path, missing)};
}

struct Contents {
  bool operator==(const Contents&) const = default;

  std::string hash;
  // Why there is no hash.
  std::string problem;
};

Contents contents_of(const std::string& path) try {
  return {.hash = policy::Policy(document::Node::read_file(path)).hash()};
} catch (const std::exception& failure) {
  return {.problem = failure.what()};
}

void warn_of(const Contents& contents, const std::string& path) {
  std::string text = path +
                     " has changed. This server still decides by the policy that it loaded, and "
                     "a restart applies the change.";
  if (!contents.problem.empty()) text += " As it is, it would not load: " + contents.problem;
  log_warning(text);
}

}  // namespace

void watch_policy(const std::stop_token& stop, const std::string& path,
                  const std::string& loaded_hash) {
  // A pipe cannot be read again.
  if (std::error_code missing; fs::is_other(path, missing)) return;
  Contents seen{.hash = loaded_hash};
  std::optional<Stamp> stamp;
  while (base::pause(kInterval, stop)) {
    const Stamp latest = stamp_of(path);
    if (std::exchange(stamp, latest) == latest) continue;
    const Contents contents = contents_of(path);
    if (contents != seen && contents.hash != loaded_hash) warn_of(contents, path);
    seen = contents;
  }
}

}  // namespace mantlet::server
