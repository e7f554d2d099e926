// The only file that sees Boost.

#include "server/connection.h"

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <format>

#include "mantlet/error.h"
#include "server/failure.h"

namespace mantlet::server {
namespace {

namespace http = boost::beast::http;
using namespace std::chrono_literals;
using Phase = Line::Phase;

constexpr base::Milliseconds kClosingPatience = 10s;
constexpr std::size_t kMaxHeadBytes = 32 * 1024;
constexpr std::size_t kHeadPieceBytes = 4 * 1024;
constexpr std::size_t kBodyPieceBytes = 64 * 1024;
constexpr std::size_t kLeastProgressBytes = 16 * 1024;

Error malformed(const std::string& why) {
  return Error("The request is not valid HTTP: " + why + ".", "request.malformed");
}

class HttpExchange final : public Exchange {
 public:
  HttpExchange(Line& line, Stream& stream, boost::beast::flat_buffer& input, Patience patience)
      : line_(line), stream_(stream), input_(input), patience_(patience) {
    parser_.header_limit(kMaxHeadBytes);
    // Each route has its own.
    parser_.body_limit(boost::none);
  }

  // Throws Error for one that is malformed.
  void read_head() {
    if (input_.size() == 0) receive(kHeadPieceBytes, base::now() + patience_.idle);
    const base::Instant deadline = base::now() + patience_.stall;
    while (!parser_.is_header_done()) {
      if (needs_more_after_parsing()) receive(kHeadPieceBytes, deadline);
    }
    // A proxy in front might see the body end elsewhere.
    const bool is_ambiguous =
        parser_.get().count(http::field::transfer_encoding) > (parser_.chunked() ? 1U : 0U);
    if (is_ambiguous) throw malformed("its Transfer-Encoding is not chunked");
    if (parser_.get().count(http::field::host) > 1) throw malformed("it has two Host headers");
    is_sound_ = true;
    awaits_continue_ = boost::beast::iequals(header("Expect").value_or(""), "100-continue");
  }

  bool leaves_connection_usable() const { return has_ended_ && keeps_alive_; }
  bool expects_another() const { return expects_another_; }

  std::string_view method() const override { return parser_.get().method_string(); }
  std::string_view target() const override { return parser_.get().target(); }

  std::optional<std::string_view> header(std::string_view name) const override {
    const auto found = parser_.get().find(name);
    if (found == parser_.get().end()) return std::nullopt;
    return std::string_view(found->value());
  }

  Headers headers() const override {
    Headers all;
    for (const auto& field : parser_.get()) {
      all.emplace_back(field.name_string(), field.value());
    }
    return all;
  }

  std::optional<std::uint64_t> content_length() const override {
    if (parser_.chunked()) return std::nullopt;
    return parser_.content_length().value_or(0);
  }

  std::size_t read(std::span<char> buffer) override {
    if (std::exchange(awaits_continue_, false)) send("HTTP/1.1 100 Continue\r\n\r\n");
    auto& body = parser_.get().body();
    body.data = buffer.data();
    body.size = buffer.size();
    while (!parser_.is_done() && body.size == buffer.size() && !buffer.empty()) {
      if (needs_more_after_parsing()) receive_body();
    }
    return buffer.size() - body.size;
  }

  void begin_reply(int status, const Headers& headers,
                   std::optional<std::uint64_t> length) override {
    const bool client_stays = is_sound_ && parser_.get().version() == 11 && parser_.keep_alive();
    keeps_alive_ = client_stays && parser_.is_done() && (expects_another_ || line_.keeps_alive());
    // Also in a drain, so that a stream that breaks off cannot pass for a whole one.
    sends_chunks_ = !length && client_stays && parser_.is_done();
    omits_body_ = is_sound_ && method() == "HEAD";
    const std::string_view reason = http::obsolete_reason(static_cast<http::status>(status));
    unsent_ = std::format("HTTP/1.1 {} {}\r\n", status, reason);
    for (const auto& [name, text] : headers) {
      unsent_ += std::format("{}: {}\r\n", name, text);
    }
    if (length && status != 204 && status != 304) {
      unsent_ += std::format("Content-Length: {}\r\n", *length);
    }
    if (sends_chunks_) unsent_ += "Transfer-Encoding: chunked\r\n";
    unsent_ += keeps_alive_ ? "\r\n" : "Connection: close\r\n\r\n";
    bytes_due_ = length;
  }

  void write(std::string_view piece) override {
    if (bytes_due_) {
      if (piece.size() > *bytes_due_) throw std::logic_error("A reply is longer than it declared.");
      *bytes_due_ -= piece.size();
    }
    if (piece.empty() || omits_body_) return;
    if (sends_chunks_) return send(std::format("{:x}\r\n{}\r\n", piece.size(), piece));
    send(piece);
  }

  void end_reply() override {
    send(sends_chunks_ && !omits_body_ ? "0\r\n\r\n" : "");
    has_ended_ = omits_body_ || bytes_due_.value_or(0) == 0;
  }

  void note_authenticated() override {
    if (!line_.enter(Phase::Authenticated)) throw ClientGone("the server hung up");
  }

  void expect_another() override { expects_another_ = true; }

  std::stop_token server_stop() const override { return line_.server_stop(); }
  std::stop_token stop() const override { return line_.stop(); }

 private:
  bool needs_more_after_parsing() {
    if (input_.size() == 0) return true;
    boost::beast::error_code problem;
    input_.consume(parser_.put(input_.data(), problem));
    const bool needs_more = problem == http::error::need_more;
    if (problem == http::error::header_limit) {
      throw Error("The request's line and headers are larger than 32 KiB.",
                  "request.head_too_large");
    }
    if (needs_more && input_.size() > kMaxHeadBytes) throw malformed("a line is too long");
    if (problem && !needs_more && problem != http::error::need_buffer) {
      throw malformed(problem.message());
    }
    return needs_more;
  }

  std::size_t receive(std::size_t at_most, base::Instant deadline) {
    const auto room = input_.prepare(at_most);
    const std::size_t count =
        stream_.read_some({static_cast<char*>(room.data()), at_most}, deadline);
    if (count == 0) throw ClientGone("the client closed the connection");
    input_.commit(count);
    return count;
  }

  // A trickle must not keep a request's place for ever. Only the time spent waiting for the client
  // counts, and not the handler's own.
  void receive_body() {
    const base::Instant started = base::now();
    recent_bytes_ += receive(kBodyPieceBytes, started + patience_.stall - recent_waiting_);
    recent_waiting_ += base::now() - started;
    if (recent_bytes_ < kLeastProgressBytes) return;
    recent_bytes_ = 0;
    recent_waiting_ = {};
  }

  // A short reply leaves in one packet with its head.
  void send(std::string_view bytes) try {
    if (!unsent_.empty() && bytes.size() <= kBodyPieceBytes) unsent_ += std::exchange(bytes, {});
    stream_.write(std::exchange(unsent_, {}), patience_.stall);
    stream_.write(bytes, patience_.stall);
  } catch (const ClientGone&) {
    // So that nothing follows the gap, and no later write waits.
    line_.hang_up(Phase::Authenticated);
    line_.request_stop();
    throw;
  }

  Line& line_;
  Stream& stream_;
  boost::beast::flat_buffer& input_;
  Patience patience_;
  http::request_parser<http::buffer_body> parser_;
  bool is_sound_ = false;
  bool awaits_continue_ = false;
  std::size_t recent_bytes_ = 0;
  base::Instant::duration recent_waiting_{};

  std::string unsent_;
  std::optional<std::uint64_t> bytes_due_;
  bool expects_another_ = false;
  bool keeps_alive_ = false;
  bool sends_chunks_ = false;
  bool omits_body_ = false;
  bool has_ended_ = false;
};

void refuse(Exchange& exchange, const Failure& failure) {
  const std::string body = error_body(failure).dump();
  exchange.begin_reply(failure.status, {{"Content-Type", "application/json"}}, body.size());
  exchange.write(body);
  exchange.end_reply();
}

// Returns whether another request may follow.
bool take_request(Line& line, HttpExchange& exchange, const Responder& respond) {
  try {
    exchange.read_head();
  } catch (const Error&) {
    refuse(exchange, to_failure(std::current_exception()));
    return false;
  }
  if (!line.enter(Phase::Anonymous)) return false;
  respond(exchange);
  if (!exchange.leaves_connection_usable()) return false;
  return exchange.expects_another() || (line.enter(Phase::BetweenRequests) && !line.is_draining());
}

}  // namespace

void converse(Line& line, const Transport& transport, const Responder& respond) try {
  Stream stream(line.socket(), transport.tls);
  boost::beast::flat_buffer input;
  for (Patience patience = transport.patience;;) {
    HttpExchange exchange(line, stream, input, patience);
    if (!take_request(line, exchange, respond)) break;
    patience.idle = exchange.expects_another() ? patience.stall : transport.patience.idle;
  }
  // A server that is stopping waits only briefly for its clients to close.
  line.enter(Phase::BetweenRequests);
  stream.close_gently(base::now() + (line.is_draining() ? 200ms : kClosingPatience));
} catch (const ClientGone&) {  // NOLINT(bugprone-empty-catch): there is nobody to tell.
} catch (...) {
  to_failure(std::current_exception());
}

}  // namespace mantlet::server
