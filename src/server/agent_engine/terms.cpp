#include "server/agent_engine/terms.h"

#include <array>

#include "base/clock.h"
#include "server/agent_engine/message.h"

namespace mantlet::server::agent_engine {
namespace {

using document::Node;

constexpr std::array<std::string_view, 3> kLanguages{"LANGUAGE_UNSPECIFIED", "LANGUAGE_PYTHON",
                                                     "LANGUAGE_JAVASCRIPT"};
constexpr std::array<std::string_view, 2> kMachines{"MACHINE_CONFIG_UNSPECIFIED",
                                                    "MACHINE_CONFIG_VCPU4_RAM4GIB"};
constexpr std::array<std::string_view, 3> kActions{"POST_SNAPSHOT_ACTION_UNSPECIFIED", "RUNNING",
                                                   "PAUSE"};

constexpr int kLargeCpus = 4;
constexpr std::int64_t kLargeMemoryBytes = 4LL << 30;

constexpr std::string_view kNoContainers =
    "Mantlet has no containers. Ask for a spec with a codeExecutionEnvironment.";

// The position of an enum's value, where 0 is unspecified.
std::size_t choice_in(const Message& message, std::string_view name,
                      std::span<const std::string_view> values) {
  const std::optional<Node> node = message.find(name);
  return node ? node->choice(values) : 0;
}

void read_expiry(const Message& message, Json& native) {
  const std::optional<Node> ttl = message.find("ttl");
  if (ttl) native.set("ttlSeconds", read_duration_seconds(*ttl));
  const std::optional<Node> time = message.find("expireTime");
  if (!time) return;
  if (ttl) time->fail("Give it or ttl, and not both.");
  const std::int64_t left_ms =
      base::from_timestamp(time->text()).value_or(0) - base::wall_time_ms();
  if (left_ms <= 0) time->fail("Give a time in the future, as in RFC 3339.");
  native.set("ttlSeconds", (left_ms + 999) / 1000);
}

void read_spec(const Node& node, Json& native) {
  const Message spec(
      node, {"codeExecutionEnvironment", "computerUseEnvironment", "shellEnvironment", "useGkeTd"});
  spec.refuse_as_unimplemented({"computerUseEnvironment", "shellEnvironment", "useGkeTd"},
                               kNoContainers);
  const std::optional<Node> code = spec.find("codeExecutionEnvironment");
  if (!code) return;
  const Message environment(*code, {"codeLanguage", "machineConfig"});
  if (const std::size_t language = choice_in(environment, "codeLanguage", kLanguages)) {
    native.set("language", language == 1 ? "python" : "javascript");
  }
  if (choice_in(environment, "machineConfig", kMachines) != 0) {
    native.set("limits", Json::Object{{"cpus", kLargeCpus}, {"memoryBytes", kLargeMemoryBytes}});
  }
}

}  // namespace

Terms read_sandbox_terms(Json body) {
  const Message message(Node::of(std::move(body), "body"),
                        {"spec", "displayName", "description", "owner", "ttl", "expireTime",
                         "sandboxEnvironmentSnapshot", "sandboxEnvironmentTemplate"});
  message.refuse_as_unimplemented({"sandboxEnvironmentTemplate"}, kNoContainers);
  Terms terms;
  message.copy_texts({"displayName", "description", "owner", "sandboxEnvironmentSnapshot"},
                     terms.fields);
  read_expiry(message, terms.native);
  if (const std::optional<Node> spec = message.find("spec")) read_spec(*spec, terms.native);
  return terms;
}

Terms read_snapshot_terms(Json body) {
  const Message message(Node::of(std::move(body), "body"),
                        {"displayName", "owner", "ttl", "expireTime", "postSnapshotAction"});
  Terms terms;
  message.copy_texts({"displayName", "owner"}, terms.fields);
  read_expiry(message, terms.native);
  const bool pauses = kActions.at(choice_in(message, "postSnapshotAction", kActions)) == "PAUSE";
  terms.fields.set("postSnapshotAction", pauses ? "PAUSE" : "RUNNING");
  return terms;
}

Json spec_of(const Json& record) {
  const bool is_python = record.at("language") == "python";
  Json environment = Json::Object{{"codeLanguage", kLanguages.at(is_python ? 1 : 2)}};
  const Json& limits = record.at("limits");
  if (limits.at("cpus") == kLargeCpus && limits.at("memoryBytes") == kLargeMemoryBytes) {
    environment.set("machineConfig", kMachines.back());
  }
  return Json::Object{{"codeExecutionEnvironment", std::move(environment)}};
}

}  // namespace mantlet::server::agent_engine
