// JSON Schema 2020-12 and draft 7.

#pragma once

#include <memory>
#include <optional>
#include <string>

#include "mantlet/json.h"

namespace mantlet::schema {

// Cheap to copy, and safe to share between threads.
class Schema {
 public:
  // Throws std::invalid_argument, which says where it is wrong.
  explicit Schema(Json source);

  const Json& source() const;

  // Why `value` does not fit, or could not be shown to. The sentence names the place and the
  // keyword, and never quotes a value, which could be a secret.
  std::optional<std::string> violation(const Json& value) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace mantlet::schema
