// A client's TLS. OpenSSL sees only memory, so that it can neither block nor raise SIGPIPE.

#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "net/socket.h"

struct ssl_st;
struct x509_st;

namespace mantlet::net {

enum class Trust {
  // The certificate must be the host's, by the word of an authority.
  Authorities,
  // Any certificate passes. The caller must have the peer vouch for its digest before it sends
  // anything of value.
  CallerVerifies,
};

// SHA-256, as raw bytes.
std::string digest_of(const x509_st* certificate);

// Throws Setback.
class TlsSession {
 public:
  // Makes the handshake. `socket` must outlive it.
  TlsSession(Socket& socket, const std::string& host, const Patience& patience, Trust trust);

  std::string certificate_digest() const;

  void send(std::string_view bytes, const Patience& patience);
  // Returns 0 at the end.
  std::size_t receive(std::span<char> buffer, const Patience& patience);

  // Whether the peer itself has said that nothing follows. Anybody can end the TCP connection.
  bool has_peer_closed() const;
  // Whether anything has been taken from the socket that `receive` has not given out.
  bool has_unread() const;

 private:
  void flush(const Patience& patience);
  // Brings what an operation that returned `result` lacked. Returns false at the end.
  bool feed(int result, const Patience& patience);

  Socket& socket_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> session_;
};

}  // namespace mantlet::net
