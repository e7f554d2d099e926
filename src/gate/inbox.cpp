#include "gate/inbox.h"

#include <algorithm>

#include "base/clock.h"
#include "gate/events.h"
#include "mantlet/error.h"

namespace mantlet::gate {
namespace {

using Status = Approval::Status;

constexpr const char* kWrongKind = "approval.wrong_kind";

void check_may_decide(const Approval& approval, const Json& approver) {
  if (approval.approvers.empty()) return;
  const Json roles = policy::value_at(approver, "roles").value_or(Json::Array{});
  const auto is_held = [&](const std::string& role) {
    return std::ranges::contains(roles.as_array(), Json(role));
  };
  if (std::ranges::none_of(approval.approvers, is_held)) {
    const Json wanted = Json::Array(approval.approvers.begin(), approval.approvers.end());
    throw Error("Only an approver with one of the roles " + wanted.dump() + " decides this.",
                "approval.not_an_approver");
  }
  if (policy::value_at(approver, "id") == policy::value_at(approval.subject, "principal.id")) {
    throw Error("The principal who asked cannot decide this.", "approval.own_request");
  }
}

[[noreturn]] void refuse_late(const Approval& approval) {
  if (approval.finding) {
    throw Error("It has been resolved already, as " + std::string(name_of(*approval.finding)) + ".",
                "approval.already_decided");
  }
  throw Error("The approval is " + std::string(name_of(approval.status)) + " already.",
              approval.status == Status::Expired ? "approval.expired" : "approval.already_decided");
}

// Its run has ended, so no call will come for the answer.
void settle_for_the_record(Approval& question) {
  if (question.finding == Approval::Finding::Retry) {
    throw Error("Its run has ended, so the call cannot be made again. Say happened or fail.",
                "run.not_waiting");
  }
  if (question.is_open()) question.spend();
  question.was_delivered = true;
  question.result.reset();
}

store::Query query_for(std::optional<Status> status, std::int64_t now) {
  if (!status) return {};
  if (status == Status::Expired) return {.expires_by = now};
  const bool can_expire = status == Status::Pending || status == Status::Approved;
  return {.status = std::string(name_of(*status)), .expires_after = can_expire ? now : 0};
}

}  // namespace

Approval Inbox::find(store::Reader& reader, const std::string& id, std::int64_t now) const {
  const auto record = reader.approval(id);
  if (!record || (tenant_ && record->tenant != *tenant_)) {
    throw Error("There is no approval " + id + ".", "approval.not_found");
  }
  return Approval::from_record(*record, now);
}

std::vector<Approval> Inbox::list(std::optional<Status> status, const std::string& after_id,
                                  std::size_t limit, const std::string& run_id) const {
  const std::int64_t now = base::wall_time_ms();
  store::Query query = query_for(status, now);
  query.after_id = after_id;
  query.limit = limit;
  query.tenant = tenant_;
  query.run_id = run_id;
  std::vector<Approval> found;
  journal_->store().read([&](store::Reader& reader) {
    while (found.size() < limit) {
      const auto page = reader.approvals(query);
      for (const store::ApprovalRecord& record : page) {
        Approval approval = Approval::as_listed(record, now);
        const bool is_wanted = !status || approval.status == status;
        if (is_wanted && found.size() < limit) found.push_back(std::move(approval));
      }
      if (page.size() < limit) break;
      query.after_id = page.back().id;
    }
  });
  return found;
}

Approval Inbox::get(const std::string& id) const {
  Approval approval;
  journal_->store().read(
      [&](store::Reader& reader) { approval = find(reader, id, base::wall_time_ms()); });
  return approval;
}

Approval Inbox::decide(const std::string& id, Verdict verdict, Standing standing,
                       Json::Array& events) const {
  verdict.reason = journal_->scrub(verdict.reason);
  Approval approval;
  const auto work = [&](store::Transaction& transaction, Json::Array& entries) {
    const std::int64_t now = base::wall_time_ms();
    approval = find(transaction, id, now);
    const bool withdraws = standing == Standing::Requester && !verdict.approves;
    if (approval.kind != Approval::Kind::Approval) {
      throw Error(
          "This call may have happened already, so it is not approved or denied. Resolve it "
          "with the outcome happened, retry or fail.",
          kWrongKind);
    }
    if (withdraws ? !approval.is_open() : approval.status != Status::Pending) refuse_late(approval);
    if (standing != Standing::Administrator && !withdraws)
      check_may_decide(approval, verdict.approver);
    approval.decide(verdict, now);
    transaction.put(approval.to_record());
    entries.push_back(verdict_event(approval));
  };
  events.append_range(journal_->commit(store::Durability::Power, work));
  return approval;
}

Approval Inbox::resolve(const std::string& id, Approval::Finding finding,
                        std::optional<Json> result, Verdict verdict, Standing standing,
                        Json::Array& events) const {
  verdict.reason = journal_->scrub(verdict.reason);
  verdict.approves = finding != Approval::Finding::Fail;
  Approval approval;
  const auto work = [&](store::Transaction& transaction, Json::Array& entries) {
    const std::int64_t now = base::wall_time_ms();
    approval = find(transaction, id, now);
    if (approval.kind != Approval::Kind::UnknownOutcome) {
      throw Error("This call has not been made, so it has no outcome. Approve or deny it.",
                  kWrongKind);
    }
    if (approval.status != Status::Pending) refuse_late(approval);
    if (standing != Standing::Administrator) check_may_decide(approval, verdict.approver);
    approval.decide(verdict, now);
    approval.finding = finding;
    approval.result = std::move(result);
    const auto run = transaction.run(approval.run_id);
    if (!run || run->state.empty()) settle_for_the_record(approval);
    transaction.put(approval.to_record());
    entries.push_back(verdict_event(approval));
    entries.back().set("type", "approval.resolved");
    entries.back().set("outcome", name_of(finding));
  };
  events.append_range(journal_->commit(store::Durability::Power, work));
  return approval;
}

bool Inbox::close_expired() const {
  const std::int64_t now = base::wall_time_ms();
  const store::Query lapsed{.status = std::string(name_of(Status::Pending)), .expires_by = now};
  bool are_any = false;
  journal_->store().read(
      [&](store::Reader& reader) { are_any = !reader.approvals(lapsed).empty(); });
  if (!are_any) return false;

  const auto work = [&](store::Transaction& transaction, Json::Array& entries) {
    for (store::ApprovalRecord& record : transaction.approvals(lapsed)) {
      record.status = name_of(Status::Expired);
      transaction.put(record);
      entries.push_back(approval_event("approval.expired", Approval::as_listed(record, now)));
    }
  };
  journal_->commit(store::Durability::Process, work);
  return true;
}

}  // namespace mantlet::gate
