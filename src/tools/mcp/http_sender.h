// Sends requests to one server with its token, and knows the credentials that it has been shown.

#pragma once

#include <mutex>

#include "net/client.h"
#include "tools/http/echo_filter.h"
#include "tools/mcp/settings.h"

namespace mantlet::tools {

// Safe to share between threads.
class HttpSender {
 public:
  // What to do if a new token is refused too. A server may refuse only what is optional.
  enum class Refusal { AskForSignIn, Return };

  explicit HttpSender(const McpEndpoint& endpoint);

  // A request that is refused for its token has had no effect, so it is sent again with a new one.
  // Throws net::Failure, Error or SignInRequired.
  net::Reply send(net::Request request, const net::Client::OnPiece& on_piece, Refusal refusal,
                  const std::stop_token& stop);

  http::EchoFilter echoes() const;

 private:
  void note(const std::string& authorization);

  const McpEndpoint& endpoint_;
  net::Client client_;
  mutable std::mutex mutex_;
  // The newest comes last.
  net::Headers tokens_;
  http::EchoFilter echoes_;
};

}  // namespace mantlet::tools
