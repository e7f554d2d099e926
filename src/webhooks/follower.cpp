#include "webhooks/follower.h"

#include <algorithm>
#include <format>

#include "gate/audit.h"
#include "webhooks/announcement.h"
#include "webhooks/repair.h"

namespace mantlet::webhooks {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kPageEntries = 256;
// A cursor that lags holds back retention, and costs a restart some reading.
constexpr std::int64_t kMaxUnsavedEntries = 50'000;
constexpr auto kMaxUnsavedTime = 1min;

}  // namespace

Follower::Follower(const std::vector<Endpoint>& endpoints, store::Store& store,
                   const std::vector<std::string>& secrets, Log log)
    : endpoints_(endpoints),
      store_(store),
      redactor_(document::Node::of(Json::Object{}, "output"), secrets),
      log_(std::move(log)) {}

Follower::Progress Follower::advance() {
  const std::vector<store::AuditRecord> page = next_page();
  const std::vector<Find> finds = search(page);
  const std::int64_t before = seen_;
  const std::int64_t reached = page.empty() ? before : page.back().sequence;
  const bool lags = reached - saved_ >= kMaxUnsavedEntries ||
                    (reached > saved_ && base::now() - saved_at_ >= kMaxUnsavedTime);
  // Each of several servers reads the same entries, and only the first need take the write lock.
  const bool is_due = !finds.empty() || lags;
  if (is_due) store_.read([&](store::Reader& reader) { catch_up(reader); });
  if (is_due && saved_ < reached) commit(finds, reached);
  seen_ = std::max(seen_.load(), reached);

  if (!page.empty() && page.front().sequence > before + 1) {
    log_(std::format("error: The audit entries {} to {} were erased before webhooks had read them.",
                     before + 1, page.front().sequence - 1));
  }
  Progress progress{.has_more = page.size() == kPageEntries};
  for (const Find& find : finds) {
    if (!std::ranges::contains(progress.served, find.endpoint)) {
      progress.served.push_back(find.endpoint);
    }
  }
  return progress;
}

void Follower::save() {
  commit({}, seen_);
}

bool Follower::is_behind() const {
  return gate::audit_head(store_).sequence > seen_;
}

// Another server may be ahead.
void Follower::catch_up(store::Reader& reader) {
  std::int64_t lowest = store::kForever;
  for (const Endpoint& endpoint : endpoints_) {
    const auto state = EndpointState::find(reader, endpoint.name);
    lowest = std::min(lowest, state ? state->cursor : seen_.load());
  }
  if (lowest > saved_) saved_at_ = base::now();
  saved_ = std::max(saved_, lowest);
  seen_ = std::max(seen_.load(), lowest);
}

std::vector<store::AuditRecord> Follower::next_page() {
  std::vector<store::AuditRecord> page;
  if (!is_behind()) return page;
  store_.read([&](store::Reader& reader) {
    catch_up(reader);
    page = reader.audit_records(seen_, kPageEntries);
  });
  return page;
}

// Outside any transaction, since a run's record may be large.
std::vector<Follower::Find> Follower::search(const std::vector<store::AuditRecord>& page) const {
  std::vector<Find> finds;
  for (const store::AuditRecord& record : page) {
    const auto announcement = Announcement::of(record, store_);
    if (!announcement) continue;
    for (std::size_t at = 0; at < endpoints_.size(); ++at) {
      if (!announcement->is_wanted_by(endpoints_[at])) continue;
      const Delivery delivery = announcement->delivery_for(endpoints_[at], redactor_);
      finds.emplace_back(record.sequence, at, delivery.to_resource());
    }
  }
  return finds;
}

void Follower::commit(const std::vector<Find>& finds, std::int64_t reached) {
  restart_damaged(store_, endpoints_, seen_, log_);
  store_.write(store::Durability::Process, [&](store::Transaction& transaction) {
    std::vector<std::int64_t> cursors;
    for (const Endpoint& endpoint : endpoints_) {
      EndpointState state = EndpointState::find(transaction, endpoint.name)
                                .value_or(EndpointState{.name = endpoint.name, .cursor = seen_});
      cursors.push_back(state.cursor);
      state.cursor = std::max(state.cursor, reached);
      state.save(transaction);
    }
    for (const Find& find : finds) {
      if (find.sequence > cursors[find.endpoint]) transaction.put(find.delivery);
    }
  });
  saved_ = std::max(saved_, reached);
  saved_at_ = base::now();
}

}  // namespace mantlet::webhooks
