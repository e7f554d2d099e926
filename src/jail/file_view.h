#pragma once

#include <string>
#include <vector>

#include "jail/confinement.h"

namespace mantlet::jail {

// Replaces this mount namespace's files by what `confinement` grants, each at its usual path, with
// a private /tmp, /dev/shm and /proc. `working_folder` exists there, though it may be empty.
void enter_file_view(const Confinement& confinement, const std::string& working_folder);

// The same rights as Landlock would put them from inside that view, for a second line of defence.
std::vector<Grant> grants_within_view(const Confinement& confinement);

}  // namespace mantlet::jail
