#pragma once

#include <string>

#include "base/descriptor.h"

namespace mantlet::store {

// While it lives, nobody has the SQLite file open, and nobody can begin to use it. The file may be
// damaged or missing. This process must not have it open either.
class Vacancy {
 public:
  // Throws Unavailable, with `remedy`, if the file is in use.
  Vacancy(const std::string& path, const std::string& remedy);

 private:
  base::Descriptor database_;
  base::Descriptor log_index_;
};

}  // namespace mantlet::store
