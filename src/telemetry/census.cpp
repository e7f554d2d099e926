#include "telemetry/census.h"

#include <algorithm>

namespace mantlet::telemetry {
namespace {

using namespace std::chrono_literals;

constexpr auto kPatience = 2s;
// Counts are reused for this many times as long as they took, which bounds the share of the store's
// time that scrapers can take.
constexpr int kRestFactor = 20;
constexpr base::Instant::duration kLongestRest = 10s;

}  // namespace

Census::Counts Census::count(store::Store& store) {
  Counts counts;
  try {
    store.read([&](store::Reader& reader) {
      const base::Instant started = base::now();
      const std::int64_t now = base::wall_time_ms();
      counts.running_runs = reader.count_runs({.status = "running"});
      counts.waiting_runs = reader.count_runs({.status = "interrupted", .expires_after = now});
      counts.unknown_outcomes = reader.count_approvals(
          {.status = "pending", .scope_key = "unknownOutcome", .expires_after = now});
      counts.approvals = reader.count_approvals({.status = "pending", .expires_after = now}) -
                         counts.unknown_outcomes;
      const auto sandboxes = [&](const char* state) {
        return reader.count_resources({.kind = "sandbox", .status = state, .expires_after = now});
      };
      counts.running_sandboxes = sandboxes("running");
      counts.hibernated_sandboxes = sandboxes("hibernated");
      const base::Instant ended = base::now();
      counts.fresh_until = ended + std::min(kRestFactor * (ended - started), kLongestRest);
    });
    counts.is_known = true;
  } catch (const store::Unavailable&) {
    return {};
  }
  return counts;
}

std::shared_future<Census::Counts> Census::latest() {
  const std::lock_guard lock(mutex_);
  const bool is_due = !counts_.valid() || (counts_.wait_for(0s) == std::future_status::ready &&
                                           counts_.get().fresh_until <= base::now());
  if (is_due) counts_ = std::async(std::launch::async, count, std::ref(store_));
  return counts_;
}

void Census::write(Exposition& out) {
  const std::shared_future<Counts> answer = latest();
  const Counts counts =
      answer.wait_for(kPatience) == std::future_status::ready ? answer.get() : Counts();
  out.gauge({"mantlet_store_up", "Whether the store could be read."}, counts.is_known ? 1 : 0);
  if (!counts.is_known) return;

  const auto add = [&](std::string_view label, std::string_view value, std::int64_t number) {
    out.add({{label, value}}, static_cast<double>(number));
  };
  out.begin({"mantlet_runs_unfinished", "Runs in the store that have not ended."}, "gauge");
  add("status", "running", counts.running_runs);
  add("status", "interrupted", counts.waiting_runs);
  out.begin({"mantlet_approvals_pending", "Items of the inbox that wait for a person."}, "gauge");
  add("kind", "approval", counts.approvals);
  add("kind", "unknownOutcome", counts.unknown_outcomes);
  out.begin({"mantlet_sandboxes", "Sandboxes in the store, by state."}, "gauge");
  add("state", "running", counts.running_sandboxes);
  add("state", "hibernated", counts.hibernated_sandboxes);
}

}  // namespace mantlet::telemetry
