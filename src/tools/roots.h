// Turns the folders that a configuration names into a confinement.

#pragma once

#include <span>
#include <string>
#include <vector>

#include "document/document.h"
#include "tools/command.h"

namespace mantlet::tools {

// Absolute paths.
using Paths = std::vector<std::string>;

// The real paths.
Paths resolved(Paths paths);

// Whether a path is one of `roots`, or lies beneath one. All are real paths.
bool is_within_any(const std::string& real_path, std::span<const std::string> roots);

// The best that this host can enforce. If that is nothing, `settings` fails with the remedy.
jail::Tier strongest_tier(const Surroundings& surroundings, const document::Node& settings);

struct Roots {
  Paths read;
  Paths write;
  Paths hidden;
};

// Throws Error if one of the `pinned` executables could be changed, or a rule not be enforced.
void verify(const jail::Confinement& confinement, const Paths& pinned);

// Adds the roots to the system's files, and verifies the whole.
jail::Confinement confine(jail::Confinement system, const Roots& roots, const Paths& pinned);

// A program installed as PREFIX/bin/NAME, as by conda or pyenv, has its libraries beside it.
void allow_program(jail::Confinement& confinement, const std::string& path);

// For a command without roots. What is `pinned` in that folder stays read-only. Throws Error.
void grant_working_folder(jail::Confinement& confinement, const std::string& folder,
                          const Paths& pinned);

}  // namespace mantlet::tools
