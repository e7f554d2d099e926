#include "run/continuation/entries.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "base/text.h"
#include "run/continuation/fields.h"
#include "run/effects.h"
#include "run/payloads.h"
#include "value/json_text.h"

namespace mantlet::run {
namespace {

using Status = LedgerCall::Status;

// In the order of their enums. The first of each is never written.
constexpr std::array<std::string_view, 4> kKinds{"", "sync-host", "module-normalize",
                                                 "module-load"};
constexpr std::array<std::string_view, 4> kStatuses{"", "fulfilled", "rejected", "interrupted"};

// In the order of SignInWait::Stage.
constexpr std::array<std::string_view, 3> kStageNames{"unjudged", "afterApproval", "permitted"};

template <typename Enum>
Enum read_name(const Json& name, const std::array<std::string_view, 4>& names) {
  const auto* found = std::find(names.begin() + 1, names.end(), name.as_string());
  if (found == names.end()) throw std::invalid_argument("a call is of no known kind or status");
  return static_cast<Enum>(found - names.begin());
}

// The two halves of a surrogate pair are one escape. Apart, they would be no text that JSON reads.
std::string_view escape_at(std::string_view text) {
  if (text[1] != 'u') return text.substr(0, 2);
  const std::string_view two = text.substr(0, 12);
  const bool is_pair =
      two.substr(6).starts_with("\\u") && base::first_code_point(value::unescape(two)).size == 4;
  return is_pair ? two : text.substr(0, 6);
}

// Run SDK leaves lone surrogates bare inside a state's values. Everywhere else they are escaped,
// which keeps the text valid UTF-8.
std::string with_bare_surrogates(std::string_view encoded) {
  std::string out;
  for (std::size_t at = encoded.find('\\'); at < encoded.size(); at = encoded.find('\\')) {
    const std::string_view escape = escape_at(encoded.substr(at));
    const std::string character = value::unescape(escape);
    out += encoded.substr(0, at);
    out += base::is_surrogate(base::first_code_point(character).code) ? character : escape;
    encoded.remove_prefix(at + escape.size());
  }
  return out.append(encoded);
}

std::string with_escaped_surrogates(std::string_view encoded) {
  constexpr char kLeadByte = '\xED';
  std::string out;
  for (std::size_t at = encoded.find(kLeadByte); at < encoded.size();
       at = encoded.find(kLeadByte)) {
    const std::size_t size = base::first_code_point(encoded.substr(at)).size;
    std::string quoted;
    value::append_string(quoted, encoded.substr(at, size));
    out.append(encoded.substr(0, at)).append(quoted, 1, quoted.size() - 2);
    encoded.remove_prefix(at + size);
  }
  return out.append(encoded);
}

Json write_value(const LedgerCall& call, const std::string& encoded) {
  return call.is_to_loader() ? encoded : with_bare_surrogates(encoded);
}

std::string read_value(const Json& entry, std::string_view key) {
  return with_escaped_surrogates(entry.at(key).as_string());
}

void read_interruption(const Json& entry, std::uint32_t index, LedgerCall& call) {
  allow_keys(entry,
             {"bindingName", "inputJson", "status", "interruptionId", "payloadJson", "bridgeKind"});
  expect_member(entry, "interruptionId", interruption_id(index));
  call.value = read_value(entry, "payloadJson");
}

void read_outcome(const Json& entry, LedgerCall& call) {
  const std::string_view key = call.status == Status::Fulfilled ? "valueJson" : "error";
  if (call.is_async()) {
    allow_keys(entry, {"bindingName", "inputJson", "status", "settledOrder", "dateNowMs", key});
    call.settlement = read_settlement(entry);
  } else {
    allow_keys(entry, {"bindingName", "inputJson", "status", "bridgeKind", key});
  }
  if (call.status == Status::Fulfilled) {
    call.value = read_value(entry, key);
  } else {
    call.rejection = read_rejection(entry.at(key));
  }
}

}  // namespace

Json write_entry(const LedgerCall& call, std::uint32_t index) {
  Json::Object entry;
  entry.emplace_back("bindingName", call.name);
  entry.emplace_back("inputJson", write_value(call, call.arguments));
  entry.emplace_back("status", kStatuses.at(static_cast<std::size_t>(call.status)));
  write_kind(call, entry);
  if (call.status == Status::Interrupted) {
    entry.emplace_back("interruptionId", interruption_id(index));
    entry.emplace_back("payloadJson", write_value(call, call.value));
    return entry;
  }
  if (call.is_async()) {
    entry.emplace_back("settledOrder", call.settlement.order);
    entry.emplace_back("dateNowMs", call.settlement.at_ms);
  }
  if (call.status == Status::Fulfilled) {
    entry.emplace_back("valueJson", write_value(call, call.value));
  } else {
    entry.emplace_back("error", write_rejection(call.rejection));
  }
  return entry;
}

LedgerCall read_entry(const Json& entry, std::uint32_t index, const Limits& limits) {
  LedgerCall call{.kind = read_kind(entry),
                  .name = entry.at("bindingName").as_string(),
                  .arguments = read_value(entry, "inputJson"),
                  .status = read_name<Status>(entry.at("status"), kStatuses)};
  check_arguments(call.kind, call.arguments, limits);

  if (call.status == Status::Interrupted) {
    read_interruption(entry, index, call);
  } else {
    read_outcome(entry, call);
  }
  if (call.status == Status::Rejected) return call;
  if (!call.is_to_loader()) {
    check_value(call.value, limits.max_host_function_output_bytes);
  } else if (Json::parse(call.value).as_string().size() > limits.max_source_bytes) {
    throw std::invalid_argument("a module exceeds limits.maxSourceBytes");
  }
  return call;
}

Settlement read_settlement(const Json& event) {
  return {count_member(event, "settledOrder"), integer_member(event, "dateNowMs")};
}

void write_kind(const LedgerCall& call, Json::Object& entry) {
  if (call.is_async()) return;
  entry.emplace_back("bridgeKind", kKinds.at(static_cast<std::size_t>(call.kind)));
}

wire::CallKind read_kind(const Json& entry) {
  const Json* kind = entry.find("bridgeKind");
  return kind != nullptr ? read_name<wire::CallKind>(*kind, kKinds) : wire::CallKind::Async;
}

Json write_rejection(const wire::Rejection& rejection) {
  Json::Object error{{"name", rejection.name}, {"message", rejection.message}};
  if (!rejection.code.empty()) error.emplace_back("code", rejection.code);
  return error;
}

wire::Rejection read_rejection(const Json& error) {
  allow_keys(error, {"name", "message", "code", "stack", "details"});
  const Json* code = error.find("code");
  return {error.at("name").as_string(), error.at("message").as_string(),
          code != nullptr ? code->as_string() : ""};
}

void write_sign_in(const SignInWait& wait, Json& object) {
  object.set("stage", kStageNames.at(static_cast<std::size_t>(wait.stage)));
  object.set("resolution", wait.resolution);
}

SignInWait read_sign_in(const Json& object) {
  const auto* stage = std::ranges::find(kStageNames, object.at("stage").as_string());
  if (stage == kStageNames.end()) throw std::invalid_argument("a sign-in has an unknown stage");
  return {static_cast<SignInWait::Stage>(stage - kStageNames.begin()),
          object.at("resolution").as_string()};
}

void write_doubt(const Doubt& doubt, Json& object) {
  if (!doubt.resume) return;
  const auto& [payload, resolution] = *doubt.resume;
  object.set("resume", Json::Object{{"payload", payload}, {"resolution", resolution}});
}

Doubt read_doubt(const Json& object) {
  const Json* resume = object.find("resume");
  if (resume == nullptr) return {};
  return {Resumption{resume->at("payload").as_string(), resume->at("resolution").as_string()}};
}

}  // namespace mantlet::run
