#include "jail/landlock.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>

#include "base/remedies.h"
#include "jail/paths.h"
#include "jail/place.h"
#include "jail/recent_calls.h"

namespace mantlet::jail {
namespace {

using base::Descriptor;
using base::Need;

// All of this is newer than the kernel headers that we build against.
constexpr unsigned kAskForVersion = 1;
constexpr int kPathBeneathRule = 1;

using Rights = std::uint64_t;
constexpr Rights kExecute = 1U << 0;
constexpr Rights kWriteFile = 1U << 1;
constexpr Rights kReadFile = 1U << 2;
constexpr Rights kListFolder = 1U << 3;
constexpr Rights kMakeDevices = (1U << 6) | (1U << 11);
constexpr Rights kMoveBetweenFolders = 1U << 13;
constexpr Rights kTruncate = 1U << 14;
constexpr Rights kControlDevice = 1U << 15;
constexpr Rights kRightsOfVersion1 = kMoveBetweenFolders - 1;
constexpr Rights kRightsOfFiles = kExecute | kWriteFile | kReadFile | kTruncate | kControlDevice;
constexpr std::uint64_t kScopeAbstractSocketsAndSignals = 0b11;

struct RulesetAttributes {
  Rights files;
  std::uint64_t network;
  std::uint64_t scopes;
};

struct [[gnu::packed]] PathBeneath {
  Rights allowed;
  std::int32_t place;
};

Rights rights_of(Access access) {
  if (access == Access::Read) return kExecute | kReadFile | kListFolder;
  if (access == Access::Device) return kReadFile | kWriteFile | kTruncate | kControlDevice;
  return ~kMakeDevices;
}

// The rights to networks and Unix sockets are left ungoverned: the seccomp filter refuses to make
// a socket of a kind that is not granted, on every kernel.
class Ruleset {
 public:
  explicit Ruleset(std::span<const std::string> hidden) {
    for (const std::string& path : hidden) {
      hidden_.push_back(follow(path).target);
    }
    const int version = landlock_version();
    if (version >= kLandlockMoves) governed_ |= kMoveBetweenFolders;
    if (version >= kLandlockTruncation) governed_ |= kTruncate;
    if (version >= kLandlockDeviceControl) governed_ |= kControlDevice;
    RulesetAttributes attributes{.files = governed_};
    if (version >= kLandlockSignals) attributes.scopes = kScopeAbstractSocketsAndSignals;
    const long created = ::syscall(kSysLandlockCreateRuleset, &attributes, sizeof attributes, 0);
    ruleset_ = Descriptor(
        static_cast<int>(base::required(Need::Landlock, created, "creating a Landlock ruleset")));
  }

  // Landlock has no exceptions, so a folder that holds a hidden file is granted entry by entry.
  void allow(const std::string& path, Rights rights) const {
    const auto covers = [&](const std::string& hidden) { return is_within(path, hidden); };
    const auto is_inside = [&](const std::string& hidden) { return is_within(hidden, path); };
    if (std::ranges::any_of(hidden_, covers)) return;
    if (std::ranges::none_of(hidden_, is_inside)) return add_rule(path, rights);

    add_rule(path, kListFolder);
    std::error_code unreadable;
    for (const auto& entry : std::filesystem::directory_iterator(path, unreadable)) {
      allow(entry.path(), rights);
    }
  }

  void enter() const {
    base::required(Need::Landlock, ::syscall(kSysLandlockRestrictSelf, ruleset_.get(), 0),
                   "entering a Landlock ruleset");
  }

 private:
  void add_rule(const std::string& path, Rights rights) const {
    const Descriptor place = open_without_links(path);
    if (!place) return;
    if (type_of(place) != S_IFDIR) rights &= kRightsOfFiles;
    PathBeneath rule{rights & governed_, place.get()};
    if (rule.allowed == 0) return;
    base::required(Need::Landlock,
                   ::syscall(kSysLandlockAddRule, ruleset_.get(), kPathBeneathRule, &rule, 0),
                   "adding a Landlock rule");
  }

  std::vector<std::string> hidden_;
  Rights governed_ = kRightsOfVersion1;
  Descriptor ruleset_;
};

}  // namespace

int landlock_version() {
  return static_cast<int>(
      std::max(0L, ::syscall(kSysLandlockCreateRuleset, nullptr, 0, kAskForVersion)));
}

void enter_landlock(std::span<const Grant> grants, std::span<const std::string> hidden) {
  const Ruleset ruleset(hidden);
  for (const Grant& grant : grants) {
    ruleset.allow(grant.path, rights_of(grant.access));
  }
  ruleset.enter();
}

}  // namespace mantlet::jail
