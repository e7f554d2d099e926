#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstddef>
#include <thread>

#include "base/descriptor.h"
#include "jail/recent_calls.h"

namespace mantlet::jail {

// Has the kernel report an older version of Landlock to the calling thread and the programs that it
// starts. A ruleset that governs only that version's rights is enforced as that version would.
class OlderLandlock {
 public:
  explicit OlderLandlock(int version)
      : listener_(intercept_question()),
        thread_([this, version](const std::stop_token& stop) { answer(version, stop); }) {}

 private:
  // The interface of seccomp_unotify(2), which is newer than the headers that we build against.
  struct Question {
    __u64 id;
    __u32 process;
    __u32 flags;
    seccomp_data call;
  };
  struct Reply {
    __u64 id;
    __s64 result;
    __s32 error;
    __u32 flags;
  };
  static constexpr unsigned kAskListener = 0x7FC00000;
  static constexpr unsigned kNewListener = 1U << 3;
  static constexpr unsigned long kReceive = _IOWR('!', 0, Question);
  static constexpr unsigned long kSend = _IOWR('!', 1, Reply);

  static base::Descriptor intercept_question() {
    constexpr unsigned kAskForVersion = 1;
    auto code = std::to_array<sock_filter>({
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, kSysLandlockCreateRuleset, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args) + 2 * sizeof(__u64)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, kAskForVersion, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, kAskListener),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    });
    const sock_fprog program{code.size(), code.data()};
    base::checked(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "setting no_new_privs");
    const long listener = ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, kNewListener, &program);
    return base::Descriptor(static_cast<int>(base::checked(listener, "intercepting Landlock")));
  }

  void answer(int version, const std::stop_token& stop) const {
    constexpr int kLookForStopMs = 10;
    while (!stop.stop_requested()) {
      pollfd waiting{listener_.get(), POLLIN, 0};
      Question question{};
      if (::poll(&waiting, 1, kLookForStopMs) <= 0) continue;
      if (::ioctl(listener_.get(), kReceive, &question) != 0) continue;
      Reply reply{.id = question.id, .result = version};
      ::ioctl(listener_.get(), kSend, &reply);
    }
  }

  base::Descriptor listener_;
  std::jthread thread_;
};

}  // namespace mantlet::jail
