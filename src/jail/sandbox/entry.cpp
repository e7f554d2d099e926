// mantlet-entry.so: joining.h, for a Python zygote. Each function returns null, or why it failed.

#include <sys/stat.h>

#include <functional>

#include "jail/namespaces.h"
#include "jail/sandbox/joining.h"

namespace mantlet::jail {
namespace {

const char* attempt(const std::function<void()>& steps) {
  static std::string reason;
  try {
    steps();
    return nullptr;
  } catch (const std::exception& failure) {
    reason = failure.what();
    return reason.c_str();
  }
}

// /proc/self/exe leads to the host's file, past every mount, and Landlock does not stop chmod.
void refuse_own_executable(Account guest) {
  struct stat status{};
  base::checked(::stat("/proc/self/exe", &status), "examining the interpreter");
  if (status.st_uid != guest.user) return;
  throw std::runtime_error("the interpreter's loader belongs to this user. Use the system's");
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const char* mantlet_join(int pidfd, int channel,
                                                                   std::uint64_t cpus) {
  return attempt([&] {
    refuse_own_executable(Account::for_sandboxes());
    join_sandbox(base::Descriptor(pidfd), channel, cpus);
  });
}

extern "C" [[gnu::visibility("default")]] const char* mantlet_confine(std::uint64_t memory_bytes,
                                                                      std::uint64_t processes) {
  return attempt([&] { confine_self({.memory_bytes = memory_bytes, .processes = processes}); });
}

}  // namespace mantlet::jail
