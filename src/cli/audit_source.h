// The audit log that a command is for: the state folder's, or a server's.

#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "cli/command.h"
#include "gate/audit.h"

namespace mantlet::cli {

class AuditSource {
 public:
  virtual ~AuditSource() = default;

  // The sequence after which the last `count` entries come.
  virtual std::int64_t start_of_tail(std::int64_t count) = 0;
  virtual void read(std::int64_t after, const std::function<void(const Json&)>& visit) = 0;
  virtual gate::AuditHead head() = 0;
  // {ok, entries, head, problem?}
  virtual Json verify(const std::optional<gate::AuditHead>& exported) = 0;
};

enum class IfAbsent { Create, Mention, Fail };

std::unique_ptr<AuditSource> open_audit_source(const Invocation& invocation, IfAbsent if_absent);

}  // namespace mantlet::cli
