#pragma once

#include <string>

namespace mantlet::run {

// How far a call had got with the gate when it had to wait for a person to sign in. It goes on from
// there, so that no approval is asked for twice and no limit is charged twice.
struct SignInWait {
  enum class Stage { Unjudged, AfterApproval, Permitted };

  Stage stage = Stage::Unjudged;
  // The answer to its approval, which the gate has yet to hear. Empty if that is in the inbox.
  std::string resolution;
};

}  // namespace mantlet::run
