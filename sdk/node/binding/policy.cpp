#include "policy/policy.h"

#include "define.h"
#include "policy/embedded_tests.h"
#include "policy/explain.h"
#include "policy/prechecks.h"
#include "value/canonical.h"

namespace mantlet::node {
namespace {

using document::Node;

// What a PolicyHandle holds.
struct Compiled {
  const lockfile::Lockfile* lockfile_or_null() const { return lockfile ? &*lockfile : nullptr; }

  policy::Policy policy;
  std::optional<lockfile::Lockfile> lockfile;
};

Napi::Value text_for(Arguments arguments, const std::string& text) {
  return Napi::String::New(arguments.Env(), text);
}

Napi::Value read_policy(Arguments arguments) {
  const policy::Policy policy(Node::read_file(to_text(arguments[0])));
  return text_for(arguments, policy.json().dump());
}

Napi::Value compile_policy(Arguments arguments) {
  Compiled compiled{policy::Policy(Node::of(to_data(arguments[0]), "policy"))};
  if (!arguments[1].IsUndefined()) {
    compiled.lockfile.emplace(Node::of(to_data(arguments[1]), "lockfile"));
  }
  return hold(arguments.Env(), std::move(compiled));
}

Napi::Value evaluate_policy(Arguments arguments) {
  const auto& held = held_by<Compiled>(arguments[0]);
  const Json action = to_data(arguments[1]);
  return text_for(arguments, policy::decide(held.policy, action, {held.lockfile_or_null()}).dump());
}

Napi::Value explain_policy(Arguments arguments) {
  const auto& held = held_by<Compiled>(arguments[0]);
  const Json action = to_data(arguments[1]);
  return text_for(arguments,
                  policy::explain(held.policy, action, {held.lockfile_or_null()}).dump());
}

Napi::Value run_policy_tests(Arguments arguments) {
  const auto& held = held_by<Compiled>(arguments[0]);
  return text_for(arguments, Json(policy::run_tests(held.policy, held.lockfile_or_null())).dump());
}

Napi::Value evaluate_integrity(Arguments arguments) {
  const auto& held = held_by<Compiled>(arguments[0]);
  const Json action = to_data(arguments[1]);
  const auto finding = policy::check_integrity(held.policy, held.lockfile_or_null(), action);
  if (!finding) return arguments.Env().Undefined();
  const Json result = Json::Object{{"effect", name_of(finding->effect)},
                                   {"ruleId", finding->rule_id},
                                   {"reasonCode", finding->reason_code},
                                   {"message", finding->message}};
  return text_for(arguments, result.dump());
}

Napi::Value canonical_json(Arguments arguments) {
  return text_for(arguments, value::canonical_json(to_data(arguments[0])));
}

Napi::Value canonical_hash(Arguments arguments) {
  return text_for(arguments, value::hash(to_data(arguments[0])));
}

}  // namespace

void define_policy(Napi::Object& exports) {
  define<read_policy>(exports, "readPolicy");
  define<compile_policy>(exports, "compilePolicy");
  define<evaluate_policy>(exports, "evaluatePolicy");
  define<explain_policy>(exports, "explainPolicy");
  define<run_policy_tests>(exports, "runPolicyTests");
  define<evaluate_integrity>(exports, "evaluateIntegrity");
  define<canonical_json>(exports, "canonicalJson");
  define<canonical_hash>(exports, "canonicalHash");
}

}  // namespace mantlet::node
