#include "run/guard/stored_runs.h"

#include <algorithm>
#include <ranges>

#include "base/clock.h"
#include "gate/events.h"
#include "run/errors.h"
#include "run/view.h"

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

StoredRuns::Entry entry_of(const RunRecord& record) {
  Json view = Json::Object{{"id", record.id},
                           {"status", status_of(record)},
                           {"createdAt", base::to_timestamp(record.created_at)}};
  if (record.status == kWaiting) view.set("expiresAt", base::to_timestamp(record.expires_at));
  StoredRuns::Entry entry{std::move(view)};
  const Json body = Json::parse(record.body);
  for (const auto& [key, member] : body.as_object()) {
    if (key == "notes") {
      entry.notes = member;
    } else if (key == "encoded") {
      entry.encoded = member;
    } else if (key != "status") {
      entry.view.set(key, member);
    }
  }
  return entry;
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

Json total_usage(const Json& earlier, const StoredRuns::Usage& usage) {
  const auto so_far = [&](const char* path) {
    return static_cast<std::size_t>(policy::value_at(earlier, path).value_or(0).as_number());
  };
  const auto duration = std::chrono::ceil<base::Milliseconds>(usage.duration).count();
  return Json::Object{
      {"durationMs", so_far("usage.durationMs") + static_cast<std::size_t>(duration)},
      {"calls", std::max(so_far("usage.calls"), usage.calls)}};
}

void apply(const StoredRuns::Progress& progress, RunRecord& record) {
  Json earlier = Json::Object{{"console", Json::Array{}}};
  if (!record.body.empty()) earlier = Json::parse(record.body);
  Json::Array console = earlier.at("console").as_array();
  console.append_range(progress.console);
  Json body = progress.view;
  body.set("console", std::move(console));
  for (const char* lasting : {"usage", "metadata", "notes"}) {
    if (const Json* member = earlier.find(lasting)) body.set(lasting, *member);
  }
  if (progress.usage) body.set("usage", total_usage(earlier, *progress.usage));
  if (!progress.encoded.empty()) body.set("encoded", progress.encoded);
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

StoredRuns::Progress StoredRuns::Progress::of(const std::optional<Ended::Outcome>& outcome,
                                              Json::Array console, std::optional<Usage> usage) {
  Progress progress{{{"status", kCancelled}}, std::move(console), usage};
  if (outcome) progress.view = to_view(*outcome);
  if (outcome && usage) progress.encoded = to_encoded_view(*outcome);
  return progress;
}

RunRecord StoredRuns::find(store::Reader& reader, const std::string& id) const {
  std::optional<RunRecord> record = reader.run(id);
  if (!record || (tenant_ && record->tenant != *tenant_)) {
    throw token_error("unknown", "This store has no run " + id + ".");
  }
  return std::move(*record);
}

std::vector<StoredRuns::Entry> StoredRuns::list(const std::string& status,
                                                const std::string& after_id,
                                                std::size_t limit) const {
  store::Query query{.status = status, .after_id = after_id, .limit = limit, .tenant = tenant_};
  if (status == kWaiting) query.expires_after = base::wall_time_ms();
  if (status == kExpired) {
    query.status = kWaiting;
    query.expires_by = base::wall_time_ms();
  }
  std::vector<RunRecord> records;
  journal_->store().read([&](store::Reader& reader) { records = reader.runs(query); });
  return std::ranges::to<std::vector>(records | std::views::transform(entry_of));
}

StoredRuns::Entry StoredRuns::get(const std::string& id) const {
  RunRecord record;
  journal_->store().read([&](store::Reader& reader) { record = find(reader, id); });
  return entry_of(record);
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
  return entry_of(record).view;
}

void StoredRuns::enrol(const std::string& id, const std::string& tenant, const Json& metadata,
                       const Json& notes) const {
  const std::int64_t now = base::wall_time_ms();
  RunRecord record{
      .id = id, .created_at = now, .expires_at = now + kDefaultLifeMs, .tenant = tenant};
  apply(
      {.view = {{"status", kRunning}, {"metadata", metadata}, {"notes", notes}}, .usage = Usage{}},
      record);
  journal_->store().write(Durability::Process,
                          [&](store::Transaction& transaction) { transaction.put(record); });
}

void StoredRuns::settle(const std::string& id, Progress progress) const {
  journal_->store().write(Durability::Process, [&](store::Transaction& transaction) {
    RunRecord record = find(transaction, id);
    if (record.status != kRunning && record.status != kCancelled) return;
    if (record.status == kCancelled) {
      progress = Progress::of(std::nullopt, std::move(progress.console), progress.usage);
    }
    gate::cancel_approvals(transaction, id, base::wall_time_ms());
    end(transaction, record, progress);
  });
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
