#include "run/workers/connection.h"

#include <sys/socket.h>

#include <cerrno>

namespace mantlet::run {

Connection::Connection(Worker worker, const Poller& poller, std::uint64_t key,
                       std::size_t max_frame_bytes)
    : worker_(std::move(worker)),
      watch_(poller, worker_.socket.get(), key),
      reader_(max_frame_bytes) {}

void Connection::send(std::string frames) {
  if (unsent_.empty()) {
    unsent_ = std::move(frames);
  } else {
    unsent_ += frames;
  }
  if (unsent_.empty()) return;

  const ssize_t count = ::send(worker_.socket.get(), &unsent_[sent_], unsent_.size() - sent_,
                               MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count >= 0) sent_ += static_cast<std::size_t>(count);
  // Its last words may still be unread, so it is `receive` that reports the end.
  if (count < 0 && (errno == EPIPE || errno == ECONNRESET)) input_was_refused_ = true;
  if (sent_ == unsent_.size() || input_was_refused_) {
    unsent_ = std::string();
    sent_ = 0;
  }
  watch_.include_writability(!unsent_.empty());
}

Connection::Health Connection::receive() {
  const std::span<char> space = reader_.space();
  const ssize_t count = ::recv(worker_.socket.get(), space.data(), space.size(), MSG_DONTWAIT);
  if (count > 0) {
    reader_.commit(static_cast<std::size_t>(count));
    has_spoken_ = true;
    return Health::Open;
  }
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return Health::Open;
  const bool left_input_unread = input_was_refused_ || (count < 0 && errno == ECONNRESET);
  return left_input_unread && !has_spoken_ ? Health::Stillborn : Health::Closed;
}

}  // namespace mantlet::run
