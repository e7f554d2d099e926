#include "jail/seccomp.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <ranges>

#include "base/remedies.h"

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

sock_filter fail_with(int error) {
  return {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | static_cast<std::uint32_t>(error)};
}

void load_argument(Program& program, const Condition& condition) {
  program.push_back(load(offsetof(seccomp_data, args) + condition.argument * sizeof(__u64)));
  if (condition.mask != ~0U) program.push_back({BPF_ALU | BPF_AND | BPF_K, 0, 0, condition.mask});
}

void append_if_equal(Program& program, std::uint32_t value, const Program& body) {
  program.push_back({BPF_JMP | BPF_JEQ | BPF_K, 0, static_cast<std::uint8_t>(body.size()), value});
  program.append_range(body);
}

// Ends with the number of the call loaded.
Program architecture_check() {
  Program program{load(offsetof(seccomp_data, arch))};
  kill_unless_equal(program, AUDIT_ARCH_X86_64);
  program.push_back(load(offsetof(seccomp_data, nr)));
  return program;
}

// The instructions that judge a call once its number has matched. They always end in a verdict.
Program verdict_of(const Allow& rule) {
  Program program;
  for (const Condition& condition : rule.conditions) {
    load_argument(program, condition);
    kill_unless_equal(program, condition.value);
  }
  program.push_back(kAllow);
  return program;
}

// If a condition does not hold, these end with the number of the call loaded again.
Program verdict_of(const Rule& rule) {
  Program program{rule.error == Rule::kAllowed ? kAllow : fail_with(rule.error)};
  for (const Condition& condition : rule.conditions | std::views::reverse) {
    Program guarded;
    load_argument(guarded, condition);
    append_if_equal(guarded, condition.value, program);
    program = std::move(guarded);
  }
  if (!rule.conditions.empty()) program.push_back(load(offsetof(seccomp_data, nr)));
  return program;
}

}  // namespace

// The numbers of x32 calls have a high bit set, so they match no rule and count as unknown.
Filter::Filter(std::span<const Allow> rules) : program_(architecture_check()) {
  for (const Allow& rule : rules) {
    append_if_equal(program_, static_cast<std::uint32_t>(rule.system_call), verdict_of(rule));
  }
  program_.push_back(kKill);
}

Filter::Filter(std::span<const Rule> rules, long newest_known_call)
    : program_(architecture_check()) {
  for (const Rule& rule : rules) {
    append_if_equal(program_, static_cast<std::uint32_t>(rule.system_call), verdict_of(rule));
  }
  const auto newest = static_cast<std::uint32_t>(newest_known_call);
  program_.append_range(
      Program{{BPF_JMP | BPF_JGT | BPF_K, 0, 1, newest}, fail_with(ENOSYS), kAllow});
}

void Filter::install() const {
  const sock_fprog program{static_cast<unsigned short>(program_.size()),
                           const_cast<sock_filter*>(program_.data())};
  base::required(base::Need::Seccomp, ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program),
                 "installing a seccomp filter");
}

}  // namespace mantlet::jail
