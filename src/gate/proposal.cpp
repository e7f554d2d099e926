#include "gate/proposal.h"

#include "document/document.h"

namespace mantlet::gate {

namespace {

constexpr std::string_view kSandboxPrefix = "sandbox-";

}  // namespace

std::string run_id_of_sandbox(std::string_view sandbox_id) {
  return std::string(kSandboxPrefix).append(sandbox_id);
}

std::pair<std::string, Json> origin_of(std::string_view run_id) {
  if (!run_id.starts_with(kSandboxPrefix)) return {"runId", run_id};
  return {"sandboxId", run_id.substr(kSandboxPrefix.size())};
}

Json read_approver(const Json& approver) {
  const auto node = document::Node::of(approver, "approver");
  node.allow_keys({"id", "type", "roles"});
  if (node.at("id").text().empty()) node.at("id").fail("It cannot be empty.");
  if (const auto roles = node.find("roles")) roles->texts();
  return approver;
}

void read_resolution(const Json& resolution, Proposal& proposal) {
  if (resolution.is_bool()) {
    proposal.verdict = {.approves = resolution.as_bool()};
    return;
  }
  if (resolution.is_string() && resolution.as_string().starts_with("dvar1.")) {
    proposal.grant = resolution.as_string();
    return;
  }
  if (!resolution.is_object()) {
    throw std::invalid_argument(
        "An approval is resolved with true, false, {approved, approver, reason} or a signed "
        "grant.");
  }

  const auto node = document::Node::of(resolution, "resolution");
  if (const auto failure = node.find("providerError")) {
    proposal.provider_failure = failure->text();
    return;
  }
  node.allow_keys({"approved", "approver", "reason"});
  Verdict verdict{.approves = node.at("approved").boolean()};
  if (const auto approver = node.find("approver"))
    verdict.approver = read_approver(approver->json());
  if (const auto reason = node.find("reason")) verdict.reason = reason->text();
  proposal.verdict = std::move(verdict);
}

}  // namespace mantlet::gate
