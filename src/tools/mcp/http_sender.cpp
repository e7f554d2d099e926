#include "tools/mcp/http_sender.h"

#include <algorithm>

#include "tools/mcp/credentials.h"

namespace mantlet::tools {
namespace {

// The third is for a token that another process has refreshed meanwhile.
constexpr int kMaxTokensTried = 3;
// An older token may still be good, and be echoed by a call that was made with it.
constexpr std::size_t kMaxKnownTokens = 8;

bool wants_new_token(const net::Reply& head) {
  if (head.follows_see_other) return false;
  const std::string_view challenge = head.header("WWW-Authenticate").value_or("");
  return head.status == 401 || (head.status == 403 && challenge.contains("insufficient_scope"));
}

http::EchoFilter echoes_of(const McpEndpoint& endpoint, net::Parameters constants) {
  constants.append_range(endpoint.headers);
  return {{}, constants};
}

}  // namespace

HttpSender::HttpSender(const McpEndpoint& endpoint)
    : endpoint_(endpoint), echoes_(echoes_of(endpoint, {})) {}

net::Reply HttpSender::send(net::Request request, const net::Client::OnPiece& on_piece,
                            Refusal refusal, const std::stop_token& stop) {
  Credentials* credentials = endpoint_.credentials.get();
  if (credentials == nullptr) return client_.stream(request, on_piece, stop);
  for (int attempt = 1;; ++attempt) {
    const std::optional<std::string> token = credentials->token(stop);
    if (token) note(request.headers.emplace_back("Authorization", "Bearer " + *token).second);
    net::Reply head = client_.stream(request, on_piece, stop);
    if (!wants_new_token(head) || attempt == kMaxTokensTried) return head;
    if (token) request.headers.pop_back();
    const std::string_view challenge = head.header("WWW-Authenticate").value_or("");
    if (attempt == 1) {
      credentials->renew(token, challenge, stop);
    } else if (refusal == Refusal::AskForSignIn) {
      credentials->give_up(token, challenge, stop);
    } else {
      return head;
    }
  }
}

http::EchoFilter HttpSender::echoes() const {
  const std::scoped_lock lock(mutex_);
  return echoes_;
}

void HttpSender::note(const std::string& authorization) {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::contains(tokens_, authorization, &net::Headers::value_type::second)) return;
  if (tokens_.size() == kMaxKnownTokens) tokens_.erase(tokens_.begin());
  tokens_.emplace_back("Authorization", authorization);
  echoes_ = echoes_of(endpoint_, tokens_);
}

}  // namespace mantlet::tools
