#include "objects/exchange.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <format>
#include <optional>

#include "base/crypto.h"
#include "base/pause.h"
#include "objects/failure.h"
#include "objects/xml.h"

namespace mantlet::objects {
namespace {

using namespace std::chrono_literals;
using enum net::Failure::Cause;

constexpr int kAttempts = 4;
constexpr base::Milliseconds kFirstBackoff = 100ms;
constexpr base::Milliseconds kFirstBackoffIfThrottled = 1s;
constexpr auto kThrottlingCodes = std::to_array<std::string_view>(
    {"SlowDown", "Throttling", "ThrottlingException", "RequestLimitExceeded"});
constexpr auto kPassingCodes =
    std::to_array<std::string_view>({"BadDigest", "IDPCommunicationError", "RequestTimeout"});
// No attempt begins later than this after the first.
constexpr auto kRetryTime = 8s;
// An attempt has this long, and a further millisecond for so many bytes that it sends or receives.
constexpr auto kPatience = 5s;
constexpr std::size_t kBytesPerMs = 128;
constexpr std::size_t kMaxReplyBytes = 16 << 20;
constexpr std::size_t kMaxWordBytes = 64;

net::Reply attempt(net::Client& client, net::Request& request, const std::stop_token& stop) {
  const base::Instant started = base::now();
  std::string body;
  request.headers.emplace_back("accept-encoding", "identity");
  request.follows_redirects = false;
  request.max_bytes = kMaxReplyBytes;
  request.moving_deadline = [&] {
    const std::size_t bytes = request.body.size() + body.size();
    return started + kPatience + base::Milliseconds(bytes / kBytesPerMs);
  };
  const auto collect = [&](const net::Reply&, std::string_view piece) {
    body += piece;
    return true;
  };
  net::Reply reply = client.stream(request, collect, stop);
  reply.body = std::move(body);
  return reply;
}

// The first pause before another attempt, or nothing if none would help. These are the codes and
// the scales of Amazon's own clients.
std::optional<base::Milliseconds> first_backoff_for(const net::Reply& reply) {
  if (reply.status < 400) return std::nullopt;
  const Xml xml(reply.body);
  const std::string code = xml.text(xml.has("Error") ? "Error/Code" : "ErrorResponse/Error/Code");
  if (reply.status == 429 || std::ranges::contains(kThrottlingCodes, code)) {
    return kFirstBackoffIfThrottled;
  }
  if (reply.status >= 500 || std::ranges::contains(kPassingCodes, code)) return kFirstBackoff;
  return std::nullopt;
}

// Between a half and the whole of a time that doubles, so that replicas do not retry in step.
base::Milliseconds backoff_after(int attempts, base::Milliseconds first) {
  const base::Milliseconds half = first * (1 << (attempts - 1)) / 2;
  return half + half * static_cast<unsigned char>(base::random_bytes(1).front()) / 255;
}

std::string cause_of(const net::Failure& failure, std::string_view party) {
  // The client's sentence names the origin, and then the reason.
  std::string_view reason = failure.what();
  if (const std::size_t colon = reason.find(": "); colon != std::string_view::npos) {
    reason.remove_prefix(colon + 2);
  }
  if (reason.ends_with('.')) reason.remove_suffix(1);
  const char* verdict = failure.cause == Unreachable ? "cannot be reached" : "did not answer";
  return std::format("{} {} ({})", party, verdict, reason);
}

}  // namespace

net::Reply exchange(net::Client& client, std::string_view party,
                    const std::function<net::Request()>& prepare, const std::stop_token& stop) {
  const base::Instant last_start = base::now() + kRetryTime;
  for (int attempts = 1;; ++attempts) {
    const auto waits_for_another = [&](base::Milliseconds first_backoff) {
      const base::Milliseconds pause = backoff_after(attempts, first_backoff);
      return attempts < kAttempts && base::now() + pause < last_start && base::pause(pause, stop);
    };
    net::Request request = prepare();
    try {
      net::Reply reply = attempt(client, request, stop);
      const auto first_backoff = first_backoff_for(reply);
      if (!first_backoff || !waits_for_another(*first_backoff)) return reply;
    } catch (const net::Failure& failure) {
      if (failure.cause == TooLarge || !waits_for_another(kFirstBackoff)) {
        throw Unavailable(cause_of(failure, party));
      }
    }
  }
}

std::string safe_word(std::string_view text) {
  const auto is_plain = [](unsigned char each) { return std::isalnum(each) != 0 || each == '-'; };
  const bool is_safe = text.size() <= kMaxWordBytes && std::ranges::all_of(text, is_plain);
  return is_safe ? std::string(text) : "";
}

std::string describe(const net::Reply& reply, std::string_view code) {
  const std::string word = safe_word(code);
  return std::format("{}{}{}", reply.status, word.empty() ? "" : " ", word);
}

}  // namespace mantlet::objects
