// How an MCP server that is reached over HTTP learns who is calling.

#pragma once

#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>

namespace mantlet::tools {

// Only a person can help. The request has had no effect.
struct SignInRequired : std::runtime_error {
  SignInRequired(const std::string& message, std::string id, std::string address)
      : std::runtime_error(message), server_id(std::move(id)), url(std::move(address)) {}

  std::string server_id;
  // Where they can sign in.
  std::string url;
};

// Safe to share between threads. Its functions block, and throw SignInRequired or Error.
class Credentials {
 public:
  virtual ~Credentials() = default;

  // The bearer token to send, if there is one.
  virtual std::optional<std::string> token(const std::stop_token& stop) = 0;

  // The server has answered `sent` with a 401, or a 403 for want of a scope. `challenge` is its
  // WWW-Authenticate. If this returns, `token` has a new one to try.
  virtual void renew(const std::optional<std::string>& sent, std::string_view challenge,
                     const std::stop_token& stop) = 0;
  // The same, for a token that `renew` has only just provided. Another refresh would not help.
  virtual void give_up(const std::optional<std::string>& sent, std::string_view challenge,
                       const std::stop_token& stop) = 0;
};

}  // namespace mantlet::tools
