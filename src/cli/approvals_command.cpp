#include <iostream>

#include "api/guard.h"
#include "cli/client/destination.h"
#include "cli/commands.h"
#include "cli/records.h"
#include "cli/repeated_names.h"
#include "output/disguises.h"

namespace mantlet::cli {
namespace {

constexpr std::size_t kMaxListedBytes = 200;

std::string shown_text(const Json& approval, std::string_view path) {
  return output::with_invisibles_shown(policy::text_at(approval, path));
}

// A call from a run may have more than one argument, and an approval covers them all.
std::string arguments_of(const Json& approval) {
  const Json* all = approval.find("args");
  const bool has_several = all != nullptr && all->is_array() && all->as_array().size() > 1;
  return excerpt_of(
      policy::value_at(approval, has_several ? "args" : "arguments").value_or(nullptr),
      kMaxListedBytes, "cut; see approvals show");
}

ExitCode list_approvals(const Invocation& invocation) {
  const Json::Array items = list_all(invocation, "approvals.list");
  if (invocation.wants_json()) {
    print_json(Json::Object{{"items", items}});
  } else if (items.empty()) {
    std::cerr << (invocation.has("--status") ? "There are none. " : "No approval is pending. ")
              << name_the_store(invocation) << '\n';
  } else {
    std::vector<std::vector<std::string>> rows{
        {"ID", "STATUS", "TOOL", "ASKED BY", "RULE", "KIND", "ARGUMENTS"}};
    for (const Json& item : items) {
      rows.push_back({shown_text(item, "id"), shown_text(item, "status"), shown_text(item, "tool"),
                      shown_text(item, "principal.id"), shown_text(item, "ruleId"),
                      shown_text(item, "kind"), arguments_of(item)});
    }
    print_table(rows);
  }
  return ExitCode::Done;
}

ExitCode show_approval(const Invocation& invocation) {
  print_revealing(operate(invocation, "approvals.get", id_input(invocation)), invocation);
  return ExitCode::Done;
}

std::string next_step(const Invocation& invocation, const std::string& run) {
  const std::string resume = invocation.next_command("runs resume " + run);
  if (named_server(invocation)) return "It goes on by itself. To see how it ends: " + resume;
  try {
    if (is_left_to_servers(invocation,
                           operate(invocation, "runs.get", Json::Object{{"id", run}}))) {
      return "It goes on in its server. To see how it ends: " +
             invocation.next_command("runs show " + run);
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): not every run is stored.
  }
  return "To carry on: " + resume;
}

ExitCode decide(const Invocation& invocation, std::string_view operation, Json input) {
  const Json::Array roles = repeated_names(invocation, "--role");
  Json approver = api::with_default_context(Json::Object{}).take("principal");
  if (const auto name = invocation.value("--as")) approver.set("id", *name);
  if (!roles.empty()) approver.set("roles", roles);
  const bool claims_identity = invocation.has("--as") || !roles.empty();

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
  const char* verdict = approval.find("outcome") != nullptr ? "outcome" : "status";
  print_line(shown_text(approval, verdict) + ": " + shown_text(approval, "tool") + ' ' +
             arguments_of(approval));
  const std::string run = shown_text(approval, "runId");
  if (!run.empty()) tell(next_step(invocation, run));
  return ExitCode::Done;
}

ExitCode approve(const Invocation& invocation) {
  return decide(invocation, "approvals.approve", id_input(invocation));
}

ExitCode deny(const Invocation& invocation) {
  return decide(invocation, "approvals.deny", id_input(invocation));
}

Json read_value(const std::string& json) {
  try {
    return Json::parse(json);
  } catch (const std::invalid_argument& problem) {
    throw std::invalid_argument(std::string("--value is not JSON: ") + problem.what() +
                                R"(. A text needs its quotes, as in --value '"done"'.)");
  }
}

ExitCode resolve(const Invocation& invocation) {
  Json input = id_input(invocation);
  input.set("outcome", *invocation.value("--outcome"));
  if (const auto value = invocation.value("--value")) input.set("value", read_value(*value));
  return decide(invocation, "approvals.resolve", std::move(input));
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
  std::vector<Option> outcome = verdict;
  outcome.insert(outcome.begin() + 1,
                 {{"--outcome", Required, "OUTCOME", "happened, retry or fail"},
                  {"--value", Optional, "JSON", "What the call returned, if it happened"}});
  return {
      .name = "approvals",
      .summary = "See and decide the calls that wait for a person",
      .subcommands =
          {
              {"list", "List approvals, newest first", {status}, list_approvals},
              {"show", "Show one approval in full", {id}, show_approval},
              {"approve", "Let the call go ahead, once", verdict, approve},
              {"deny", "Refuse the call", verdict, deny},
              {"resolve", "Say what became of a call that a crash cut off", outcome, resolve},
          },
  };
}

}  // namespace mantlet::cli
