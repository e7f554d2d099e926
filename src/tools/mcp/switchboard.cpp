#include "tools/mcp/switchboard.h"

#include <algorithm>
#include <ranges>

#include "mcp/revisions.h"

namespace mantlet::tools {
namespace {

using Kind = mcp::Message::Kind;

constexpr std::size_t kMaxWaitingBytes = 16 << 20;

// A modern server logs only for the requests that ask it to.
bool may_cause_logs(const mcp::Message& request) {
  return mcp::meta(request.body, mcp::kVersionKey).is_null() ||
         !mcp::meta(request.body, mcp::kLogLevelKey).is_null();
}

}  // namespace

void Mailbox::put(mcp::Message message, std::size_t size) {
  if (bytes > kMaxWaitingBytes && !message.is_response()) return;
  bytes += size;
  messages.emplace_back(std::move(message), size);
  changed.notify_one();
}

mcp::Message Mailbox::take() {
  auto [message, size] = std::move(messages.front());
  messages.pop_front();
  bytes -= size;
  return std::move(message);
}

void Switchboard::add(Mailbox& mailbox) {
  open_[mailbox.exchange.request.id.as_number()] = &mailbox;
}

void Switchboard::remove(const Mailbox& mailbox, base::Instant doubt_until) {
  const Exchange& exchange = mailbox.exchange;
  const double id = exchange.request.id.as_number();
  if (open_.erase(id) == 0 || exchange.peer == nullptr) return;
  const base::Instant now = base::now();
  std::erase_if(abandoned_, [&](const auto& entry) { return entry.second.until < now; });
  abandoned_[id] = {exchange.peer->id, doubt_until};
}

Mailbox* Switchboard::route(const mcp::Message& message) {
  if (message.is_response()) return route_response(message.id);
  if (message.kind == Kind::Request) {
    return message.method == "ping" ? nullptr : of_the_only_caller(false);
  }
  if (message.method == "notifications/message") return of_the_only_caller(true);
  if (message.method == "notifications/progress") {
    return find(mcp::member(message.body, "progressToken"));
  }
  if (message.method == "notifications/cancelled") {
    // Otherwise it is about a legacy server's own request, whose id may equal one of ours.
    Mailbox* mailbox = find(mcp::member(message.body, "requestId"));
    return mailbox != nullptr && mailbox->exchange.is_subscription() ? mailbox : nullptr;
  }
  if (message.method == "notifications/subscriptions/acknowledged") {
    return find(mcp::meta(message.body, mcp::kSubscriptionKey));
  }
  return nullptr;
}

Mailbox* Switchboard::route_response(const Json& id) {
  Mailbox* mailbox = find(id);
  if (id.is_number()) abandoned_.erase(id.as_number());
  if (id.is_null()) {
    auto calls = open_ | std::views::values | std::views::filter([](const Mailbox* open) {
                   return !open->exchange.is_subscription();
                 });
    if (std::ranges::distance(calls) == 1) mailbox = calls.front();
  }
  if (mailbox != nullptr) open_.erase(mailbox->exchange.request.id.as_number());
  return mailbox;
}

Mailbox* Switchboard::find(const Json& id) const {
  const auto found = id.is_number() ? open_.find(id.as_number()) : open_.end();
  return found == open_.end() ? nullptr : found->second;
}

// INVARIANT: nothing is attributed while the server may be at work for two clients.
Mailbox* Switchboard::of_the_only_caller(bool is_log) {
  Mailbox* newest = nullptr;
  for (Mailbox* mailbox : open_ | std::views::values) {
    const Exchange& exchange = mailbox->exchange;
    if (exchange.peer == nullptr || (is_log && !may_cause_logs(exchange.request))) continue;
    if (newest != nullptr && newest->exchange.peer->id != exchange.peer->id) return nullptr;
    newest = mailbox;
  }
  if (newest == nullptr) return nullptr;
  const auto raises_doubt = [&, now = base::now()](const Abandoned& request) {
    return request.until > now && request.client != newest->exchange.peer->id;
  };
  return std::ranges::any_of(abandoned_ | std::views::values, raises_doubt) ? nullptr : newest;
}

}  // namespace mantlet::tools
