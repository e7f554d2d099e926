// Tells which request each message of a stdio server belongs to. All of them share one pipe, and a
// log or a question does not name its request.

#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "tools/mcp/link.h"

namespace mantlet::tools {

// Where the messages of one request wait for its caller.
struct Mailbox {
  // Past a limit, notifications are dropped.
  void put(mcp::Message message, std::size_t size);
  mcp::Message take();
  bool has_news() const { return failure || !messages.empty(); }

  const Exchange& exchange;
  std::deque<std::pair<mcp::Message, std::size_t>> messages;
  std::size_t bytes = 0;
  std::optional<Error> failure;
  std::condition_variable changed;
};

// Not safe to share between threads.
class Switchboard {
 public:
  void add(Mailbox& mailbox);
  // If the request is unanswered, the server may go on with it until `doubt_until`.
  void remove(const Mailbox& mailbox, base::Instant doubt_until);

  // Null if there is none, or it cannot be told. A response takes its request off the board.
  Mailbox* route(const mcp::Message& message);
  // For a response that cannot be read. Without an id, it is that of the only open request.
  Mailbox* route_response(const Json& id);

  const std::map<double, Mailbox*>& mailboxes() const { return open_; }

 private:
  struct Abandoned {
    std::string client;
    base::Instant until;
  };

  Mailbox* find(const Json& id) const;
  Mailbox* of_the_only_caller(bool is_log);

  std::map<double, Mailbox*> open_;
  std::map<double, Abandoned> abandoned_;
};

}  // namespace mantlet::tools
