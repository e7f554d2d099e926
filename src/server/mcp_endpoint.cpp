#include "server/mcp_endpoint.h"

#include <algorithm>
#include <format>

#include "base/crypto.h"
#include "base/text.h"
#include "gateway/modern_request.h"
#include "mantlet/error.h"
#include "mcp/revisions.h"
#include "server/mcp_relay.h"

namespace mantlet::server {
namespace {

// Few clients end their sessions, so the one that was used longest ago makes way.
constexpr std::size_t kMaxSessionsForToken = 1000;
// More than the one token that a new session can add, so that the sweep keeps ahead.
constexpr int kTokensInSweep = 3;

// A reply is plain JSON unless something has to be said before it.
class Reply {
 public:
  // `peers` may be null.
  Reply(const Request& request, Response& response, const std::stop_token& stop, Peers* peers)
      : response_(response),
        channel_{.send = [this](const mcp::Message& message) { write(as_event(message)); },
                 .keep_alive = [this] { write(":\n\n"); },
                 .header = [&request](std::string_view name) { return request.header(name); },
                 .hung_up = request.stop(),
                 .stop = stop} {
    if (peers == nullptr) return;
    channel_.anywhere = std::bind_front(answer_anywhere, std::ref(*peers), std::cref(request));
  }

  const gateway::Channel& channel() const { return channel_; }

  void finish(const std::optional<mcp::Message>& message, int status) {
    if (message && !is_streaming_) return response_.set_json_text(message->dump(), status);
    write(message ? as_event(*message) : ":\n\n");
  }

 private:
  static std::string as_event(const mcp::Message& message) {
    return as_frame("message", message.dump());
  }

  void write(std::string_view frame) {
    const std::lock_guard lock(mutex_);
    is_streaming_ = true;
    response_.frame(frame);
  }

  Response& response_;
  gateway::Channel channel_;
  std::mutex mutex_;
  bool is_streaming_ = false;
};

int modern_status_of(const std::optional<mcp::Message>& response) {
  if (!response || response->kind != mcp::Message::Kind::Error) return 200;
  const Json& code = response->body.at("code");
  if (code == mcp::kHeaderMismatch || code == mcp::kMissingCapability) return 400;
  return code == mcp::kMethodNotFound ? 404 : 200;
}

void check_legacy_version(const Request& request) {
  const auto version = request.header(mcp::kVersionHeader);
  if (!version || std::ranges::contains(mcp::kLegacyRevisions, *version)) return;
  throw std::invalid_argument(
      std::format("{} names a version that has no sessions here.", mcp::kVersionHeader));
}

// The modern revision has neither GET nor DELETE.
void check_names_session(const Request& request, Response& response) {
  if (request.header(mcp::kSessionHeader)) return;
  response.set_header("Allow", "POST");
  throw Error("Without a session, this path takes only POST.", "route.method_not_allowed");
}

}  // namespace

McpEndpoint::McpEndpoint(gateway::Gateway& gateway, api::Tokens tokens, Peers* peers)
    : gateway_(gateway),
      tokens_(std::move(tokens)),
      peers_(peers),
      prefix_(peers != nullptr ? peers->membership().self().id + '.' : "") {
  gateway_.rounds().set_prefix(prefix_);
}

// What a replica that has gone knew is unknown here, like any other name.
void McpEndpoint::defer_to_replica_in(std::string_view name) const {
  if (peers_ == nullptr || name.starts_with(prefix_)) return;
  const std::string id(name.substr(0, name.find('.')));
  if (id.size() + 1 != prefix_.size() || id == name || !base::is_header_name(id)) return;
  peers_->defer_to(id);
}

void McpEndpoint::post(Request& request, Response& response) try {
  const mcp::HeaderLookup header = std::bind_front(&Request::header, &request);
  mcp::Message message = mcp::Message::parse(request.json_text());
  const bool is_modern = gateway::is_modern(message, header);
  if (is_modern) defer_to_replica_in(mcp::text_member(message.body, "requestState"));
  const bool opens_session =
      !is_modern && message.method == "initialize" && message.kind == mcp::Message::Kind::Request;
  const std::string new_id = opens_session ? prefix_ + base::to_hex(base::random_bytes(16)) : "";
  const std::shared_ptr<Session> session = is_modern
                                               ? new_session(request, request.caller().token_id)
                                           : opens_session ? new_session(request, new_id)
                                                           : find_session(request);

  // A legacy client cancels with a notification. Its connection may break without meaning that.
  Reply reply(request, response, is_modern ? request.stop() : request.server_stop(), peers_);
  auto work = session->conversation.accept(std::move(message), request.caller(), reply.channel());
  if (!work) return response.acknowledge();
  if (opens_session) {
    response.set_header(std::string(mcp::kSessionHeader), new_id);
    drop_sessions_of_ended_tokens();
    keep(request, new_id, session);
  }
  const std::optional<mcp::Message> answer = work();
  reply.finish(answer, is_modern ? modern_status_of(answer) : 200);
} catch (const mcp::Fault& fault) {
  response.set_json_text(mcp::Message::error(mcp::salvage_id(request.text()), fault).dump(), 400);
}

void McpEndpoint::listen(Request& request, Response& response) {
  check_names_session(request, response);
  const std::shared_ptr<Session> session = find_session(request);
  Reply reply(request, response, request.stop(), nullptr);
  session->conversation.session()->relay(reply.channel(), session->ended.get_token());
  reply.finish(std::nullopt, 200);
}

void McpEndpoint::end_session(Request& request, Response& response) {
  check_names_session(request, response);
  const std::shared_ptr<Session> session = find_session(request);
  session->ended.request_stop();
  session->conversation.cancel_all();
  const std::lock_guard lock(mutex_);
  sessions_[request.caller().token_id].erase(std::string(*request.header(mcp::kSessionHeader)));
}

std::shared_ptr<McpEndpoint::Session> McpEndpoint::new_session(const Request& request,
                                                               std::string client_id) {
  return std::make_shared<Session>(
      gateway_, gateway::Conversation::Terms{std::move(client_id), request.flag("codeMode")});
}

std::shared_ptr<McpEndpoint::Session> McpEndpoint::find_session(const Request& request) {
  check_legacy_version(request);
  // The session has its mode already, but a mistake is refused as in any other request.
  request.flag("codeMode");
  const auto id = request.header(mcp::kSessionHeader);
  if (!id) {
    throw mcp::Fault(mcp::kInvalidRequest,
                     std::format("Send the {} that `initialize` gave, or the protocol's version in "
                                 "`_meta`.",
                                 mcp::kSessionHeader));
  }
  defer_to_replica_in(*id);
  const std::lock_guard lock(mutex_);
  const auto own = sessions_.find(request.caller().token_id);
  if (own == sessions_.end() || !own->second.contains(*id)) {
    throw Error("There is no such session.", "session.not_found");
  }
  const std::shared_ptr<Session>& found = own->second.find(*id)->second;
  found->used_at = base::now();
  return found;
}

void McpEndpoint::keep(const Request& request, const std::string& id,
                       std::shared_ptr<Session> session) {
  // Dropping a session ends its subscriptions, which may block, so it outlives the lock.
  std::shared_ptr<Session> evicted;
  const std::lock_guard lock(mutex_);
  auto& own = sessions_[request.caller().token_id];
  if (own.size() == kMaxSessionsForToken) {
    const auto last_use = [](const auto& entry) { return entry.second->used_at; };
    evicted = std::move(own.extract(std::ranges::min_element(own, {}, last_use)).mapped());
    evicted->ended.request_stop();
  }
  own.emplace(id, std::move(session));
}

// Nobody can use or end them any more, and a server may see a new token for each conversation.
void McpEndpoint::drop_sessions_of_ended_tokens() try {
  for (int count = 0; count < kTokensInSweep; ++count) {
    // As in `keep`, it outlives the lock.
    decltype(sessions_)::node_type dropped;
    std::unique_lock lock(mutex_);
    if (sessions_.empty()) return;
    const auto next = sessions_.upper_bound(swept_to_);
    swept_to_ = (next != sessions_.end() ? next : sessions_.begin())->first;
    const std::string token_id = swept_to_;
    lock.unlock();
    if (!tokens_.has_ended(token_id)) continue;
    lock.lock();
    dropped = sessions_.extract(token_id);
  }
} catch (const store::Unavailable&) {  // NOLINT(bugprone-empty-catch): the next session sweeps on.
}

}  // namespace mantlet::server
