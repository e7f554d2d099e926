#include "tools/http/names.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "tools/http/values.h"
#include "tools/mcp/letter_case.h"

namespace mantlet::tools::http {
namespace {

constexpr std::size_t kMaxShownKeyBytes = 100;
constexpr std::array<std::string_view, 6> kMethodOverrides{
    "_method",          "_httpmethod", "$httpmethod", "x-http-method", "x-http-method-override",
    "x-method-override"};

// Servers read `Tenant`, `tenant[]` and `tenant.id` as `tenant`, or part of it.
std::string stem_of(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of(" ["), name.size()));
  return base::to_lowercase(name.substr(0, name.find_first_of("[].")));
}

// PHP reads `tenant.id` and `tenant id` as `tenant_id`.
std::string as_php_reads(std::string name) {
  name.erase(0, name.find_first_not_of(' '));
  std::ranges::replace(name, '.', '_');
  std::ranges::replace(name, ' ', '_');
  if (!name.contains(']')) std::ranges::replace(name, '[', '_');
  return name;
}

}  // namespace

void check_letter_case(const Json& schema, const Json& arguments) {
  const auto found = find_ambiguous_key(schema, arguments);
  if (!found) return;
  const std::string other = base::to_bounded_utf8(found->property, kMaxShownKeyBytes);
  refuse(found->key, "differs from \"" + other + "\" only by case.");
}

void ReservedNames::add(std::string_view name) {
  stems_.insert(stem_of(name));
}

void ReservedNames::check(const std::string& name) const {
  for (const std::string& stem : {stem_of(name), stem_of(as_php_reads(name))}) {
    if (stems_.contains(stem)) refuse(name, "would repeat a parameter that the tool sets.");
    if (std::ranges::contains(kMethodOverrides, stem)) {
      refuse(name, "could change the request's method.");
    }
  }
}

}  // namespace mantlet::tools::http
