// Does one thing that a shell cannot, and prints "ok" or why it failed: jail_probe ACTION [TARGET]

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/random.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace {

int number_in(const char* text) {
  return static_cast<int>(std::strtol(text, nullptr, 10));
}

template <typename Address>
int connect_to(int family, const Address& address) {
  const int socket = ::socket(family, SOCK_STREAM, 0);
  if (socket < 0) return socket;
  return ::connect(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

int slow_down(std::string_view action, pid_t process) {
  if (action == "nice") return ::setpriority(PRIO_PROCESS, static_cast<id_t>(process), 19);
  if (action == "idle") {
    const sched_param none{};
    return ::sched_setscheduler(process, SCHED_IDLE, &none);
  }
  if (action == "idle-disk") {
    constexpr int kOneProcess = 1;
    constexpr int kIdleClass = 3 << 13;
    return static_cast<int>(::syscall(SYS_ioprio_set, kOneProcess, process, kIdleClass));
  }
  if (action == "pin") {
    cpu_set_t processors;
    ::sched_getaffinity(0, sizeof processors, &processors);
    return ::sched_setaffinity(process, sizeof processors, &processors);
  }
  errno = EINVAL;
  return -1;
}

int attempt(std::string_view action, const char* target) {
  int pair[2];
  if (action == "tcp") {
    const auto port = static_cast<in_port_t>(number_in(target));
    return connect_to(AF_INET, sockaddr_in{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}});
  }
  if (action == "unix") {
    sockaddr_un address{AF_UNIX, {}};
    std::strncpy(address.sun_path, target, sizeof address.sun_path - 1);
    return connect_to(AF_UNIX, address);
  }
  if (action == "stream-pair") return ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair);
  if (action == "datagram-pair") return ::socketpair(AF_UNIX, SOCK_DGRAM, 0, pair);
  if (action == "inet-pair") return ::socketpair(AF_INET, SOCK_STREAM, 0, pair);
  if (action == "open-truncating") return ::open(target, O_RDONLY | O_TRUNC);
  if (action == "call")
    return static_cast<int>(::syscall(number_in(target), -1, -1, -1, -1, -1, -1));
  if (action == "move") return ::rename(target, "moved");
  if (action == "entropy") {
    int bits = 0;
    const int device = ::open(target, O_RDONLY);
    return device < 0 ? device : ::ioctl(device, RNDGETENTCNT, &bits);
  }
  if (action == "unshare") return ::unshare(CLONE_NEWUSER);
  if (action == "truncate") return ::truncate(target, 0);
  if (action == "limits") {
    rlimit limit{};
    return ::prlimit(number_in(target), RLIMIT_NOFILE, nullptr, &limit);
  }
  if (action == "descriptors") {
    for (int number = 0; number < 1024; ++number) {
      if (::fcntl(number, F_GETFD) >= 0) std::printf("%d ", number);
    }
    return 0;
  }
  return slow_down(action, number_in(target));
}

}  // namespace

int main(int count, char** arguments) {
  const bool worked = count > 1 && attempt(arguments[1], count > 2 ? arguments[2] : "") >= 0;
  std::fputs(worked ? "ok" : std::strerror(errno), stdout);
}
