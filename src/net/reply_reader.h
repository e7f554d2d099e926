// One HTTP/1.1 reply, read with cpp-httplib's parser. Its client is not used, because that sends a
// request again when a TLS peer closes, rewrites queries, and cannot be stopped while it connects.

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "net/client.h"
#include "net/connection.h"

namespace mantlet::net {

// Throws Setback.
class ReplyReader {
 public:
  // Both must outlive it. `patience` may change meanwhile.
  ReplyReader(Connection& connection, const Patience& patience);
  ~ReplyReader();

  // After a head with `Expect: 100-continue`. Gives the reply, unless the body is wanted first.
  std::optional<Reply> await_continue();
  Reply read_head();
  // Gives it without its framing and compression.
  void read_body(const std::function<void(std::string_view)>& on_piece);

  // Whether the head lets another request follow on the connection.
  bool keeps_alive() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace mantlet::net
