#include "jail/mounts.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>

#include "base/remedies.h"
#include "jail/recent_calls.h"

namespace mantlet::jail {
namespace {

using base::Descriptor;
using base::Need;

// Newer than the kernel headers that we build against.
constexpr unsigned kRecursive = 0x8000;

struct MountAttributes {
  std::uint64_t set;
  std::uint64_t cleared;
  std::uint64_t propagation;
  std::uint64_t user_namespace;
};

Descriptor owned(long result) {
  return Descriptor(static_cast<int>(result));
}

Descriptor open_file_system(const char* type) {
  return owned(base::required(Need::Mounts, ::syscall(SYS_fsopen, type, FSOPEN_CLOEXEC),
                              "making a file system"));
}

void configure(const Descriptor& context, const char* key, const char* value) {
  base::required(Need::Mounts,
                 ::syscall(SYS_fsconfig, context.get(), FSCONFIG_SET_STRING, key, value, 0),
                 "configuring a file system");
}

Descriptor try_to_mount(const Descriptor& context, unsigned attributes) {
  if (::syscall(SYS_fsconfig, context.get(), FSCONFIG_CMD_CREATE, 0, 0, 0) < 0) return {};
  attributes |= MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV;
  return owned(::syscall(SYS_fsmount, context.get(), FSMOUNT_CLOEXEC, attributes));
}

void set_attributes(const Descriptor& mount, unsigned reach, std::uint64_t set) {
  MountAttributes attributes{.set = set};
  base::required(Need::Mounts,
                 ::syscall(kSysMountSetattr, mount.get(), "", AT_EMPTY_PATH | reach, &attributes,
                           sizeof attributes),
                 "restricting a mount with mount_setattr");
}

// In a user namespace, a new /proc must treat access times exactly as the host's does.
unsigned access_times_of_proc() {
  struct statvfs proc{};
  if (::statvfs("/proc", &proc) != 0) return MOUNT_ATTR_RELATIME;
  const unsigned of_folders = (proc.f_flag & ST_NODIRATIME) != 0 ? MOUNT_ATTR_NODIRATIME : 0;
  if ((proc.f_flag & ST_NOATIME) != 0) return of_folders | MOUNT_ATTR_NOATIME;
  if ((proc.f_flag & ST_RELATIME) != 0) return of_folders | MOUNT_ATTR_RELATIME;
  return of_folders | MOUNT_ATTR_STRICTATIME;
}

}  // namespace

Descriptor new_memory_file_system(std::uint64_t bytes, std::uint64_t files) {
  const Descriptor context = open_file_system("tmpfs");
  configure(context, "size", std::to_string(bytes).c_str());
  configure(context, "nr_inodes", std::to_string(files).c_str());
  configure(context, "mode", "0755");
  Descriptor mount = try_to_mount(context, 0);
  if (!mount) base::throw_lacking(Need::Mounts, "mounting a tmpfs");
  return mount;
}

Descriptor new_process_file_system() {
  return try_to_mount(open_file_system("proc"),
                      MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOEXEC | access_times_of_proc());
}

Descriptor copy_mounts(const Descriptor& place) {
  const unsigned flags = OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | kRecursive;
  return owned(base::required(Need::Mounts, ::syscall(SYS_open_tree, place.get(), "", flags),
                              "copying a mount"));
}

void restrict_mounts(const Descriptor& mount, Access access) {
  std::uint64_t attributes = MOUNT_ATTR_NOSUID;
  // A device on a read-only mount can still be written, but its mode cannot be changed.
  if (access != Access::Write) attributes |= MOUNT_ATTR_RDONLY;
  if (access != Access::Device) attributes |= MOUNT_ATTR_NODEV;
  set_attributes(mount, kRecursive, attributes);
}

void make_top_mount_read_only(const Descriptor& mount) {
  set_attributes(mount, 0, MOUNT_ATTR_RDONLY);
}

void attach(const Descriptor& mount, const Descriptor& place) {
  const unsigned flags = MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH;
  base::required(Need::Mounts, ::syscall(SYS_move_mount, mount.get(), "", place.get(), "", flags),
                 "attaching a mount");
}

}  // namespace mantlet::jail
