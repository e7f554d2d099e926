#include "api/operations.h"

#include <map>

#include "api/paging.h"
#include "api/tokens.h"
#include "base/clock.h"
#include "document/document.h"
#include "run/guard/stored_runs.h"

namespace mantlet::api {
namespace {

using document::Node;

constexpr std::int64_t kMaxNoteLifeMs = 366LL * 24 * 60 * 60 * 1000;

std::string id_of(const Node& input) {
  input.allow_keys({"id"});
  return input.at("id").text();
}

Json list_approvals(Operator& self, const Node& input) {
  const Paging paging(input);
  std::optional status = gate::Approval::Status::Pending;
  if (const auto node = input.find("status")) {
    std::vector<std::string_view> names(std::from_range, gate::Approval::kStatusNames);
    names.emplace_back("all");
    status = static_cast<gate::Approval::Status>(node->choice(names));
    if (node->text() == "all") status.reset();
  }
  Json::Array items;
  for (const auto& approval :
       gate::Inbox(self.journal, self.tenant).list(status, paging.after_id, paging.size + 1)) {
    items.push_back(approval.to_json());
  }
  return paging.page_of(std::move(items));
}

Json get_approval(Operator& self, const Node& input) {
  return gate::Inbox(self.journal, self.tenant).get(id_of(input)).to_json();
}

template <bool Approves>
Json decide_approval(Operator& self, const Node& input) {
  input.allow_keys({"id", "approver", "reason"});
  gate::Verdict verdict{.approves = Approves};
  if (const auto node = input.find("approver"))
    verdict.approver = gate::read_approver(node->json());
  if (const auto node = input.find("reason")) verdict.reason = node->text();
  const gate::Inbox inbox(self.journal, self.tenant);
  return inbox.decide(input.at("id").text(), std::move(verdict), self.standing, self.events)
      .to_json();
}

Json list_runs(Operator& self, const Node& input) {
  const Paging paging(input);
  Json::Array items;
  for (auto& entry : run::StoredRuns(self.journal, self.tenant)
                         .list(read_run_status(input), paging.after_id, paging.size + 1)) {
    items.push_back(std::move(entry.view));
  }
  return paging.page_of(std::move(items));
}

Json get_run(Operator& self, const Node& input) {
  return run::StoredRuns(self.journal, self.tenant).get(id_of(input)).view;
}

Json cancel_run(Operator& self, const Node& input) {
  return run::StoredRuns(self.journal, self.tenant).cancel(id_of(input));
}

Json create_token(Operator& self, const Node& input) {
  return Tokens(self.journal, self.tenant).create(input);
}

Json list_tokens(Operator& self, const Node& input) {
  const Paging paging(input);
  return paging.page_of(Tokens(self.journal, self.tenant).list(paging.after_id, paging.size + 1));
}

Json get_token(Operator& self, const Node& input) {
  return Tokens(self.journal, self.tenant).get(id_of(input));
}

Json revoke_token(Operator& self, const Node& input) {
  return Tokens(self.journal, self.tenant).revoke(id_of(input));
}

Json put_note(Operator& self, const Node& input) {
  const std::string key = "note:" + input.at("key").text();
  const std::string value = input.at("value").json().dump();
  const std::int64_t expires_at =
      base::wall_time_ms() + input.at("ttlMs").integer(0, kMaxNoteLifeMs);
  std::optional<std::string> previous;
  self.journal.store().write(store::Durability::Power, [&](store::Transaction& transaction) {
    previous = transaction.cell(key, base::wall_time_ms());
    transaction.put_cell(key, value, expires_at);
  });
  return previous ? Json::parse(*previous) : nullptr;
}

Json get_note(Operator& self, const Node& input) {
  const std::string key = "note:" + input.at("key").text();
  std::optional<std::string> value;
  self.journal.store().read(
      [&](store::Reader& reader) { value = reader.cell(key, base::wall_time_ms()); });
  return value ? Json::parse(*value) : nullptr;
}

}  // namespace

Json Operator::perform(std::string_view operation, const Json& input) {
  static const std::map<std::string_view, Json (*)(Operator&, const Node&)> operations{
      {"approvals.list", list_approvals},
      {"approvals.get", get_approval},
      {"approvals.approve", decide_approval<true>},
      {"approvals.deny", decide_approval<false>},
      {"runs.list", list_runs},
      {"runs.get", get_run},
      {"runs.cancel", cancel_run},
      {"tokens.create", create_token},
      {"tokens.list", list_tokens},
      {"tokens.get", get_token},
      {"tokens.revoke", revoke_token},
      {"notes.put", put_note},
      {"notes.get", get_note},
  };
  return operations.at(operation)(*this, Node::of(input, std::string(operation)));
}

}  // namespace mantlet::api
