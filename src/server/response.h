#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "mantlet/json.h"
#include "server/exchange.h"

namespace mantlet::server {

// A handler ends with `json`, or with `begin` and `write`, or with neither for a 204. Writing
// blocks while the client is slow, and is for one thread at a time.
class Response {
 public:
  using Witness = std::function<void(int status, const std::string& json)>;

  Response(Exchange& exchange, bool wants_events)
      : exchange_(exchange), wants_events_(wants_events) {}

  void set_header(std::string name, std::string value);

  // For a client that wants events, this is the last: `result`, or `error` from status 400.
  void json(const Json& body, int status = 200);
  void json_text(const std::string& body, int status = 200);

  // Whether the route offers server-sent events, and the client accepts them.
  bool wants_events() const { return wants_events_; }
  // Does nothing unless `wants_events`. It never throws: a client that has left fires the
  // request's stop token.
  void event(std::string_view name, const Json& data);

  // A 200 of exactly `length` bytes. These throw ClientGone.
  void begin(std::string_view content_type, std::uint64_t length);
  void write(std::string_view piece);

  // The rest is for the dispatcher.

  // `witness` sees a JSON reply before the client does.
  void set_witness(Witness witness) { witness_ = std::move(witness); }
  bool can_send_json() const { return state_ == State::Fresh || state_ == State::Events; }
  void finish();

 private:
  enum class State { Fresh, Events, Bytes, Ended };

  void send_event(std::string_view name, std::string_view data);

  Exchange& exchange_;
  bool wants_events_;
  State state_ = State::Fresh;
  Headers headers_;
  Witness witness_;
};

}  // namespace mantlet::server
