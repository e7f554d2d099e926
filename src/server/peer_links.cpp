#include "server/peer_links.h"

#include <algorithm>
#include <format>

#include "base/crypto.h"
#include "base/text.h"
#include "net/reply_reader.h"

namespace mantlet::server {
namespace {

constexpr base::Milliseconds kTimeToGreet{2000};
constexpr base::Milliseconds kMaxIdleTime{30'000};
constexpr std::size_t kMaxIdleLinks = 64;

}  // namespace

PeerLinks::Link PeerLinks::open(const cluster::Replica& replica, const std::stop_token& stop) try {
  const auto url = net::Url::parse(replica.url);
  if (!url) throw Undelivered("it listens on a Unix socket, and has no --advertise");
  const net::Patience patience{base::now() + kTimeToGreet, stop};
  Link link = take_idle(replica.id);
  if (!link) link = std::make_unique<net::Connection>(*url, patience, net::Trust::CallerVerifies);
  greet(*link, replica.id, *url, patience);
  return link;
} catch (const net::Failure& failure) {
  throw Undelivered(failure.what());
}

void PeerLinks::greet(net::Connection& link, const std::string& replica_id, const net::Url& url,
                      const net::Patience& patience) const {
  const std::string nonce = base::to_hex(base::random_bytes(16));
  const std::string target = std::format("{}?{}", kGreetingPath, nonce);
  link.send(std::format("GET {} HTTP/1.1\r\nHost: {}\r\n{}: {}\r\n\r\n", target, url.authority(),
                        kMarkHeader, marks_.mark(Sender::Replica, replica_id, "GET", target)),
            patience);
  const net::Reply reply = net::ReplyReader(link, patience).read_head();
  const std::string expected = marks_.proof(replica_id, target, link.certificate_digest());
  if (!base::equal_secrets(reply.header(kProofHeader).value_or(""), expected)) {
    throw Undelivered("something else answers at its address");
  }
}

PeerLinks::Link PeerLinks::take_idle(const std::string& replica_id) {
  const std::lock_guard lock(mutex_);
  const base::Instant oldest = base::now() - kMaxIdleTime;
  std::erase_if(idle_, [&](const Idle& each) {
    return each.since < oldest || (each.replica_id == replica_id && !each.link->is_quiet());
  });
  const auto found = std::ranges::find_last(idle_, replica_id, &Idle::replica_id).begin();
  if (found == idle_.end()) return nullptr;
  Link link = std::move(found->link);
  idle_.erase(found);
  return link;
}

void PeerLinks::keep(const cluster::Replica& replica, Link link) {
  const std::lock_guard lock(mutex_);
  if (idle_.size() == kMaxIdleLinks) idle_.erase(idle_.begin());
  idle_.emplace_back(replica.id, base::now(), std::move(link));
}

}  // namespace mantlet::server
