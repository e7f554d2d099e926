#include "net/connection.h"

namespace mantlet::net {

Connection::Connection(const Url& peer, const Patience& patience, Trust trust)
    : socket_(peer, patience) {
  if (peer.is_secure) tls_.emplace(socket_, peer.host, patience, trust);
}

void Connection::send(std::string_view bytes, const Patience& patience) {
  if (tls_) {
    tls_->send(bytes, patience);
  } else {
    socket_.send(bytes, patience);
  }
}

std::string_view Connection::receive(std::size_t max_bytes, const Patience& patience) {
  if (unread_.empty()) {
    const std::size_t count =
        tls_ ? tls_->receive(buffer_, patience) : socket_.receive(buffer_, patience);
    unread_ = {buffer_.data(), count};
  }
  const std::string_view piece = unread_.substr(0, max_bytes);
  unread_.remove_prefix(piece.size());
  return piece;
}

bool Connection::is_quiet() const {
  if (tls_ && (tls_->has_unread() || tls_->has_peer_closed())) return false;
  return unread_.empty() && socket_.is_quiet();
}

}  // namespace mantlet::net
