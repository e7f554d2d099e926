// The compiled form of one line of a `when`.

#pragma once

#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "document/document.h"
#include "pattern/pattern.h"
#include "policy/equality.h"
#include "policy/file_paths.h"
#include "policy/hosts.h"
#include "policy/path.h"
#include "policy/truth.h"

namespace mantlet::policy {

// In the order of kOperatorNames.
enum class Operator {
  Equals,
  NotEquals,
  In,
  NotIn,
  ContainsAny,
  ContainsAll,
  Exists,
  GreaterThan,
  GreaterThanOrEqual,
  LessThan,
  LessThanOrEqual,
  Prefix,
  Suffix,
  Matches,
  EqualsContext,
  PathWithin,
  HostIn,
  Glob,
  AnyElement,
  AllElements,
};

inline constexpr std::string_view kOperatorNames[] = {
    "equals",     "notEquals",       "in",
    "notIn",      "containsAny",     "containsAll",
    "exists",     "greaterThan",     "greaterThanOrEqual",
    "lessThan",   "lessThanOrEqual", "prefix",
    "suffix",     "matches",         "equalsContext",
    "pathWithin", "hostIn",          "glob",
    "anyElement", "allElements"};

struct Clause;

// One operator with its operand. A bare scalar is Equals, and a bare list is In.
struct Check {
  const Json& operand() const { return node.json(); }
  std::string_view name() const { return kOperatorNames[static_cast<std::size_t>(op)]; }
  // The operand if it is a string, or else the strings that it lists.
  std::vector<document::Node> texts() const;

  Operator op;
  // Keeps alive the values that `prepared` points to.
  document::Node node;
  std::variant<std::monostate, ValueSet, pattern::Pattern, Path, FolderSet, HostSet, GlobSet,
               std::vector<Clause>>
      prepared;
};

struct Clause {
  Path path;
  document::Node node;
  std::vector<Check> checks;
};

// Reads a map from path to condition. Throws document::Invalid.
std::vector<Clause> read_clauses(const document::Node& map);

// The testing of one rule's conditions against one action, which must outlive it.
class Trial {
 public:
  explicit Trial(const Json& action) : action_(action) {}

  Truth test(const std::vector<Clause>& clauses, const Json& subject);
  // `value` is null if it is missing.
  Truth test(const Check& check, const Json* value);

 private:
  struct Reference {
    const Path* path;
    const Json* found;
    std::optional<Json> length;
  };

  Truth test_text(const Check& check, const std::string& text);
  Truth test_elements(const Check& check, const Json::Array& elements);
  Truth test_context(const Path& path, const Json* value);

  const Json& action_;
  pattern::Budget budget_;
  // What `equalsContext` has looked up, so that no array has it searched for once an element.
  std::vector<Reference> references_;
};

}  // namespace mantlet::policy
