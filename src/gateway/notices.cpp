#include "gateway/notices.h"

#include <algorithm>
#include <format>

#include "gate/mcp_content.h"
#include "mcp/revisions.h"

namespace mantlet::gateway {
namespace {

constexpr std::size_t kMaxWaiting = 2 * Mailbox::kMaxWatches;
constexpr base::Milliseconds kKeepAliveInterval{15'000};

// A server may announce a part of what was subscribed to.
bool is_within(std::string_view uri, std::string_view watched) {
  if (!uri.starts_with(watched)) return false;
  return uri.size() == watched.size() || watched.ends_with('/') || uri[watched.size()] == '/';
}

}  // namespace

void Notices::post(const tools::McpServer& server, const std::string& method, const Json& params) {
  const bool is_update = method == "notifications/resources/updated";
  const Mailbox::Notice notice{method,
                               std::string(is_update ? mcp::text_member(params, "uri") : "")};
  const std::lock_guard lock(mutex_);
  for (Mailbox* mailbox : mailboxes_) {
    auto& waiting = mailbox->waiting_;
    if (!mailbox->wants(server, notice) || waiting.size() == kMaxWaiting) continue;
    if (!std::ranges::contains(waiting, notice)) waiting.push_back(notice);
    mailbox->arrived_.notify_all();
  }
}

Mailbox::Mailbox(Notices& notices, std::set<std::string> lists)
    : notices_(notices), lists_(std::move(lists)) {
  const std::lock_guard lock(notices_.mutex_);
  notices_.mailboxes_.insert(this);
}

Mailbox::~Mailbox() {
  const std::lock_guard lock(notices_.mutex_);
  notices_.mailboxes_.erase(this);
}

// Dropping a subscription may block, so these two do that after the lock is released.
void Mailbox::watch(const std::string& uri, Watch watch) {
  const std::lock_guard lock(notices_.mutex_);
  if (watches_.size() == kMaxWatches && !watches_.contains(uri)) {
    throw mcp::Fault(mcp::kInvalidParams,
                     std::format("A client can subscribe to {} resources.", kMaxWatches));
  }
  std::swap(watches_[uri], watch);
}

void Mailbox::unwatch(const std::string& uri) {
  std::unique_lock lock(notices_.mutex_);
  const auto dropped = watches_.extract(uri);
  lock.unlock();
}

bool Mailbox::wants(const tools::McpServer& server, const Notice& notice) const {
  if (notice.uri.empty()) return lists_.contains(notice.method);
  return std::ranges::any_of(watches_, [&](const auto& watch) {
    return watch.second.server == &server && is_within(notice.uri, watch.first);
  });
}

std::optional<Mailbox::Notice> Mailbox::next(const std::stop_token& stop) {
  std::unique_lock lock(notices_.mutex_);
  if (!arrived_.wait_for(lock, stop, kKeepAliveInterval, [this] { return !waiting_.empty(); })) {
    return std::nullopt;
  }
  Notice notice = std::move(waiting_.front());
  waiting_.pop_front();
  return notice;
}

void Mailbox::relay(const Channel& channel, const Json& subscription_id,
                    const std::stop_token& stop) {
  const EitherStop ours(stop, notices_.closed_.get_token());
  const EitherStop end(ours.token(), channel.hung_up);
  while (!end.token().stop_requested()) {
    if (channel.keep_alive) channel.keep_alive();
    std::optional<Notice> notice = next(end.token());
    if (!notice) continue;
    std::optional<Json> params = Json::Object{};
    if (!notice->uri.empty()) {
      params = gate::inspect_mcp(notices_.gate_, Json::Object{{"uri", notice->uri}});
    }
    if (!params) continue;
    if (!subscription_id.is_null()) mcp::set_meta(*params, mcp::kSubscriptionKey, subscription_id);
    channel.send(mcp::Message::notification(std::move(notice->method), std::move(*params)));
  }
}

}  // namespace mantlet::gateway
