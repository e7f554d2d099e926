#include "api/decision_watch.h"

#include <algorithm>
#include <array>

#include "base/pause.h"
#include "gate/audit.h"
#include "policy/conditions.h"

namespace mantlet::api {
namespace {

constexpr base::Milliseconds kPause{250};
constexpr auto kDecisions = std::to_array<std::string_view>(
    {"approval.approved", "approval.denied", "approval.resolved", "approval.expired"});

}  // namespace

DecisionWatch::DecisionWatch(store::Store& store, Listener on_decision, Listener on_cancel)
    : store_(store),
      on_decision_(std::move(on_decision)),
      on_cancel_(std::move(on_cancel)),
      seen_(gate::audit_head(store).sequence),
      thread_(std::bind_front(&DecisionWatch::work, this)) {}

void DecisionWatch::work(const std::stop_token& stop) {
  while (base::pause(kPause, stop)) {
    try {
      read_new_entries();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next look goes on.
    }
  }
}

void DecisionWatch::read_new_entries() {
  gate::scan_audit_records(store_, seen_, [this](const store::AuditRecord& record) {
    seen_ = record.sequence;
    const bool may_matter =
        record.entry.contains("\"approval.") || record.entry.contains("\"run.cancelled");
    if (!may_matter) return true;
    const Json event = Json::parse(record.entry);
    const std::string_view type = policy::text_at(event, "type");
    const std::string run_id(policy::text_at(event, "runId"));
    const bool is_decision = std::ranges::contains(kDecisions, type);
    if (is_decision && !run_id.empty()) on_decision_(run_id);
    if (type == "run.cancelled") on_cancel_(run_id);
    return true;
  });
}

}  // namespace mantlet::api
