#include "run/continuation/state.h"

#include <algorithm>
#include <span>
#include <stdexcept>

#include "run/continuation/entries.h"
#include "run/continuation/fields.h"
#include "run/continuation/scope.h"
#include "run/errors.h"

namespace mantlet::run {
namespace {

constexpr int kVersion = 2;
constexpr int kExtensionVersion = 1;
constexpr std::string_view kRuntime = "run-replay-v2";
constexpr std::string_view kEncoding = "run-js-v1";

Json write_storage(const Ledger& ledger) {
  Json::Array approvals;
  Json::Array sign_ins;
  Json::Array doubts;
  std::uint32_t index = 0;
  for (const LedgerCall& call : ledger.calls) {
    ++index;
    if (call.status != LedgerCall::Status::Interrupted) continue;
    const Json wait = Json::Object{{"call", index}};
    if (call.awaits_approval) approvals.push_back(wait);
    if (call.sign_in) write_sign_in(*call.sign_in, sign_ins.emplace_back(wait));
    if (call.doubt) write_doubt(*call.doubt, doubts.emplace_back(wait));
  }
  Json storage = Json::Object{{"times", ledger.times_stored}, {"approvals", std::move(approvals)}};
  if (!sign_ins.empty()) storage.set("signIns", std::move(sign_ins));
  if (!doubts.empty()) storage.set("unknownOutcomes", std::move(doubts));
  return storage;
}

LedgerCall& call_of(const Json& wait, Ledger& ledger) {
  const std::uint32_t index = count_member(wait, "call");
  if (index == 0 || index > ledger.calls.size()) {
    throw std::invalid_argument("a wait has no call");
  }
  return ledger.calls[index - 1];
}

std::span<const Json> waits_of(const Json& storage, std::string_view key) {
  const Json* waits = storage.find(key);
  return waits != nullptr ? waits->as_array() : std::span<const Json>();
}

void read_storage(const Json& storage, Ledger& ledger) {
  allow_keys(storage, {"times", "approvals", "signIns", "unknownOutcomes"});
  ledger.times_stored = count_member(storage, "times");
  if (ledger.times_stored == 0) throw std::invalid_argument("a stored run has never been stored");
  for (const Json& approval : storage.at("approvals").as_array()) {
    call_of(approval, ledger).awaits_approval = true;
  }
  for (const Json& wait : waits_of(storage, "signIns")) {
    call_of(wait, ledger).sign_in = read_sign_in(wait);
  }
  for (const Json& wait : waits_of(storage, "unknownOutcomes")) {
    call_of(wait, ledger).doubt = read_doubt(wait);
  }
}

bool is_stored(const Json& state) {
  const Json* extension = state.find("mantlet");
  return extension != nullptr && extension->find("stored") != nullptr;
}

Json write_extension(const Ledger& ledger) {
  Json::Array fired;
  for (const auto& [id, settlement] : ledger.fired_timers) {
    fired.emplace_back(Json::Object{
        {"id", id}, {"settledOrder", settlement.order}, {"dateNowMs", settlement.at_ms}});
  }
  Json::Array pending;
  for (const auto& [id, remaining_ms] : ledger.pending_timers) {
    pending.emplace_back(Json::Object{{"id", id}, {"remainingMs", remaining_ms}});
  }
  const Json::Object timers{{"created", ledger.timers_created},
                            {"fired", std::move(fired)},
                            {"pending", std::move(pending)}};
  Json::Object extension{
      {"version", kExtensionVersion}, {"timers", timers}, {"console", ledger.console_lines}};
  if (ledger.times_stored > 0) extension.emplace_back("stored", write_storage(ledger));
  return extension;
}

void read_extension(const Json& extension, Ledger& ledger) {
  expect_member(extension, "version", kExtensionVersion);
  allow_keys(extension, {"version", "timers", "console", "stored"});
  if (const Json* storage = extension.find("stored")) read_storage(*storage, ledger);
  ledger.console_lines = count_member(extension, "console");

  const Json& timers = extension.at("timers");
  allow_keys(timers, {"created", "fired", "pending"});
  ledger.timers_created = count_member(timers, "created");
  const auto id_of = [&](const Json& timer) {
    return static_cast<std::uint32_t>(integer_member(timer, "id", ledger.timers_created));
  };
  for (const Json& timer : timers.at("fired").as_array()) {
    allow_keys(timer, {"id", "settledOrder", "dateNowMs"});
    ledger.fired_timers.push_back({id_of(timer), read_settlement(timer)});
  }
  for (const Json& timer : timers.at("pending").as_array()) {
    allow_keys(timer, {"id", "remainingMs"});
    ledger.pending_timers[id_of(timer)] = count_member(timer, "remainingMs");
  }
}

void check_settlement_order(const Ledger& ledger) {
  std::vector<std::uint32_t> orders;
  for (const LedgerCall& call : ledger.calls) {
    if (call.is_async() && call.is_settled()) orders.push_back(call.settlement.order);
  }
  for (const FiredTimer& timer : ledger.fired_timers) {
    orders.push_back(timer.settlement.order);
  }
  std::ranges::sort(orders);
  for (std::size_t i = 0; i < orders.size(); ++i) {
    if (orders[i] != i + 1) throw std::invalid_argument("the settlement order has a gap or a tie");
  }
}

bool has_same_scope(const Json& state, const Request& request) {
  const std::string& hash = hex_member(state, "scopeHash", 64);
  if (is_stored(state)) return hash == stored_scope_hash(request);
  // Run SDK hashes the context with its keys as they were written.
  return hash == scope_hash(request) || hash == scope_hash(request, value::KeyOrder::AsWritten);
}

void check_scope(const Json& state, const Request& request) {
  if (is_stored(state) && !request.settings->guard) throw needs_guard_error();
  const bool same_scope = has_same_scope(state, request);
  const bool same_runtime = state.at("version") == kVersion && state.at("runtime") == kRuntime &&
                            state.at("serde") == kEncoding;
  const bool same_source = state.at("source").as_string() == request.source;
  if (same_runtime && same_source && same_scope) return;
  std::string what = "input, context, audience, ";
  what += is_stored(state) ? "principal, tenant" : "function names";
  what += ", loader identity or source type";
  if (!same_source) what = "source";
  if (!same_runtime) what = "runtime version";
  throw token_error(
      "mismatch",
      "Continuation does not match the supplied source, scope, or runtime version. The " + what +
          " changed.");
}

Ledger read_ledger(const Json& state, const Limits& limits) {
  const Json& determinism = state.at("determinism");
  allow_keys(determinism, {"dateNowMs", "randomSeed"});
  Ledger ledger{.logical_run_id = hex_member(state, "logicalRunId", 32),
                .started_at_ms = integer_member(determinism, "dateNowMs"),
                .random_seed = hex_member(determinism, "randomSeed", 32)};

  const Json::Array& entries = state.at("ledger").as_array();
  if (entries.empty() && !is_stored(state)) throw std::invalid_argument("the ledger is empty");
  if (entries.size() > limits.max_bridge_requests) {
    throw std::invalid_argument("the ledger has more calls than limits.maxBridgeRequests allows");
  }
  std::uint32_t index = 0;
  for (const Json& entry : entries) {
    ledger.calls.push_back(read_entry(entry, ++index, limits));
  }
  if (const Json* extension = state.find("mantlet")) read_extension(*extension, ledger);
  check_settlement_order(ledger);
  for (const LedgerCall& call : ledger.calls) {
    if (call.status != LedgerCall::Status::Interrupted || call.is_async() || call.doubt) continue;
    throw std::invalid_argument("a blocking call is interrupted");
  }
  return ledger;
}

Error malformed_state(const std::invalid_argument& problem) {
  return token_error("malformed",
                     std::string("Continuation state is malformed: ") + problem.what() + ".");
}

}  // namespace

Json write_state(const Ledger& ledger, const Request& request) {
  Json::Array entries;
  std::uint32_t index = 0;
  for (const LedgerCall& call : ledger.calls) {
    entries.push_back(write_entry(call, ++index));
  }
  Json::Object state{
      {"version", kVersion},
      {"runtime", kRuntime},
      {"serde", kEncoding},
      {"source", request.source},
      {"logicalRunId", ledger.logical_run_id},
      {"scopeHash", ledger.times_stored > 0 ? stored_scope_hash(request) : scope_hash(request)},
      {"determinism",
       Json::Object{{"dateNowMs", ledger.started_at_ms}, {"randomSeed", ledger.random_seed}}},
  };
  state.emplace_back("ledger", std::move(entries));
  if (ledger.timers_created > 0 || ledger.console_lines > 0 || ledger.times_stored > 0) {
    state.emplace_back("mantlet", write_extension(ledger));
  }
  return state;
}

// A call that failed is replayed from the ledger, so it needs only its namespace.
void check_called_tools(const Ledger& ledger, const Request& request) {
  for (const LedgerCall& call : ledger.calls) {
    if (call.is_to_loader()) continue;
    const Manifest& offered =
        call.is_async() ? request.functions : request.settings->sync_functions;
    const bool is_offered = call.status == LedgerCall::Status::Rejected
                                ? offered.has_namespace(call.name.substr(0, call.name.find('.')))
                                : offered.has_function(call.name);
    if (is_offered) continue;
    throw token_error("mismatch",
                      "The run has called " + call.name + ", which is not on offer now.");
  }
}

Json parse_state(std::string_view text) {
  try {
    return Json::parse(text);
  } catch (const std::invalid_argument& problem) {
    throw malformed_state(problem);
  }
}

Ledger read_state(const Json& state, const Request& request) {
  try {
    allow_keys(state, {"version", "runtime", "serde", "source", "logicalRunId", "scopeHash",
                       "determinism", "ledger", "mantlet"});
    check_scope(state, request);
    Ledger ledger = read_ledger(state, request.limits);
    if (is_stored(state)) check_called_tools(ledger, request);
    return ledger;
  } catch (const std::invalid_argument& problem) {
    throw malformed_state(problem);
  }
}

}  // namespace mantlet::run
