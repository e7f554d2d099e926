// JSON Schema 2020-12 and draft 7.

#pragma once

#include <memory>
#include <optional>
#include <string>

#include "mantlet/json.h"

namespace mantlet::schema {

enum class Dialect { Draft2020, Draft7 };

class Rules;

// Cheap to copy, and safe to share between threads.
class Schema {
 public:
  // Throws std::invalid_argument, which says where it is wrong. `assumed` applies if it has no
  // $schema.
  explicit Schema(Json source, Dialect assumed = Dialect::Draft2020);

  const Json& source() const;

  // Why `value` does not fit, or could not be shown to. The sentence names the place and the
  // keyword, and never quotes a value, which could be a secret.
  std::optional<std::string> violation(const Json& value) const;

 private:
  std::shared_ptr<const Rules> rules_;
};

}  // namespace mantlet::schema
