#include "run/guard/run_records.h"

#include <algorithm>
#include <stdexcept>

#include "base/clock.h"
#include "gate/approval.h"
#include "policy/conditions.h"
#include "run/durable/lease.h"
#include "run/errors.h"
#include "run/view.h"

namespace mantlet::run {
namespace {

using store::RunRecord;

Json total_usage(const Json& earlier, const Usage& usage) {
  const auto so_far = [&](const char* path) {
    return static_cast<std::size_t>(policy::value_at(earlier, path).value_or(0).as_number());
  };
  const auto duration = std::chrono::ceil<base::Milliseconds>(usage.duration).count();
  return Json::Object{
      {"durationMs", so_far("usage.durationMs") + static_cast<std::size_t>(duration)},
      {"calls", std::max(so_far("usage.calls"), usage.calls)}};
}

}  // namespace

Progress Progress::of(const Ended::Outcome* outcome, Json::Array console,
                      std::optional<Usage> usage) {
  Progress progress{{{"status", kCancelled}}, std::move(console), usage};
  if (outcome == nullptr) return progress;
  progress.view = to_view(*outcome);
  if (usage) progress.encoded = to_encoded_view(*outcome);
  return progress;
}

store::Unavailable damaged_run(const std::string& id, const std::exception& problem) {
  return store::Unavailable("The stored run " + id + " is damaged: " + problem.what());
}

RunRecord find_run(store::Reader& reader, const std::string& id) {
  std::optional<RunRecord> record = reader.run(id);
  if (!record) throw unknown_run_error(id);
  return std::move(*record);
}

std::string_view status_of(const RunRecord& record) {
  const bool has_expired = record.status == kWaiting && base::wall_time_ms() >= record.expires_at;
  return has_expired ? kExpired : std::string_view(record.status);
}

Json body_of(const RunRecord& record) try {
  Json body = Json::parse(record.body);
  body.at("console").as_array();
  return body;
} catch (const std::invalid_argument& problem) {
  throw damaged_run(record.id, problem);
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

void apply(const Progress& progress, RunRecord& record) {
  Json earlier = Json::Object{{"console", Json::Array{}}};
  if (!record.body.empty()) earlier = body_of(record);
  Json console = earlier.take("console");
  console.items().append_range(progress.console);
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

void end_run(store::Transaction& transaction, RunRecord& record, const Progress& progress) {
  try {
    apply(progress, record);
  } catch (const store::Unavailable&) {
    // A damaged run must be able to end, or nobody could cancel it.
    record.body.clear();
    apply(progress, record);
  }
  record.state.clear();
  // Retention counts from here.
  record.expires_at = base::wall_time_ms();
  transaction.put(record);
  end_lease(transaction, record.id);
  gate::cancel_approvals(transaction, record.id, record.expires_at);
}

std::int64_t last_expiry(const Progress& progress) {
  const std::int64_t by_default = base::wall_time_ms() + kDefaultLifeMs;
  const auto found = std::ranges::find(progress.view, "interruptions", [](const auto& member) {
    return std::string_view(member.first);
  });
  std::int64_t last = 0;
  for (const Json& interruption : found->second.as_array()) {
    const auto expiry =
        is_for_inbox(interruption)
            ? base::from_timestamp(policy::text_at(interruption, "payload.expiresAt"))
            : std::nullopt;
    // A server goes on after an approval has expired, even if it was down at the time.
    last = std::max(last, expiry ? *expiry + (progress.usage ? kDefaultLifeMs : 0) : by_default);
  }
  return last;
}

}  // namespace mantlet::run
