// One request and its reply, as the transport offers them. Handlers use Request and Response.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace mantlet::server {

using Headers = std::vector<std::pair<std::string, std::string>>;

// The connection broke or stalled, so there is nobody to tell. Handlers let it pass.
struct ClientGone : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Its functions block, and throw ClientGone.
class Exchange {
 public:
  virtual ~Exchange() = default;

  virtual std::string_view method() const = 0;
  // The path and the query, as they were sent.
  virtual std::string_view target() const = 0;
  virtual std::optional<std::string_view> header(std::string_view name) const = 0;
  virtual Headers headers() const = 0;
  // Absent if the body comes in chunks.
  virtual std::optional<std::uint64_t> content_length() const = 0;
  // Returns 0 at the end of the body. Throws Error if that is malformed.
  virtual std::size_t read(std::span<char> buffer) = 0;

  // Without a `length`, the body goes in chunks. The head leaves with the first piece.
  virtual void begin_reply(int status, const Headers& headers,
                           std::optional<std::uint64_t> length) = 0;
  virtual void write(std::string_view piece) = 0;
  // A reply that is not ended closes the connection, so the client knows that it is incomplete.
  virtual void end_reply() = 0;

  // From here on the connection is not closed to make room for another.
  virtual void note_authenticated() = 0;
  // Before the reply. Another request follows at once, and is taken even if the server is stopping.
  virtual void expect_another() = 0;

  // Fires when the server will wait no longer for the requests in progress.
  virtual std::stop_token server_stop() const = 0;
  // Fires then too, or when the client leaves.
  virtual std::stop_token stop() const = 0;
};

}  // namespace mantlet::server
