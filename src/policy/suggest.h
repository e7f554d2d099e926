// Drafts a policy that allows the calls that were seen, and nothing else.
//
// The draft keeps whatever restricts in the present policy: its settings, its deny and
// require_approval rules, and the conditions and labels of the allow rules that let a call through.

#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "policy/decision.h"

namespace mantlet::policy {

class Drafter {
 public:
  // Either may be null. The lockfile must outlive this.
  Drafter(const Policy* present, const lockfile::Lockfile* lockfile);

  void see_action(const Json& action);
  // Entries that are not about a call that went ahead are passed over.
  void see_audit_entry(const Json& entry);

  std::size_t calls_seen() const { return calls_seen_; }

  Json draft() const;
  // A line for each kind of call that was seen and gets no allow rule. Names in it are quoted.
  const std::set<std::string>& left_out() const { return left_out_; }

 private:
  using Name = std::optional<std::string>;

  // The calls that share a rule in the draft.
  struct Group {
    auto operator<=>(const Group& other) const = default;

    Name server;
    Name tool;
    Name agent;
    Name environment;
    bool has_principal = false;
    // The present allow rule whose other conditions it keeps.
    std::string allowed_by;
  };

  struct Seen {
    std::set<std::string> principals;
    std::set<std::string> labels;
  };

  void see(const Json& action, Effect effect, const std::string& rule_id);
  const Rule* find_rule(const std::string& id) const;
  std::vector<std::string> possible_labels(const Json& action) const;
  Json to_rule(const Group& group, const Seen& seen, std::string id) const;

  std::optional<Policy> present_;
  std::unordered_map<std::string_view, const Rule*> rules_by_id_;
  const lockfile::Lockfile* lockfile_;
  std::size_t calls_seen_ = 0;
  std::map<Group, Seen> groups_;
  std::set<std::string> left_out_;
  // The servers and tools that a rule restricted which the draft cannot keep, for want of a policy.
  std::set<std::pair<Name, Name>> needing_review_;
};

}  // namespace mantlet::policy
