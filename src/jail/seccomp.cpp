#include "jail/seccomp.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstddef>

#include "base/descriptor.h"

#ifndef __x86_64__
#error "The seccomp filters have been reviewed and tested only for x86-64."
#endif

namespace mantlet::jail {
namespace {

using Program = std::vector<sock_filter>;

constexpr sock_filter kAllow{BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW};
constexpr sock_filter kKill{BPF_RET | BPF_K, 0, 0, SECCOMP_RET_KILL_PROCESS};

sock_filter load(std::size_t offset) {
  return {BPF_LD | BPF_W | BPF_ABS, 0, 0, static_cast<std::uint32_t>(offset)};
}

void kill_unless_equal(Program& program, std::uint32_t value) {
  program.push_back({BPF_JMP | BPF_JEQ | BPF_K, 1, 0, value});
  program.push_back(kKill);
}

// The instructions that judge a call once its number has matched. They always end in a verdict.
Program verdict_of(const Allow& rule) {
  Program program;
  for (const Condition& condition : rule.conditions) {
    program.push_back(load(offsetof(seccomp_data, args) + condition.argument * sizeof(__u64)));
    if (condition.mask != ~0U) program.push_back({BPF_ALU | BPF_AND | BPF_K, 0, 0, condition.mask});
    kill_unless_equal(program, condition.value);
  }
  program.push_back(kAllow);
  return program;
}

}  // namespace

Filter::Filter(std::span<const Allow> rules) {
  program_.push_back(load(offsetof(seccomp_data, arch)));
  kill_unless_equal(program_, AUDIT_ARCH_X86_64);

  // The numbers of x32 calls have a high bit set, so they match no rule.
  program_.push_back(load(offsetof(seccomp_data, nr)));
  for (const Allow& rule : rules) {
    const Program verdict = verdict_of(rule);
    program_.push_back({BPF_JMP | BPF_JEQ | BPF_K, 0, static_cast<std::uint8_t>(verdict.size()),
                        static_cast<std::uint32_t>(rule.system_call)});
    program_.append_range(verdict);
  }
  program_.push_back(kKill);
}

void Filter::install() const {
  const sock_fprog program{static_cast<unsigned short>(program_.size()),
                           const_cast<sock_filter*>(program_.data())};
  base::checked(::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program),
                "installing a seccomp filter (the kernel needs CONFIG_SECCOMP_FILTER, and a "
                "container must allow the seccomp system call)");
}

}  // namespace mantlet::jail
