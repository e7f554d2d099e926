#include "schema/schema.h"

#include "schema/rules.h"
#include "schema/validator.h"

namespace mantlet::schema {

Schema::Schema(Json source, Dialect assumed)
    : rules_(std::make_shared<const Rules>(std::move(source), assumed)) {}

const Json& Schema::source() const {
  return rules_->source();
}

std::optional<std::string> Schema::violation(const Json& value) const {
  return Validator(*rules_, value).violation();
}

}  // namespace mantlet::schema
