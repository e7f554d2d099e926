// What the host and mantlet-jailer say to each other, over the socket that base::Child passes.
//
//   host:    a packet with {the order as a file, stdin}, then one with {stdout, stderr}
//   jailer:  Failed or Swapped if the program did not start, and Ended once nothing of it is left
//
// When the host's end is shut or closed, the jailer ends the program.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "jail/confinement.h"
#include "jail/paths.h"

namespace mantlet::jail {

struct Order {
  std::string encode() const;
  static Order decode(std::string_view bytes);

  Confinement confinement;
  // A real path. If it is empty, the jail is built and nothing is run.
  std::string executable;
  FileIdentity identity;
  // With the program's own name first.
  std::vector<std::string> arguments;
  // Each is NAME=VALUE.
  std::vector<std::string> environment;
  // A real path.
  std::string working_folder = "/";
};

// The first byte of a packet from the jailer.
enum class Report : char {
  // The reason follows.
  Failed = 'F',
  // The executable no longer has its identity.
  Swapped = 'S',
  // The wait status follows, in decimal.
  Ended = 'E',
};

}  // namespace mantlet::jail
