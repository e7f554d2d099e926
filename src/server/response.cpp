#include "server/response.h"

#include <format>

namespace mantlet::server {

// Compact JSON has no line break, so nothing in it can end the event.
std::string as_frame(std::string_view name, std::string_view json) {
  return std::format("event: {}\ndata: {}\n\n", name, json);
}

Response::Response(Exchange& exchange)
    : exchange_(exchange),
      headers_{{"Cache-Control", "no-store"}, {"X-Content-Type-Options", "nosniff"}} {}

void Response::set_header(std::string name, std::string value) {
  if (value.find_first_of("\r\n") != std::string::npos) {
    throw std::logic_error("The header " + name + " holds a line break.");
  }
  headers_.emplace_back(std::move(name), std::move(value));
}

void Response::set_json_text(std::string body, int status) {
  json_text_ = std::move(body);
  status_ = status;
}

void Response::event(std::string_view name, const Json& data) {
  if (wants_events_) frame(as_frame(name, data.dump()));
}

void Response::frame(std::string_view text) {
  try {
    send_frame(text);
  } catch (const ClientGone&) {  // NOLINT(bugprone-empty-catch): the stop token has fired.
  }
}

bool Response::revalidate(const std::string& etag) {
  std::erase_if(headers_, [](const auto& header) { return header.first == "Cache-Control"; });
  set_header("Cache-Control", "no-cache");
  set_header("ETag", etag);
  if (exchange_.header("If-None-Match").value_or("").contains(etag)) status_ = 304;
  return status_ == 304;
}

void Response::begin(std::string_view content_type, std::uint64_t length) {
  start(content_type, length);
}

void Response::write(std::string_view piece) {
  exchange_.write(piece);
}

void Response::begin_relay(int status, const Headers& headers,
                           std::optional<std::uint64_t> length) {
  status_ = status;
  state_ = State::Bytes;
  relays_events_ = !length;
  exchange_.begin_reply(status, headers, length);
}

// An `error` event can follow only a whole one.
void Response::relay(std::string_view piece) {
  exchange_.write(piece);
  state_ = relays_events_ && piece.ends_with("\n\n") ? State::Events : State::Bytes;
}

void Response::finish() {
  const bool is_error = status_ >= 400;
  if (json_text_.empty()) {
    const bool is_bodiless = status_ == 202 || status_ == 304;
    if (state_ == State::Fresh) exchange_.begin_reply(is_bodiless ? status_ : 204, headers_, 0);
  } else if (state_ == State::Events || (wants_events_ && !is_error)) {
    send_frame(as_frame(is_error ? "error" : "result", json_text_));
  } else {
    start("application/json", json_text_.size());
    exchange_.write(json_text_);
  }
  exchange_.end_reply();
}

void Response::start(std::string_view content_type, std::optional<std::uint64_t> length) {
  if (state_ != State::Fresh) throw std::logic_error("A handler replied twice.");
  state_ = length ? State::Bytes : State::Events;
  set_header("Content-Type", std::string(content_type));
  exchange_.begin_reply(status_, headers_, length);
}

void Response::send_frame(std::string_view text) {
  if (state_ != State::Events) {
    // Else nginx holds events back.
    set_header("X-Accel-Buffering", "no");
    start("text/event-stream", std::nullopt);
  }
  exchange_.write(text);
}

}  // namespace mantlet::server
