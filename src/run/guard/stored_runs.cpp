#include "run/guard/stored_runs.h"

#include <algorithm>

#include "base/clock.h"
#include "gate/events.h"
#include "run/errors.h"

namespace mantlet::run {
namespace {

using store::Durability;
using store::RunRecord;

constexpr std::string_view kWaiting = "interrupted";
constexpr std::string_view kRunning = "running";
constexpr std::string_view kCancelled = "cancelled";
// Never stored: it is what time makes of a waiting run.
constexpr std::string_view kExpired = "expired";
constexpr std::int64_t kDefaultLifeMs = 7LL * 24 * 60 * 60 * 1000;

std::string_view status_of(const RunRecord& record) {
  const bool has_expired = record.status == kWaiting && base::wall_time_ms() >= record.expires_at;
  return has_expired ? kExpired : std::string_view(record.status);
}

Json view_of(const RunRecord& record) {
  Json view = Json::Object{{"id", record.id},
                           {"status", status_of(record)},
                           {"createdAt", base::to_timestamp(record.created_at)}};
  if (record.status == kWaiting) view.set("expiresAt", base::to_timestamp(record.expires_at));
  const Json body = Json::parse(record.body);
  for (const auto& [key, member] : body.as_object()) {
    if (key != "status") view.set(key, member);
  }
  return view;
}

RunRecord find(store::Reader& reader, const std::string& id) {
  std::optional<RunRecord> record = reader.run(id);
  if (!record) throw token_error("unknown", "This store has no run " + id + ".");
  return std::move(*record);
}

void check_is_waiting(const RunRecord& record, std::optional<std::uint32_t> times) {
  const std::string status(status_of(record));
  if (status == kExpired) {
    throw token_error(kExpired,
                      "The run expired at " + base::to_timestamp(record.expires_at) + ".");
  }
  if (status == kCancelled) throw token_error(kCancelled, "The run was cancelled.");
  if (status == kWaiting && (!times || *times == record.attempt)) return;
  throw token_error("spent", "The run has been resumed already. Its status is " + status + ".");
}

void apply(const StoredRuns::Progress& progress, RunRecord& record) {
  Json::Array console;
  if (!record.body.empty()) console = Json::parse(record.body).at("console").as_array();
  console.append_range(progress.console);
  Json body = progress.view;
  body.set("console", std::move(console));
  body.set("updatedAt", base::to_timestamp(base::wall_time_ms()));
  record.status = body.at("status").as_string();
  record.body = body.dump();
}

void end(store::Transaction& transaction, RunRecord& record, const StoredRuns::Progress& progress) {
  apply(progress, record);
  record.state.clear();
  transaction.put(record);
}

std::int64_t last_expiry(const Json& view, std::int64_t now) {
  std::int64_t last = 0;
  for (const Json& interruption : view.at("interruptions").as_array()) {
    const auto expiry =
        interruption.at("kind") == "approval"
            ? base::from_timestamp(policy::text_at(interruption, "payload.expiresAt"))
            : std::nullopt;
    last = std::max(last, expiry.value_or(now + kDefaultLifeMs));
  }
  return last;
}

}  // namespace

Json::Array StoredRuns::list(const std::string& status, const std::string& after_id,
                             std::size_t limit) const {
  store::Query query{.status = status, .after_id = after_id, .limit = limit};
  if (status == kWaiting) query.expires_after = base::wall_time_ms();
  if (status == kExpired) {
    query.status = kWaiting;
    query.expires_by = base::wall_time_ms();
  }
  Json::Array views;
  journal_->store().read([&](store::Reader& reader) {
    std::ranges::transform(reader.runs(query), std::back_inserter(views), view_of);
  });
  return views;
}

Json StoredRuns::get(const std::string& id) const {
  Json view;
  journal_->store().read([&](store::Reader& reader) { view = view_of(find(reader, id)); });
  return view;
}

Json StoredRuns::cancel(const std::string& id) const {
  RunRecord record;
  journal_->commit(Durability::Power, [&](store::Transaction& transaction, Json::Array& events) {
    record = find(transaction, id);
    if (record.status != kWaiting && record.status != kRunning) {
      throw token_error("spent", "The run is " + record.status + " already.");
    }
    end(transaction, record, {.view = {{"status", kCancelled}}});
    gate::cancel_approvals(transaction, id, base::wall_time_ms());
    events.push_back(gate::action_event("run.cancelled", Json::Object{}, id));
  });
  return view_of(record);
}

std::int64_t StoredRuns::save(const std::string& id, std::uint32_t times, const Progress& progress,
                              const Json& state, std::optional<std::int64_t> expires_at) const {
  const std::int64_t now = base::wall_time_ms();
  const std::int64_t expiry = expires_at ? *expires_at : last_expiry(progress.view, now);
  std::string text = state.dump();
  journal_->store().write(Durability::Power, [&](store::Transaction& transaction) {
    RunRecord record = transaction.run(id).value_or(RunRecord{.id = id, .created_at = now});
    if (record.status == kCancelled) throw token_error(kCancelled, "The run was cancelled.");
    apply(progress, record);
    record.attempt = times;
    record.tenant = policy::text_at(state, "caller.tenant.id");
    record.expires_at = expiry;
    record.state = std::move(text);
    transaction.put(record);
  });
  return expiry;
}

Json StoredRuns::load(const std::string& id, std::optional<std::uint32_t> times) const {
  RunRecord record;
  journal_->store().read([&](store::Reader& reader) { record = find(reader, id); });
  check_is_waiting(record, times);
  if (record.state.empty()) throw token_error("unknown", "Only its token can resume this run.");
  return Json::parse(record.state);
}

void StoredRuns::claim(const std::string& id, std::uint32_t times) const {
  journal_->store().write(Durability::Power, [&](store::Transaction& transaction) {
    RunRecord record{.id = id, .created_at = base::wall_time_ms()};
    if (times == 0 && !transaction.run(id)) {
      record.expires_at = record.created_at + kDefaultLifeMs;
      apply({.view = {{"status", kWaiting}}}, record);
    } else {
      record = find(transaction, id);
      check_is_waiting(record, times);
    }
    record.status = kRunning;
    transaction.put(record);
  });
}

void StoredRuns::give_back(const std::string& id) const {
  journal_->store().write(Durability::Process, [&](store::Transaction& transaction) {
    RunRecord record = find(transaction, id);
    if (record.status != kRunning) return;
    record.status = kWaiting;
    transaction.put(record);
  });
}

void StoredRuns::finish(const std::string& id, const Progress& progress) const {
  journal_->store().write(Durability::Process, [&](store::Transaction& transaction) {
    gate::cancel_approvals(transaction, id, base::wall_time_ms());
    std::optional<RunRecord> record = transaction.run(id);
    if (record && record->status == kRunning) end(transaction, *record, progress);
  });
}

}  // namespace mantlet::run
