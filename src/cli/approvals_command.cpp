#include <iostream>

#include "api/guard.h"
#include "base/text.h"
#include "cli/client/destination.h"
#include "cli/commands.h"
#include "cli/records.h"

namespace mantlet::cli {
namespace {

constexpr std::size_t kMaxListedBytes = 200;

std::string text(const Json& approval, std::string_view path) {
  return std::string(policy::text_at(approval, path));
}

// A call from a run may have more than one argument, and an approval covers them all.
std::string arguments_of(const Json& approval) {
  const Json* all = approval.find("args");
  const bool has_several = all != nullptr && all->is_array() && all->as_array().size() > 1;
  std::string json =
      policy::value_at(approval, has_several ? "args" : "arguments").value_or(nullptr).dump();
  if (json.size() <= kMaxListedBytes) return json;
  return base::to_bounded_utf8(json, kMaxListedBytes) + "... (cut; see approvals show)";
}

ExitCode list(const Invocation& invocation) {
  const Json::Array items = list_all(invocation, "approvals.list");
  if (invocation.wants_json()) {
    print_json(Json::Object{{"items", items}});
  } else if (items.empty()) {
    std::cerr << (invocation.has("--status") ? "There are none. " : "No approval is pending. ")
              << name_the_store(invocation) << '\n';
  } else {
    std::vector<std::vector<std::string>> rows{
        {"ID", "STATUS", "TOOL", "ASKED BY", "RULE", "ARGUMENTS"}};
    for (const Json& item : items) {
      rows.push_back({text(item, "id"), text(item, "status"), text(item, "tool"),
                      text(item, "principal.id"), text(item, "ruleId"), arguments_of(item)});
    }
    print_table(rows);
  }
  return ExitCode::Done;
}

ExitCode show(const Invocation& invocation) {
  print_json(operate(invocation, "approvals.get", id_input(invocation)),
             invocation.wants_json() ? 0 : 2);
  return ExitCode::Done;
}

ExitCode decide(const Invocation& invocation, std::string_view operation) {
  const std::vector<std::string>& roles = invocation.values("--role");
  Json approver = api::with_default_context(Json::Object{}).take("principal");
  if (const auto name = invocation.value("--as")) approver.set("id", *name);
  if (!roles.empty()) approver.set("roles", Json::Array(roles.begin(), roles.end()));
  const bool claims_identity = invocation.has("--as") || !roles.empty();

  Json input = id_input(invocation);
  if (!named_server(invocation)) {
    input.set("approver", std::move(approver));
  } else if (claims_identity) {
    throw std::invalid_argument("On a server the token says who decides, not --as or --role.");
  }
  if (const auto reason = invocation.value("--reason")) input.set("reason", *reason);
  const Json approval =
      operate(invocation, operation, input,
              claims_identity ? gate::Standing::Approver : gate::Standing::Administrator);
  if (invocation.wants_json()) {
    print_json(approval);
    return ExitCode::Done;
  }
  print_line(text(approval, "status") + ": " + text(approval, "tool") + ' ' +
             arguments_of(approval));
  const std::string run = text(approval, "runId");
  if (run.empty()) return ExitCode::Done;
  tell((named_server(invocation) ? "It goes on by itself. To see how it ends: " : "To carry on: ") +
       invocation.next_command("runs resume " + run));
  return ExitCode::Done;
}

ExitCode approve(const Invocation& invocation) {
  return decide(invocation, "approvals.approve");
}

ExitCode deny(const Invocation& invocation) {
  return decide(invocation, "approvals.deny");
}

}  // namespace

Command approvals_command() {
  using enum Option::Kind;
  const Option id{"ID", Required, "", "The approval"};
  const Option status{"--status", Optional, "STATUS",
                      "pending (the default), approved, denied, spent, cancelled, expired or all"};
  const std::vector<Option> verdict{
      id,
      {"--reason", Optional, "TEXT", "For the audit log and, on a denial, the program"},
      {"--as", Optional, "NAME", "Decide as this approver, and not as an administrator"},
      {"--role", Repeated, "ROLE", "A role that the approver holds"},
  };
  return {
      .name = "approvals",
      .summary = "See and decide the calls that wait for a person",
      .subcommands =
          {
              {"list", "List approvals, newest first", {status}, list},
              {"show", "Show one approval in full", {id}, show},
              {"approve", "Let the call go ahead, once", verdict, approve},
              {"deny", "Refuse the call", verdict, deny},
          },
  };
}

}  // namespace mantlet::cli
