// Runs local commands: pinned, checked and confined.

#pragma once

#include <vector>

#include "document/document.h"
#include "tools/checks.h"
#include "tools/command.h"
#include "tools/command_tool.h"

namespace mantlet::tools {

// Decides which commands may run, and what each can reach. Safe to share between threads.
class Supervisor {
 public:
  // Throws document::Invalid, also for a rule that this host cannot enforce.
  Supervisor(const document::Node& options, Surroundings surroundings);

  // Pins and checks a request. It may block, and throws Error with a code that starts `stdio.`.
  Command prepare(Request request) const;

  const Rules& rules() const { return rules_; }
  const Surroundings& surroundings() const { return surroundings_; }

 private:
  jail::Confinement confinement_for(const Entry& entry, const Command& command) const;

  Surroundings surroundings_;
  Rules rules_;
  // The paths of the listed executables.
  Paths pinned_;
  // One for each entry.
  std::vector<jail::Confinement> confinements_;
};

}  // namespace mantlet::tools
