#include "net/reply_reader.h"

#include <httplib.h>

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "base/uri.h"
#include "net/gunzip.h"
#include "net/setback.h"

namespace mantlet::net {
namespace {

using enum Failure::Cause;

constexpr std::size_t kMaxHeadBytes = 256 * 1024;

class Source final : public httplib::Stream {
 public:
  Source(Connection& connection, const Patience& patience)
      : connection_(connection), patience_(patience) {}

  ssize_t read(char* into, std::size_t size) override {
    const std::string_view piece = is_in_head_ ? next_of_head() : next_of_body(size);
    return static_cast<ssize_t>(piece.copy(into, size));
  }

  void end_head() { is_in_head_ = false; }

  // The parser uses none of these.
  bool is_readable() const override { return true; }
  bool wait_readable() const override { return true; }
  bool wait_writable() const override { return false; }
  ssize_t write(const char*, std::size_t) override { return -1; }
  void get_remote_ip_and_port(std::string&, int&) const override {}
  void get_local_ip_and_port(std::string&, int&) const override {}
  socket_t socket() const override { return INVALID_SOCKET; }
  time_t duration() const override { return 0; }

 private:
  std::string_view receive(std::size_t size) { return connection_.receive(size, patience_); }

  // A body with no length ends with the connection, which is then no proof (RFC 9112, 9.8).
  std::string_view next_of_body(std::size_t size) {
    const std::string_view piece = receive(size);
    if (piece.empty() && connection_.was_cut_off()) throw Setback(Broken, "its reply broke off");
    return piece;
  }

  // The parser percent-decodes headers, so each `%` is given to it as `%25`.
  std::string_view next_of_head() {
    if (++head_bytes_ > kMaxHeadBytes) throw Setback(TooLarge, "its headers are too large");
    if (pending_.empty()) {
      pending_ = receive(1);
      if (pending_.empty()) throw Setback(Broken, "the connection closed before a reply came");
      if (pending_ == "%") pending_ = "%25";
    }
    return std::exchange(pending_, pending_.substr(1)).substr(0, 1);
  }

  Connection& connection_;
  const Patience& patience_;
  bool is_in_head_ = true;
  std::size_t head_bytes_ = 0;
  std::string_view pending_;
};

void read_status_line(Source& source, httplib::Response& head) {
  std::array<char, 256> buffer;
  httplib::detail::stream_line_reader lines(source, buffer.data(), buffer.size());
  const std::string_view line = lines.getline() ? lines.ptr() : "";
  constexpr std::size_t kStart = std::string_view("HTTP/1.1 ").size();
  constexpr std::size_t kEnd = kStart + 3;
  if (!line.starts_with("HTTP/1.") || line.size() <= kEnd ||
      std::from_chars(&line[kStart], &line[kEnd], head.status).ptr != &line[kEnd]) {
    throw Setback(Broken, "its reply is not HTTP");
  }
  head.version = line.substr(0, kStart - 1);
}

void read_any_head(Source& source, httplib::Response& head) {
  head.headers.clear();
  read_status_line(source, head);
  if (!httplib::detail::read_headers(source, head.headers)) {
    throw Setback(Broken, "its reply's headers are malformed, too long or too many");
  }
}

}  // namespace

struct ReplyReader::State {
  Source source;
  httplib::Response head;
};

ReplyReader::ReplyReader(Connection& connection, const Patience& patience)
    : state_(new State{Source(connection, patience)}) {}

ReplyReader::~ReplyReader() = default;

std::optional<Reply> ReplyReader::await_continue() {
  read_any_head(state_->source, state_->head);
  if (state_->head.status == 100) return std::nullopt;
  return read_head();
}

Reply ReplyReader::read_head() {
  auto& [source, head] = *state_;
  // Interim replies, such as 103 Early Hints, say nothing that is needed.
  while (head.status < 200) {
    read_any_head(source, head);
  }
  source.end_head();

  Reply reply{.status = head.status};
  for (const auto& [name, value] : head.headers) {
    std::string key = base::to_lowercase(name);
    // Each scheme may have a line of its own, and those who ask for the header want them all.
    const auto earlier = std::ranges::find(reply.headers, key, &Headers::value_type::first);
    if (key == "www-authenticate" && earlier != reply.headers.end()) {
      earlier->second += ", " + value;
      continue;
    }
    const bool is_still_escaped = key == "location" || key == "referer";
    reply.headers.emplace_back(std::move(key),
                               is_still_escaped ? base::percent_decoded(value) : value);
  }
  return reply;
}

void ReplyReader::read_body(const std::function<void(std::string_view)>& on_piece) {
  auto& [source, head] = *state_;
  // The parser would take the framing of any other for content.
  const std::size_t framings = head.get_header_value_count("Transfer-Encoding");
  if (framings > 1 ||
      (framings == 1 && !httplib::detail::is_chunked_transfer_encoding(head.headers))) {
    throw Setback(Broken, "its reply has a Transfer-Encoding other than chunked");
  }

  std::optional<Gunzip> gunzip;
  const std::string coding = base::to_lowercase(head.get_header_value("Content-Encoding"));
  if (coding == "gzip" || coding == "x-gzip" || coding == "deflate") {
    gunzip.emplace();
  } else if (!coding.empty() && coding != "identity") {
    throw Setback(Broken, "its reply has a Content-Encoding other than gzip");
  }
  const auto take = [&](const char* bytes, std::size_t size, std::size_t, std::size_t) {
    if (gunzip) {
      gunzip->feed({bytes, size}, on_piece);
    } else {
      on_piece({bytes, size});
    }
    return true;
  };
  int unused_status = 0;
  const bool is_whole = httplib::detail::read_content(source, head, SIZE_MAX, unused_status,
                                                      nullptr, take, /*decompress=*/false);
  if (!is_whole || (gunzip && !gunzip->is_complete())) throw Setback(Broken, "its reply broke off");
}

bool ReplyReader::keeps_alive() const {
  const httplib::Response& head = state_->head;
  return head.version == "HTTP/1.1" &&
         !base::to_lowercase(head.get_header_value("Connection")).contains("close");
}

}  // namespace mantlet::net
