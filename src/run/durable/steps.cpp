#include "run/durable/steps.h"

#include <algorithm>
#include <stdexcept>

#include "base/clock.h"
#include "run/continuation/entries.h"
#include "run/continuation/fields.h"

namespace mantlet::run {
namespace {

using Status = LedgerCall::Status;

constexpr int kStepsVersion = 1;
constexpr std::size_t kStepsAtOnce = 64;

Json entry_for(std::string_view type, std::uint32_t index, std::int64_t at_ms) {
  Json entry = new_entry(type, at_ms);
  entry.set("call", index);
  return entry;
}

Json waiting_entry(const LedgerCall& call, std::uint32_t index, std::int64_t at_ms) {
  Json entry = entry_for("waiting", index, at_ms);
  entry.set("payload", call.value);
  entry.set("kind", "host");
  if (call.awaits_approval) entry.set("kind", "approval");
  if (call.sign_in) {
    entry.set("kind", "auth");
    write_sign_in(*call.sign_in, entry);
  }
  if (call.doubt) {
    entry.set("kind", "unknownOutcome");
    write_doubt(*call.doubt, entry);
  }
  return entry;
}

void read_waiting(const Json& entry, LedgerCall& call) {
  call.status = Status::Interrupted;
  call.value = entry.at("payload").as_string();
  const std::string& kind = entry.at("kind").as_string();
  call.awaits_approval = kind == "approval";
  call.sign_in = kind == "auth" ? std::optional(read_sign_in(entry)) : std::nullopt;
  call.doubt = kind == "unknownOutcome" ? std::optional(read_doubt(entry)) : std::nullopt;
}

Json::Array entries_of(const store::StepRecord& step) {
  Json body = Json::parse(step.body);
  expect_member(body, "version", kStepsVersion);
  return std::move(body.take("entries").items());
}

}  // namespace

Json new_entry(std::string_view type, std::int64_t at_ms) {
  return Json::Object{{"type", type}, {"at", at_ms != 0 ? at_ms : base::wall_time_ms()}};
}

Json call_entry(const LedgerCall& call, std::uint32_t index, std::int64_t at_ms) {
  Json entry = entry_for("call", index, at_ms);
  entry.set("name", call.name);
  entry.set("arguments", call.arguments);
  write_kind(call, entry.members());
  if (call.line > 0) entry.set("line", call.line);
  return entry;
}

LedgerCall read_call(const Json& entry) {
  return {.kind = read_kind(entry),
          .name = entry.at("name").as_string(),
          .arguments = entry.at("arguments").as_string()};
}

Json begin_entry(std::uint32_t index, const std::optional<Resumption>& resume) {
  Json entry = entry_for("begin", index, 0);
  write_doubt({resume}, entry);
  return entry;
}

void read_begin(const Json& entry, LedgerCall& call) {
  call = {.kind = call.kind,
          .name = std::move(call.name),
          .arguments = std::move(call.arguments),
          .doubt = read_doubt(entry)};
}

Json answer_entry(const LedgerCall& call, std::uint32_t index, std::int64_t at_ms) {
  if (call.status == Status::Interrupted) return waiting_entry(call, index, at_ms);
  Json entry = entry_for("result", index, at_ms);
  write_kind(call, entry.members());
  if (call.status == Status::Fulfilled) {
    entry.set("value", call.value);
  } else {
    entry.set("error", write_rejection(call.rejection));
  }
  return entry;
}

void read_answer(const Json& entry, LedgerCall& call) {
  if (entry.at("type") == "waiting") return read_waiting(entry, call);
  const Json* value = entry.find("value");
  call.status = value != nullptr ? Status::Fulfilled : Status::Rejected;
  call.value = value != nullptr ? value->as_string() : "";
  if (value == nullptr) call.rejection = read_rejection(entry.at("error"));
}

std::optional<Json> decision_entry(std::uint32_t index, const Json::Array& events) {
  const auto decided = std::ranges::find_if(
      events, [](const Json& event) { return event.find("effect") != nullptr; });
  if (decided == events.end()) return std::nullopt;
  Json entry = entry_for("decision", index, 0);
  for (const char* key : {"effect", "observedEffect", "ruleId", "reasonCode", "approvalId"}) {
    if (const Json* fact = decided->find(key)) entry.set(key, *fact);
  }
  return entry;
}

void add_outcome_facts(Json& entry, const Json::Array& events) {
  if (events.empty() || events.back().find("effect") != nullptr) return;
  if (const Json* duration = events.back().find("durationMs")) entry.set("durationMs", *duration);
  const Json* redactions = events.back().find("outputRedactionCount");
  if (redactions != nullptr && *redactions != 0) entry.set("redactions", *redactions);
}

void append_step(store::Transaction& transaction, const std::string& run_id, Json::Array entries) {
  if (entries.empty()) return;
  Json step = Json::Object{{"version", kStepsVersion}};
  step.set("entries", std::move(entries));
  transaction.append_step(run_id, step.dump());
}

void read_steps(store::Reader& reader, const std::string& run_id, std::int64_t after,
                const std::function<bool(std::int64_t, Json::Array)>& visit) try {
  for (auto page = reader.steps(run_id, after, kStepsAtOnce); !page.empty();
       page = reader.steps(run_id, page.back().position, kStepsAtOnce)) {
    for (const store::StepRecord& step : page) {
      if (!visit(step.position, entries_of(step))) return;
    }
  }
} catch (const std::invalid_argument& problem) {
  throw store::Unavailable("A stored step of the run " + run_id + " is damaged: " + problem.what());
}

}  // namespace mantlet::run
