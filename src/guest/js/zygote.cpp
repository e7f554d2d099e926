#include "guest/js/zygote.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "base/process.h"
#include "wire/messages.h"

namespace mantlet::guest {
namespace {

constexpr int kHost = base::kInheritedSocket;

void fork_worker(const std::function<void(int)>& become_worker) {
  auto [host_end, worker_end] = base::socket_pair(SOCK_STREAM);
  if (const auto pidfd = base::fork_with_pidfd()) {
    base::send_packet(kHost, wire::kWorkerPacket, std::array{host_end.get(), pidfd->get()});
    return;
  }
  ::close(kHost);
  host_end = {};
  try {
    become_worker(worker_end.get());
  } catch (const std::exception&) {
    ::_exit(1);
  }
  ::_exit(0);
}

}  // namespace

void serve_forks(const std::function<void(int)>& become_worker) {
  char request = 0;
  while (TEMP_FAILURE_RETRY(::recv(kHost, &request, 1, 0)) > 0) {
    try {
      fork_worker(become_worker);
    } catch (const std::system_error& failure) {
      base::send_packet(kHost, failure.what());
    }
  }
}

}  // namespace mantlet::guest
