#include "net/client.h"

#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <format>
#include <mutex>

#include "base/text.h"
#include "net/connection.h"
#include "net/reply_reader.h"
#include "net/setback.h"
#include "net/url.h"

namespace mantlet::net {
namespace {

using namespace std::chrono_literals;
using enum Failure::Cause;

// Many servers close an idle connection after five seconds. A request that crossed that would fail,
// since it is never sent again.
constexpr auto kMaxIdleTime = 4s;
constexpr std::size_t kMaxIdleConnections = 64;
constexpr int kMaxRedirects = 5;
// A stream usually ends just after its last event, and waiting for that keeps the connection.
constexpr auto kTimeForTheRest = 5ms;

bool is_same_name(std::string_view a, std::string_view b) {
  return a.size() == b.size() && ::strncasecmp(&a.front(), &b.front(), a.size()) == 0;
}

// One request of a chain of redirects.
struct Hop {
  Url url;
  std::string_view method;
  std::string_view body;
  // After a 303, the headers that described the body describe nothing.
  bool has_lost_body = false;
};

// In one piece, so that the server wakes once.
std::string to_message(const Hop& hop, const Headers& headers) {
  if (!base::is_header_name(hop.method)) throw Setback(Unreachable, "the method is not valid");
  std::string message = std::format("{} {} HTTP/1.1\r\nHost: {}\r\n", hop.method, hop.url.target,
                                    hop.url.authority());
  const auto add = [&](std::string_view name, std::string_view value) {
    message.append(name).append(": ").append(value).append("\r\n");
  };
  for (const auto& [name, value] : headers) {
    if (!base::is_header_name(name) || !is_header_value(value)) {
      throw Setback(Unreachable, "a header holds a character that HTTP does not allow");
    }
    if (hop.has_lost_body && base::to_lowercase(name).starts_with("content-")) continue;
    if (!is_reserved_header(name)) add(name, value);
  }
  if (!find_header(headers, "User-Agent")) add("User-Agent", "mantlet/" MANTLET_VERSION);
  if (!find_header(headers, "Accept-Encoding")) add("Accept-Encoding", "gzip");
  if (!hop.body.empty() || hop.method == "POST" || hop.method == "PUT" || hop.method == "PATCH") {
    add("Content-Length", std::to_string(hop.body.size()));
  }
  message.append("\r\n").append(hop.body);
  return message;
}

std::optional<Hop> redirection(const Hop& from, const Reply& head) {
  const auto location = head.header("Location");
  if (!location || !std::ranges::contains(std::array{301, 302, 303, 307, 308}, head.status)) {
    return std::nullopt;
  }
  auto url = from.url.follow(*location);
  if (!url || url->origin() != from.url.origin()) return std::nullopt;
  if (from.method == "GET" || from.method == "HEAD" || head.status >= 307) {
    return Hop{std::move(*url), from.method, from.body, from.has_lost_body};
  }
  if (head.status == 303)
    return Hop{.url = std::move(*url), .method = "GET", .has_lost_body = true};
  // After a 301 or a 302, a repeat might act twice, and a GET might pass for a success.
  return std::nullopt;
}

// A server may refuse a request and close before it has read it all. Its reply then says why.
Reply ask(Connection& connection, ReplyReader& reader, std::string_view message,
          const Patience& patience) {
  try {
    connection.send(message, patience);
  } catch (const Setback& failure) {
    if (failure.cause != Broken) throw;
  }
  return reader.read_head();
}

// Passes a reply on for as long as the caller wants it.
class Delivery {
 public:
  Delivery(const Client::OnPiece& on_piece, std::size_t max_bytes)
      : on_piece_(on_piece), max_bytes_(max_bytes) {}

  // Returns whether the reply was read to its end.
  bool run(const Reply& head, ReplyReader* body, Patience& patience) {
    try {
      pass_on(head, "", patience);
      if (body == nullptr) return true;
      body->read_body([&](std::string_view piece) {
        if (!piece.empty()) pass_on(head, piece, patience);
      });
      return true;
    } catch (const Setback&) {
      if (is_wanted_) throw;
      return false;
    }
  }

 private:
  void pass_on(const Reply& head, std::string_view piece, Patience& patience) {
    bytes_ += piece.size();
    if (bytes_ > max_bytes_) {
      throw Setback(TooLarge, std::format("its reply is over {} bytes", max_bytes_));
    }
    if (!is_wanted_ || on_piece_(head, piece)) return;
    is_wanted_ = false;
    patience.deadline = std::min(patience.deadline, base::now() + kTimeForTheRest);
    patience.moving_deadline = nullptr;
  }

  const Client::OnPiece& on_piece_;
  std::size_t max_bytes_;
  std::size_t bytes_ = 0;
  bool is_wanted_ = true;
};

}  // namespace

bool is_header_value(std::string_view text) {
  return std::ranges::none_of(
      text, [](unsigned char each) { return (each < ' ' && each != '\t') || each == 0x7F; });
}

bool is_reserved_header(std::string_view name) {
  constexpr std::array kNames{"Connection", "Content-Length",    "Expect",
                              "Host",       "Transfer-Encoding", "Upgrade"};
  return std::ranges::any_of(kNames, [&](const char* each) { return is_same_name(each, name); });
}

std::optional<std::string_view> find_header(const Headers& headers, std::string_view name) {
  for (const auto& [key, value] : headers) {
    if (!key.empty() && is_same_name(key, name)) return value;
  }
  return std::nullopt;
}

std::optional<std::string_view> Reply::header(std::string_view name) const {
  return find_header(headers, name);
}

std::string Reply::media_type() const {
  const std::string_view type = header("Content-Type").value_or("");
  return base::to_lowercase(type.substr(0, type.find_first_of("; \t")));
}

struct Client::Pool {
  struct Idle {
    std::string origin;
    base::Instant since;
    // A fork shares its parent's sockets, and must leave them alone.
    pid_t process;
    std::unique_ptr<Connection> connection;
  };

  std::unique_ptr<Connection> take(const std::string& origin) {
    const std::lock_guard lock(mutex);
    std::erase_if(idle, [oldest = base::now() - kMaxIdleTime, self = ::getpid()](const Idle& each) {
      return each.since < oldest || each.process != self;
    });
    for (auto each = idle.end(); each != idle.begin();) {
      if ((--each)->origin != origin) continue;
      auto connection = std::move(each->connection);
      each = idle.erase(each);
      if (connection->is_quiet()) return connection;
    }
    return nullptr;
  }

  void keep(const std::string& origin, std::unique_ptr<Connection> connection) {
    const std::lock_guard lock(mutex);
    if (idle.size() == kMaxIdleConnections) idle.erase(idle.begin());
    idle.emplace_back(origin, base::now(), ::getpid(), std::move(connection));
  }

  std::mutex mutex;
  // The oldest comes first.
  std::vector<Idle> idle;
};

Client::Client() : pool_(std::make_unique<Pool>()) {}

Client::~Client() = default;

Reply Client::fetch(const Request& request, const std::stop_token& stop) {
  std::string body;
  const auto collect = [&](const Reply&, std::string_view piece) {
    body += piece;
    return true;
  };
  Reply reply = stream(request, collect, stop);
  reply.body = std::move(body);
  return reply;
}

Reply Client::stream(const Request& request, const OnPiece& on_piece, const std::stop_token& stop) {
  auto url = Url::parse(request.url);
  if (!url) throw Failure(Unreachable, "The address is not an http or https URL.");
  const std::string origin = url->origin();
  Hop hop{std::move(*url), request.method, request.body};
  const OnPiece ignore = [](const Reply&, std::string_view) { return false; };
  bool has_sent = false;
  try {
    for (int redirects = 0; redirects <= kMaxRedirects; ++redirects) {
      Patience patience{request.deadline, stop, request.moving_deadline};
      patience.check();
      const std::string message = to_message(hop, request.headers);
      auto connection = pool_->take(origin);
      if (!connection) connection = std::make_unique<Connection>(hop.url, patience);

      has_sent = true;
      ReplyReader reader(*connection, patience);
      Reply head = ask(*connection, reader, message, patience);
      head.follows_see_other = hop.method != request.method;
      auto next = request.follows_redirects ? redirection(hop, head) : std::nullopt;
      const bool has_body = hop.method != "HEAD" && head.status != 204 && head.status != 304;
      Delivery delivery(next ? ignore : on_piece, request.max_bytes);
      if (delivery.run(head, has_body ? &reader : nullptr, patience) && reader.keeps_alive()) {
        pool_->keep(origin, std::move(connection));
      }
      if (!next) return head;
      hop = std::move(*next);
    }
    throw Setback(Broken, std::format("it was redirected more than {} times", kMaxRedirects));
  } catch (const Setback& failure) {
    Failure::Cause cause = failure.cause;
    if (cause == Unreachable || cause == Broken) cause = has_sent ? Broken : Unreachable;
    const char* opening = cause == Unreachable ? "Cannot reach" : "No complete reply came from";
    throw Failure(cause, std::format("{} {}: {}.", opening, origin, failure.what()));
  }
}

}  // namespace mantlet::net
