#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "mantlet/json.h"
#include "schema/schema.h"

namespace mantlet::gate {

// A person's answer to an approval.
struct Verdict {
  bool approves = false;
  // {id, roles?}, or null if the caller does not say.
  Json approver;
  std::string reason;
};

// A call that somebody wants to make.
struct Proposal {
  enum class Occasion {
    First,
    // It has waited for an approval.
    AfterApproval,
    // It was let through, and then its tool interrupted the run.
    AfterInterruption,
  };

  Json action;
  std::optional<schema::Schema> input_schema;

  std::string run_id;
  // Its position in the run, or the id that a framework gave it. Without one, two calls are the
  // same call if their fingerprints are.
  std::string call_id;
  Occasion occasion = Occasion::First;
  bool can_wait = true;
  // If present, any other tool is denied whatever the policy says. Each is a tool's dotted name, or
  // `namespace.*`.
  std::optional<std::vector<std::string>> allowed_tools;

  // At most one of these three answers its approval. With none, the inbox does.
  std::optional<std::string> grant;
  std::optional<Verdict> verdict;
  std::optional<std::string> provider_failure;

  // The time, for applications that bring clocks of their own.
  std::optional<std::int64_t> controls_time;
  std::optional<std::int64_t> grant_time;
};

// To the gate, a sandbox is one long run.
std::string run_id_of_sandbox(std::string_view sandbox_id);
// `runId` or `sandboxId`, for what people are shown.
std::pair<std::string, Json> origin_of(std::string_view run_id);

// Takes true, false, a grant, {approved, approver?, reason?} or {providerError}. Throws
// std::invalid_argument.
void read_resolution(const Json& resolution, Proposal& proposal);

// Takes {id, type?, roles?}. Throws std::invalid_argument.
Json read_approver(const Json& approver);

}  // namespace mantlet::gate
