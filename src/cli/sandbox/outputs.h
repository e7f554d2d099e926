// The files and figures that an execution gives back.

#pragma once

#include <string>

#include "mantlet/json.h"

namespace mantlet::cli {

bool is_picture(const Json& display);

// Throws std::invalid_argument.
void prepare_output_folder(const std::string& folder);

// The code has chosen the paths, so nothing is written outside `folder`, or through a link.
// Returns false if it has had to report one that it could not save.
bool save_outputs(const Json& execution, const std::string& folder);

// For when they are not saved.
void mention_outputs(const Json& execution);

}  // namespace mantlet::cli
