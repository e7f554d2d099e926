#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "jail/confinement.h"

namespace mantlet::jail {

// The private folders of a jail. They are memory.
struct Scratch {
  std::vector<std::string> folders{"/tmp", "/dev/shm"};
  // What they hold together.
  std::uint64_t bytes = 1 << 30;
  std::uint64_t files = 1'000'000;
};

// Replaces this mount namespace's files by what `confinement` grants, each at its usual path, with
// `scratch` and a /proc of its own. `working_folder` exists there, though it may be empty.
void enter_file_view(const Confinement& confinement, const std::string& working_folder,
                     const Scratch& scratch = {});

// From inside that view, has Landlock enforce the same rights if it can, as a second line of
// defence. It needs no_new_privs.
void add_landlock_within_view(const Confinement& confinement, const Scratch& scratch = {});

}  // namespace mantlet::jail
