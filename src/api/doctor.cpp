#include "api/doctor.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <functional>
#include <system_error>

#include "api/commands.h"
#include "api/host.h"
#include "base/process.h"
#include "jail/landlock.h"
#include "jail/launch.h"
#include "jail/worker_jail.h"
#include "mantlet/runner.h"

namespace mantlet::api {
namespace {

using Status = Finding::Status;

// Two for each active run and spare worker, and room for the application's own.
constexpr rlim_t kComfortableOpenFiles = 256;

Finding judge(std::string name, bool holds, std::string if_so, std::string if_not,
              std::string remedy) {
  if (holds) return {std::move(name), Status::Ok, std::move(if_so)};
  return {std::move(name), Status::Failure, std::move(if_not), std::move(remedy)};
}

// Returns the wait status of a child that runs `trial`, or -1 if there could be none.
int try_in_child(const std::function<void()>& trial) {
  const pid_t child = ::fork();
  if (child == 0) {
    try {
      trial();
    } catch (const std::exception&) {
      ::_exit(1);
    }
    ::_exit(0);
  }
  int status = -1;
  if (child > 0) ::waitpid(child, &status, 0);
  return status;
}

Finding check_process_control() {
  const int status = try_in_child([] {
    base::close_all_except(STDERR_FILENO);
    if (!base::fork_with_pidfd()) ::_exit(0);
  });
  return judge("processes", status == 0, "workers are held by pidfd and inherit no descriptors",
               "clone with a pidfd, or close_range, is refused",
               "Use Linux 5.9 or later. In a container, use Docker 20.10.10 or later, or allow "
               "clone and close_range in its seccomp profile.");
}

Finding check_seccomp() {
  const int status = try_in_child([] {
    jail::WorkerJail().enter_as_zygote(base::kInheritedSocket);
    ::open("/", O_RDONLY);
  });
  return judge("seccomp", WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS,
               "a jailed process that opens a file is killed", "the jail could not be entered",
               "Use a kernel built with CONFIG_SECCOMP_FILTER. In a container, allow the system "
               "calls seccomp, prctl and capset.");
}

Finding check_file(std::string name, const std::string& path) {
  return judge(std::move(name), ::access(path.c_str(), X_OK) == 0, path,
               path + " is missing or cannot be executed",
               "Install again with `make install`, on a file system that is not mounted noexec.");
}

// Runs a program, and compares its result or its error's message with what is expected.
Finding check_run(Runner& runner, std::string name, const RunInput& input,
                  std::string_view expected, std::string promise) {
  const RunResult result = runner.run(input);
  const auto* failed = std::get_if<Failed>(&result.outcome);
  const std::string got = failed != nullptr
                              ? failed->error.message
                              : std::get<Completed>(result.outcome).value.value_or(Json()).dump();
  return judge(std::move(name), got.contains(expected), std::move(promise), got,
               "Fix the failures above. If there are none, check the limits on processes and "
               "memory (ulimit -u, ulimit -v, and the container's).");
}

// Programs run without either of these two, and commands with either, so they only warn.
Finding check_namespaces() {
  const auto obstacle = jail::obstacle_to(jail::Tier::Namespaces, installed_jailer());
  if (!obstacle) return {"namespaces", Status::Ok, "commands get their own files and processes"};
  return {"namespaces", Status::Warning, "commands have only Landlock and seccomp: " + *obstacle,
          "Use Linux 5.12 or later with user.max_user_namespaces above 0. On Ubuntu 24.04, give "
          "mantlet-jailer an AppArmor profile with `userns`. In a container, use seccomp and "
          "AppArmor profiles that allow user namespaces and mounts."};
}

Finding check_landlock() {
  const auto obstacle = jail::obstacle_to(jail::Tier::Landlock, installed_jailer());
  if (!obstacle) {
    return {"landlock", Status::Ok,
            "version " + std::to_string(jail::landlock_version()) + " confines commands"};
  }
  return {"landlock", Status::Warning, "commands run only with namespaces: " + *obstacle,
          "Use Linux 5.13 or later with landlock in its lsm= list. In a container, allow the "
          "landlock system calls (Docker 23 does) and keep /tmp writable."};
}

Finding check_open_files() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const std::string detail = "the limit is " + std::to_string(limit.rlim_cur);
  if (limit.rlim_cur >= kComfortableOpenFiles) return {"open files", Status::Ok, detail};
  return {"open files", Status::Warning, detail + ", too few for 64 runs at once",
          "Raise it: ulimit -n 1024"};
}

}  // namespace

std::vector<Finding> examine_host() {
  std::vector<Finding> findings{check_process_control(), check_seccomp(),
                                check_file("worker", installed_worker())};
  Runner runner;
  findings.push_back(check_run(runner, "run", {.source = "const n: number = 6; return n * 7"}, "42",
                               "a TypeScript program runs in the jail"));
  findings.push_back(check_run(runner, "deadline",
                               {.source = "for (;;);", .limits = {.timeout_ms = 50}}, "timed out",
                               "an endless loop is killed"));
  findings.push_back(check_run(
      runner, "memory",
      {.source = "new Uint8Array(2 ** 25)", .limits = {.memory_limit_bytes = 16 * 1024 * 1024}},
      "out of memory", "an allocation beyond the limit is refused"));
  findings.push_back(check_file("jailer", installed_jailer()));
  findings.push_back(check_namespaces());
  findings.push_back(check_landlock());
  findings.push_back(check_open_files());
  return findings;
}

}  // namespace mantlet::api
