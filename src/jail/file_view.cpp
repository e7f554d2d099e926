// The view is built on a tmpfs that is the working folder until it becomes the root, so an
// absolute path names the host's file and a relative one the view's. Every mount point is made
// before anything of the host's is attached, so nothing is ever created in the host's folders.

#include "jail/file_view.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <set>

#include "base/remedies.h"
#include "jail/landlock.h"
#include "jail/mounts.h"
#include "jail/paths.h"
#include "jail/place.h"

namespace mantlet::jail {
namespace {

using base::checked;
using base::Descriptor;
using base::Need;
using base::required;

constexpr std::pair<const char*, const char*> kDescriptorLinks[] = {
    {"/dev/fd", "/proc/self/fd"},
    {"/dev/stdin", "/proc/self/fd/0"},
    {"/dev/stdout", "/proc/self/fd/1"},
    {"/dev/stderr", "/proc/self/fd/2"},
};

// What hidden paths are covered with. Nobody without a capability can open them.
constexpr const char* kSealedFile = "/dev/.sealed-file";
constexpr const char* kSealedFolder = "/dev/.sealed-folder";
// Many programs load the .env of their folder unasked, and fail if they cannot open it.
constexpr const char* kEmptyFile = "/dev/.empty-file";

std::string in_view(const std::string& path) {
  return '.' + path;
}

Descriptor place_in_view(const std::string& path) {
  Descriptor place = open_without_links(in_view(path));
  if (!place) base::throw_errno("finding " + path + " in the jail");
  return place;
}

// The folders, empty files and links that the mounts stand on.
class Skeleton {
 public:
  // Read-only by default, so that a write beside a root under /tmp fails instead of being lost.
  void add_folder(const std::string& path, mode_t mode = 0555) {
    if (path.empty() || !folders_.insert(path).second) return;
    add_parent(path);
    check(::mkdir(in_view(path).c_str(), mode), path);
  }

  void add_file(const std::string& path, mode_t mode = 0) {
    add_parent(path);
    check(::mknod(in_view(path).c_str(), S_IFREG | mode, 0), path);
  }

  void add_link(const std::string& path, const std::string& destination) {
    add_parent(path);
    check(::symlink(destination.c_str(), in_view(path).c_str()), path);
  }

 private:
  void add_parent(const std::string& path) { add_folder(path.substr(0, path.rfind('/'))); }

  static void check(int result, const std::string& path) {
    if (result < 0 && errno != EEXIST) base::throw_errno("making " + path + " in the jail");
  }

  std::set<std::string> folders_;
};

struct Source {
  const Grant* grant;
  Descriptor place;
};

std::vector<Source> open_sources(const Confinement& confinement, const std::vector<Trail>& hidden) {
  std::vector<Source> sources;
  for (const Grant& grant : confinement.grants) {
    const auto covers = [&](const Trail& trail) { return is_within(grant.path, trail.target); };
    if (std::ranges::any_of(hidden, covers)) continue;
    Descriptor place = open_without_links(grant.path);
    if (place && type_of(place) != S_IFLNK) sources.emplace_back(&grant, std::move(place));
  }
  return sources;
}

void build_skeleton(const Confinement& confinement, const std::vector<Source>& sources,
                    const std::string& working_folder, const Scratch& scratch) {
  const mode_t mask = ::umask(0);
  Skeleton skeleton;
  for (const std::string& folder : scratch.folders) {
    skeleton.add_folder(folder, 0700);
  }
  skeleton.add_folder("/proc");
  skeleton.add_folder(working_folder);
  skeleton.add_folder(kSealedFolder, 0);
  skeleton.add_file(kSealedFile);
  skeleton.add_file(kEmptyFile, 0444);
  for (const auto& [grant, place] : sources) {
    type_of(place) == S_IFDIR ? skeleton.add_folder(grant->path) : skeleton.add_file(grant->path);
  }
  // Links come last, so that nothing above is made through one.
  for (const auto& [path, destination] : kDescriptorLinks) {
    skeleton.add_link(path, destination);
  }
  for (const std::string& link : confinement.links) {
    std::error_code gone;
    const std::string destination = std::filesystem::read_symlink(link, gone);
    if (!gone) skeleton.add_link(link, destination);
  }
  ::umask(mask);
}

void mount_on_itself(const std::string& path) {
  const Descriptor place = place_in_view(path);
  attach(copy_mounts(place), place);
}

void attach_sources(const std::vector<Source>& sources) {
  for (const auto& [grant, place] : sources) {
    const Descriptor mount = copy_mounts(place);
    restrict_mounts(mount, grant->access);
    attach(mount, place_in_view(grant->path));
  }
}

// A mount point can be neither renamed nor removed. So once each step to a protected file is one,
// no other file can be put at its name.
void anchor_steps(const Confinement& confinement, const std::vector<Source>& sources,
                  const std::vector<Trail>& hidden) {
  std::set<std::string> steps;
  for (const Trail& trail : hidden) {
    steps.insert_range(trail.steps);
  }
  for (const auto& [grant, place] : sources) {
    if (confinement.can_replace(grant->path)) steps.insert_range(follow(grant->path).steps);
  }
  for (const std::string& step : steps) {
    if (confinement.can_replace(step)) mount_on_itself(step);
  }
}

const char* seal_for(const std::string& path, const Descriptor& place) {
  if (type_of(place) == S_IFDIR) return kSealedFolder;
  return path.substr(path.rfind('/')).starts_with("/.env") ? kEmptyFile : kSealedFile;
}

void cover(const Confinement& confinement, const std::vector<Trail>& hidden) {
  std::set<std::string> paths;
  for (const Trail& trail : hidden) {
    if (trail.exists && confinement.access_to(trail.target)) paths.insert(trail.target);
  }
  for (const std::string& path : paths) {
    // It is absent if it lies in another hidden folder.
    const Descriptor place = open_without_links(in_view(path));
    if (!place) continue;
    const Descriptor seal = copy_mounts(place_in_view(seal_for(path, place)));
    restrict_mounts(seal, Access::Read);
    attach(seal, place);
  }
}

}  // namespace

void enter_file_view(const Confinement& confinement, const std::string& working_folder,
                     const Scratch& scratch) {
  required(Need::Mounts, ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr),
           "making mounts private");
  std::vector<Trail> hidden;
  std::ranges::transform(confinement.hidden, std::back_inserter(hidden), follow);
  const std::vector<Source> sources = open_sources(confinement, hidden);

  const Descriptor root = new_memory_file_system(scratch.bytes, scratch.files);
  attach(root, open_without_links("/"));
  checked(::fchdir(root.get()), "entering the jail's root");
  build_skeleton(confinement, sources, working_folder, scratch);

  std::ranges::for_each(scratch.folders, mount_on_itself);
  if (const Descriptor proc = new_process_file_system()) attach(proc, place_in_view("/proc"));
  attach_sources(sources);
  anchor_steps(confinement, sources, hidden);
  cover(confinement, hidden);
  make_top_mount_read_only(root);

  required(Need::Mounts, ::syscall(SYS_pivot_root, ".", "."), "changing the root");
  required(Need::Mounts, ::umount2(".", MNT_DETACH), "detaching the host's files");
}

void add_landlock_within_view(const Confinement& confinement, const Scratch& scratch) {
  // The first version lets no file be moved to another folder, which programs do not expect.
  if (landlock_version() < kLandlockMoves) return;
  std::vector<Grant> grants{{"/", Access::Read}};
  for (const std::string& folder : scratch.folders) {
    grants.emplace_back(folder, Access::Write);
  }
  std::ranges::copy_if(confinement.grants, std::back_inserter(grants),
                       [](const Grant& grant) { return grant.access != Access::Read; });
  enter_landlock(grants);
}

}  // namespace mantlet::jail
