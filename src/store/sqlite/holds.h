// Signs of life among the processes that share an SQLite file. Each is a lock on one byte of an
// empty file, which the kernel lifts when its holder dies.

#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/descriptor.h"
#include "store/store.h"

namespace mantlet::store {

class Holds {
 public:
  // `location` is the database's.
  explicit Holds(const std::string& location);

  std::unique_ptr<Hold> hold(std::int64_t token) const;
  bool is_held(std::int64_t token) const;

 private:
  base::Descriptor open() const;

  // For a database in memory, which has no file beside it.
  base::Descriptor nameless_file_;
  std::string path_;
};

}  // namespace mantlet::store
