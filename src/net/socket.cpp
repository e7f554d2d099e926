#include "net/socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <future>
#include <memory>
#include <system_error>
#include <thread>

#include "net/setback.h"

namespace mantlet::net {
namespace {

using namespace std::chrono_literals;
using enum Failure::Cause;
using Addresses = std::shared_ptr<addrinfo>;

// An address that swallows packets must leave time for the host's others.
constexpr auto kTimeForOneOfSeveral = 2s;
constexpr auto kTimeForLastAddress = 30s;
constexpr int kIdleSecondsBeforeProbing = 60;

std::string last_error() {
  return std::generic_category().message(errno);
}

std::pair<Addresses, int> look_up(const Url& peer, int flags) {
  const addrinfo hints{.ai_flags = flags | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  const std::string port = std::to_string(peer.port);
  const int error = ::getaddrinfo(peer.host.c_str(), port.c_str(), &hints, &first);
  return {error == 0 ? Addresses(first, ::freeaddrinfo) : nullptr, error};
}

// The resolver cannot be interrupted, so it gets a thread that can be left behind.
Addresses resolve(const Url& peer, const Patience& patience) {
  if (Addresses literal = look_up(peer, AI_NUMERICHOST).first) return literal;
  std::packaged_task task([peer] { return look_up(peer, 0); });
  auto answer = task.get_future();
  std::thread(std::move(task)).detach();
  while (answer.wait_for(20ms) != std::future_status::ready)
    patience.check();
  auto [addresses, error] = answer.get();
  if (!addresses) throw Setback(Unreachable, ::gai_strerror(error));
  return addresses;
}

void set_option(int socket, int level, int name, int value) {
  ::setsockopt(socket, level, name, &value, sizeof value);
}

}  // namespace

void Patience::check() const {
  if (stop.stop_requested()) throw Setback(Stopped, "it was cancelled");
  if (base::now() >= due()) throw Setback(TimedOut, "it timed out");
}

Socket::Socket(const Url& peer, const Patience& patience) {
  const Addresses addresses = resolve(peer, patience);
  int error = 0;
  for (const addrinfo* each = addresses.get(); each != nullptr; each = each->ai_next) {
    const int number = ::socket(each->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    socket_ = base::Descriptor(number);
    if (number < 0 ||
        (::connect(number, each->ai_addr, each->ai_addrlen) < 0 && errno != EINPROGRESS)) {
      error = errno;
      continue;
    }
    try {
      const auto share = each->ai_next != nullptr ? kTimeForOneOfSeveral : kTimeForLastAddress;
      await(POLLOUT, {std::min(patience.due(), base::now() + share), patience.stop});
      socklen_t size = sizeof error;
      ::getsockopt(number, SOL_SOCKET, SO_ERROR, &error, &size);
    } catch (const Setback&) {
      patience.check();
      error = ETIMEDOUT;
    }
    if (error != 0) continue;
    set_option(number, IPPROTO_TCP, TCP_NODELAY, 1);
    // A stream with no deadline would otherwise wait for ever for a peer that has vanished.
    set_option(number, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(number, IPPROTO_TCP, TCP_KEEPIDLE, kIdleSecondsBeforeProbing);
    return;
  }
  throw Setback(Unreachable, std::generic_category().message(error));
}

void Socket::send(std::string_view bytes, const Patience& patience) {
  while (!bytes.empty()) {
    const ssize_t count = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN || errno == EINTR) {
      await(POLLOUT, patience);
    } else {
      throw Setback(Broken, last_error());
    }
  }
}

std::size_t Socket::receive(std::span<char> buffer, const Patience& patience) {
  while (true) {
    await(POLLIN, patience);
    const ssize_t count = ::recv(socket_.get(), buffer.data(), buffer.size(), 0);
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno != EAGAIN && errno != EINTR) throw Setback(Broken, last_error());
  }
}

bool Socket::is_quiet() const {
  pollfd source{socket_.get(), POLLIN | POLLRDHUP};
  return ::poll(&source, 1, 0) == 0;
}

void Socket::await(short events, const Patience& patience) {
  // Shutting it down wakes the poll, and tells the peer at once.
  const std::stop_callback interrupt(patience.stop,
                                     [this] { ::shutdown(socket_.get(), SHUT_RDWR); });
  pollfd source{socket_.get(), events};
  for (bool is_ready = false; !is_ready;) {
    patience.check();
    const auto left = std::chrono::ceil<base::Milliseconds>(patience.due() - base::now());
    const auto wait = std::clamp<base::Milliseconds>(left, 0ms, 1h);
    is_ready = ::poll(&source, 1, static_cast<int>(wait.count())) > 0;
  }
  if (patience.stop.stop_requested()) patience.check();
}

}  // namespace mantlet::net
