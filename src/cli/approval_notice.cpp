#include "cli/approval_notice.h"

#include "base/shell.h"
#include "cli/records.h"
#include "cli/units.h"
#include "output/disguises.h"

namespace mantlet::cli {
namespace {

constexpr std::size_t kMaxShownBytes = 2000;

void tell_of_call(const Json& interruption) {
  tell("");
  tell("  " + output::with_invisibles_shown(interruption.at("hostFunctionName").as_string()) + ' ' +
       excerpt_of(interruption.at("arguments"), kMaxShownBytes, "see mantlet approvals show"));
}

void tell_of_unknown_outcome(const Json& interruption, const Invocation& invocation) {
  const std::string start = "approvals resolve " +
                            interruption.at("payload").at("approvalId").as_string() + " --outcome ";
  tell_of_call(interruption);
  tell("  The run was cut off during this call, which may have taken effect. Find out, and say:");
  tell("  It did, and JSON is its result:     " +
       invocation.next_command(start + "happened --value JSON"));
  tell("  It did not, so make the call again: " + invocation.next_command(start + "retry"));
  tell("  Let the call throw in the program:  " + invocation.next_command(start + "fail"));
}

void tell_of_approval(const Json& interruption, const Invocation& invocation) {
  const Json& payload = interruption.at("payload");
  tell_of_call(interruption);
  tell("  " + payload.at("message").as_string());
  const Json& roles = payload.at("approvers");
  if (!roles.as_array().empty())
    tell("  It is for one of the roles " + roles.dump() + " to decide.");
  tell("  " + invocation.next_command("approvals approve " + payload.at("approvalId").as_string()));
}

void tell_of_sign_in(const Json& interruption, const Invocation& invocation) {
  const std::string& server = interruption.at("payload").at("server").as_string();
  tell("");
  tell("  " + interruption.at("hostFunctionName").as_string() + " needs a sign-in. Open " +
       interruption.at("payload").at("url").as_string() + " or run:");
  tell("  " + invocation.next_command("mcp login " + base::quote_for_shell(server)));
}

}  // namespace

void tell_of_approvals(const Json& interruptions, const std::string& resume_words,
                       const Invocation& invocation) {
  bool needs_sign_in = false;
  for (const Json& interruption : interruptions.as_array()) {
    if (interruption.at("kind") == "approval") tell_of_approval(interruption, invocation);
    if (interruption.at("kind") == "unknownOutcome") {
      tell_of_unknown_outcome(interruption, invocation);
    }
    if (interruption.at("kind") != "auth") continue;
    tell_of_sign_in(interruption, invocation);
    needs_sign_in = true;
  }
  tell("");
  tell((needs_sign_in ? "Once that is done: " : "Once that is decided: ") +
       invocation.next_command(resume_words));
}

Option approval_wait_option() {
  return {"--approval-wait", Option::Kind::Optional, "TIME",
          "How long an MCP call waits for an approval (default 30s)"};
}

gateway::InboxTerms inbox_terms(const Invocation& invocation) {
  gateway::InboxTerms terms{.announce = [&invocation](const gate::Approval& approval) {
    const std::string tool = "mantlet: " + approval.subject.at("tool").as_string();
    if (approval.kind == gate::Approval::Kind::UnknownOutcome) {
      tell(tool + " may have taken effect: " +
           invocation.next_command("approvals resolve " + approval.id +
                                   " --outcome happened|retry|fail [--value JSON]"));
    } else {
      tell(tool + " waits for an approval: " +
           invocation.next_command("approvals approve " + approval.id));
    }
  }};
  if (const auto time = invocation.value("--approval-wait")) {
    terms.wait = base::Milliseconds(parse_whole_milliseconds("--approval-wait", *time));
  }
  return terms;
}

}  // namespace mantlet::cli
