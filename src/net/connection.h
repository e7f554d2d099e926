#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "net/socket.h"
#include "net/tls.h"

namespace mantlet::net {

// Buffered bytes to and from one origin, plain or encrypted. Throws Setback.
class Connection {
 public:
  Connection(const Url& peer, const Patience& patience, Trust trust = Trust::Authorities);
  Connection(const Connection&) = delete;

  // Empty without TLS.
  std::string certificate_digest() const { return tls_ ? tls_->certificate_digest() : ""; }

  void send(std::string_view bytes, const Patience& patience);
  // At most `max_bytes`, which last until the next call. They are empty at the end.
  std::string_view receive(std::size_t max_bytes, const Patience& patience);

  // Whether it is open, and all that was sent on it has been read.
  bool is_quiet() const;
  // At the end: whether TLS ended without the peer's word, so that more may have been sent.
  bool was_cut_off() const { return tls_ && !tls_->has_peer_closed(); }

 private:
  Socket socket_;
  std::optional<TlsSession> tls_;
  std::array<char, 32 * 1024> buffer_;
  std::string_view unread_;
};

}  // namespace mantlet::net
