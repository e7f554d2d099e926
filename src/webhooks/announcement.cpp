#include "webhooks/announcement.h"

#include <initializer_list>

#include "base/crypto.h"
#include "base/text.h"
#include "gate/approval.h"
#include "policy/conditions.h"

namespace mantlet::webhooks {
namespace {

// For the envelope and the list of what was omitted.
constexpr std::size_t kSpareBytes = 500;

void copy_members(Json& target, const Json& source, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    const Json* member = source.find(key);
    if (member != nullptr && !member->is_null()) target.set(key, *member);
  }
}

// A damaged record must not hold up the ones after it.
Json object_or_empty(std::string_view text) {
  try {
    Json parsed = Json::parse(text);
    if (parsed.is_object()) return parsed;
  } catch (const std::invalid_argument&) {  // NOLINT(bugprone-empty-catch): see above.
  }
  return Json::Object{};
}

// Fills `data`, as far as a payload has room. A member is whole or absent.
class Packing {
 public:
  void add(const std::string& key, const Json& member) {
    const std::size_t bytes = key.size() + member.dump().size() + sizeof("\"\":");
    if (bytes > room_) return omit(key);
    room_ -= bytes;
    data_.emplace_back(key, member);
  }

  void add_redacted(const std::string& key, const Json& member, const output::Filter& redactor) {
    const std::string text = member.dump();
    if (text.size() > room_) return omit(key);
    try {
      const auto redacted = redactor.redact({.form = output::Content::Form::Json, .data = text});
      add(key, redacted ? Json::parse(*redacted) : member);
    } catch (const std::exception&) {
      omit(key);
    }
  }

  Json finish() && {
    if (!omitted_.empty()) data_.emplace_back("omitted", std::move(omitted_));
    return std::move(data_);
  }

 private:
  void omit(const std::string& key) { omitted_.emplace_back(key); }

  Json::Object data_;
  Json::Array omitted_;
  std::size_t room_ = kMaxPayloadBytes - kSpareBytes;
};

}  // namespace

std::optional<Announcement> Announcement::of(const store::AuditRecord& record,
                                             store::Store& store) {
  // Most entries are about calls, and are not worth parsing.
  if (!record.entry.contains("\"approval.requested\"") && !record.entry.contains("\"run.")) {
    return std::nullopt;
  }
  const Json entry = object_or_empty(record.entry);
  const std::string_view type = policy::text_at(entry, "type");
  const bool is_approval = type == "approval.requested";
  if (!is_approval && type != "run.finished" && type != "run.cancelled") return std::nullopt;

  Announcement self;
  self.timestamp_ = policy::text_at(entry, "timestamp");
  self.tenant_ = policy::text_at(entry, "tenantId");
  self.seal_ = record.mac;
  copy_members(self.subject_, entry, {"approvalId", "runId", "sandboxId"});
  self.data_ = self.subject_;
  if (is_approval) {
    self.add_approval(entry, store);
  } else {
    self.add_finish(entry);
  }
  copy_members(self.data_, entry, {"tenantId", "principalId", "agentId", "environment"});
  const std::string run_id(policy::text_at(entry, "runId"));
  if (!run_id.empty()) self.add_run(run_id, store);
  return self;
}

void Announcement::add_approval(const Json& entry, store::Store& store) {
  type_ = kApprovalPending;
  copy_members(data_, entry, {"kind", "ruleId"});
  std::optional<store::ApprovalRecord> record;
  store.read([&](store::Reader& reader) {
    record = reader.approval(policy::text_at(entry, "approvalId"));
  });
  if (!record) return;
  // An entry holds only the start of a long tenant's id.
  tenant_ = record->tenant;
  try {
    const Json approval = gate::Approval::from_record(*record, base::wall_time_ms()).to_json();
    copy_members(data_, approval, {"kind", "status", "expiresAt", "tool", "approvers", "risk"});
    copy_members(values_, approval, {"arguments"});
  } catch (const store::Unavailable&) {  // NOLINT(bugprone-empty-catch): it is damaged.
  }
}

void Announcement::add_finish(const Json& entry) {
  type_ = kRunFinished;
  if (policy::text_at(entry, "type") == "run.cancelled") data_.set("status", "cancelled");
  copy_members(data_, entry, {"status", "errorCode"});
}

void Announcement::add_run(const std::string& id, store::Store& store) {
  std::optional<store::RunRecord> record;
  store.read([&](store::Reader& reader) { record = reader.run(id); });
  if (!record) return;
  const Json run = object_or_empty(record->body);
  if (type_ == kRunFinished) {
    if (!record->tenant.empty()) {
      tenant_ = record->tenant;
      data_.set("tenantId", tenant_);
    }
    data_.set("createdAt", base::to_timestamp(record->created_at));
    copy_members(values_, run, {"error", "value"});
  }
  copy_members(data_, run, {"metadata"});
}

Delivery Announcement::delivery_for(const Endpoint& endpoint,
                                    const output::Filter& redactor) const {
  Packing packing;
  for (const auto& [key, member] : data_.as_object()) {
    packing.add(key, member);
  }
  if (endpoint.includes_values) {
    for (const auto& [key, member] : values_.as_object()) {
      packing.add_redacted(key, member, redactor);
    }
  }
  const Json payload = Json::Object{
      {"type", type_}, {"timestamp", timestamp_}, {"data", std::move(packing).finish()}};

  // Not random, so that it is the same even if a loss of power or a restore turns the cursor back.
  const std::string digest = base::sha256(endpoint.name + '\n' + seal_);
  const std::int64_t now = base::wall_time_ms();
  return {.id = "msg_" + base::to_hex(digest.substr(0, 16)),
          .endpoint = endpoint.name,
          .tenant = tenant_,
          .created_at = now,
          .due_at = now,
          .type = std::string(type_),
          .subject = subject_,
          .payload = payload.dump()};
}

}  // namespace mantlet::webhooks
