#include "run/workers/pool.h"

#include <sys/socket.h>

#include <algorithm>
#include <system_error>

#include "wire/messages.h"

namespace mantlet::run {
namespace {

constexpr std::size_t kSpares = 2;
// Few enough that the socket always has room for them.
constexpr std::size_t kMaxOpenOrders = 16;

}  // namespace

Pool::Zygote::Zygote(const std::string& program, const Poller& poller, std::uint64_t key,
                     std::pair<base::Descriptor, base::Descriptor> sockets)
    : socket(std::move(sockets.first)),
      process(program, sockets.second.get()),
      watch(poller, socket.get(), key) {}

Pool::Pool(std::string program, const Poller& poller, std::uint64_t key)
    : program_(std::move(program)), poller_(poller), key_(key) {}

std::optional<Worker> Pool::take() {
  if (spares_.empty()) return std::nullopt;
  Worker worker = std::move(spares_.front());
  spares_.pop_front();
  return worker;
}

void Pool::order(std::size_t waiting_runs) {
  try {
    if (!zygote_) {
      zygote_ =
          std::make_unique<Zygote>(program_, poller_, key_, base::socket_pair(SOCK_SEQPACKET));
    }
    const std::size_t wanted = std::min(waiting_runs + kSpares, kMaxOpenOrders);
    while (spares_.size() + zygote_->ordered < wanted) {
      // If the zygote has gone, `receive` will find out.
      base::send_packet(zygote_->socket.get(), wire::kWorkerPacket);
      ++zygote_->ordered;
    }
  } catch (const std::system_error& failure) {
    problem_ = failure.what();
  }
}

void Pool::receive() {
  while (zygote_) {
    std::optional<base::Packet> packet = base::receive_packet(zygote_->socket.get());
    if (!packet) return;

    if (packet->text.empty()) {
      // One that has worked before is simply replaced.
      if (!zygote_->has_delivered && !problem_) problem_ = program_ + " ended as it started";
      zygote_.reset();
      spares_.clear();
      return;
    }
    if (zygote_->ordered > 0) --zygote_->ordered;
    if (packet->text != wire::kWorkerPacket) {
      problem_ = std::move(packet->text);
    } else if (packet->descriptors.size() != 2) {
      problem_ = "this process has too many open files";
    } else {
      zygote_->has_delivered = true;
      spares_.push_back({std::move(packet->descriptors[0]),
                         base::ProcessHandle(std::move(packet->descriptors[1]))});
    }
  }
}

}  // namespace mantlet::run
