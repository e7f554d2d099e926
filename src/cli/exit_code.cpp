#include "cli/exit_code.h"

#include "policy/conditions.h"
#include "run/errors.h"

namespace mantlet::cli {

ExitCode exit_code_of(const Json& ending) {
  if (ending.at("status") == "completed") return ExitCode::Done;
  if (ending.at("status") == "interrupted" || ending.at("status") == "running") {
    return ExitCode::Waiting;
  }
  const std::string_view code = policy::text_at(ending, "error.code");
  const bool was_denied = code == run::kPolicyDeniedCode || code == run::kOutputDeniedCode;
  return was_denied ? ExitCode::Denied : ExitCode::Failed;
}

}  // namespace mantlet::cli
