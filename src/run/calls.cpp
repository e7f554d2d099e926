#include "run/calls.h"

#include <algorithm>
#include <stdexcept>

#include "base/text.h"
#include "run/answers.h"
#include "run/errors.h"
#include "run/limits.h"
#include "run/payloads.h"

namespace mantlet::run {
namespace {

using Status = LedgerCall::Status;
using wire::CallKind;

Error over_limit(RunId run, const char* limit, std::uint32_t count, const char* of_what) {
  return bridge_limit_error(
      "JavaScript runtime exceeded the " + std::to_string(count) + " " + of_what + " limit.",
      Json::Object{{"invocationId", invocation_id(run)}, {limit, count}});
}

}  // namespace

Calls::Calls(const Request& request, Ledger& ledger, Decisions decisions, Outlet outlet,
             Diary* diary)
    : request_(request),
      ledger_(ledger),
      decisions_(std::move(decisions)),
      outlet_(std::move(outlet)),
      diary_(diary),
      recorded_(static_cast<std::uint32_t>(ledger.calls.size())),
      interrupted_(std::ranges::count(ledger.calls, Status::Interrupted, &LedgerCall::status)) {}

std::optional<Answer> Calls::receive(wire::Call call) {
  const std::uint32_t max_calls = request_.limits.max_bridge_requests;
  if (made_ == max_calls) {
    throw over_limit(outlet_.run(), "maxBridgeRequests", max_calls, "bridge request");
  }
  const std::uint32_t index = ++made_;
  const bool is_async = call.kind == CallKind::Async;
  numbers_.push_back(is_async ? made_ - blocking_made_ : ++blocking_made_);
  if (index <= recorded_) {
    match_recorded(call);
    return std::nullopt;
  }

  if (call.name.size() > wire::kMaxPathBytes || !base::is_utf8(call.name)) {
    throw std::invalid_argument("the name of a call is malformed");
  }
  check_arguments(call.kind, call.arguments, request_.limits);
  if (is_async) check_room_in_flight();
  ledger_.calls.push_back({call.kind, std::move(call.name), std::move(call.arguments)});
  entry(index).line = call.line;
  if (diary_ != nullptr) diary_->note_call(index);

  if (!is_declared(entry(index))) {
    if (!request_.has_codec()) std::string().swap(entry(index).arguments);
    return answer::Refusal{{"RunHostFunctionError", "Unknown host function: " + entry(index).name,
                            std::string(kHostFunctionCode)}};
  }
  if (is_async) {
    enqueue(index);
    dispatch_queued();
  } else {
    dispatch(index);
  }
  return std::nullopt;
}

void Calls::match_recorded(const wire::Call& call) {
  LedgerCall& recorded = entry(made_);
  if (call.kind != recorded.kind || call.name != recorded.name ||
      call.arguments != recorded.arguments) {
    throw protocol_error("Continuation replay diverged from the recorded host function calls.",
                         Json::Object{{"requestIndex", made_}, {"expected", recorded.name}});
  }
  recorded.line = call.line;
  if (made_ < recorded_) return;

  // INVARIANT: no decision takes effect before the whole replay has matched.
  for (const auto& [index, resolution] : decisions_) {
    enqueue(index);
  }
  dispatch_queued();
}

void Calls::check_room_in_flight() const {
  const auto limit = request_.limits.max_in_flight_bridge_requests;
  // A resume may bring more decisions than the limit. The program is not to blame for those.
  if (!limit || in_flight_.size() + queue_.size() < *limit || !decisions_.empty()) return;
  throw over_limit(outlet_.run(), "maxInFlightBridgeRequests", *limit, "in-flight bridge request");
}

bool Calls::is_declared(const LedgerCall& call) const {
  if (call.kind == CallKind::Async) return request_.functions.has_function(call.name);
  if (call.kind == CallKind::Sync) return request_.settings->sync_functions.has_function(call.name);
  const bool loads = call.kind == CallKind::LoadModule;
  if (request_.loader_identity &&
      call.name == (loads ? wire::kLoadModule : wire::kNormalizeModule)) {
    return true;
  }
  throw std::invalid_argument("there is no such module loader");
}

void Calls::enqueue(std::uint32_t index) {
  const std::uint32_t max_bytes = request_.limits.memory_limit_bytes;
  if (queued_bytes_ > max_bytes) {
    throw bridge_limit_error(
        "The arguments of the calls that wait for their turn exceed limits.memoryLimitBytes.",
        Json::Object{{"invocationId", invocation_id(outlet_.run())},
                     {"memoryLimitBytes", max_bytes}});
  }
  queued_bytes_ += entry(index).arguments.size();
  queue_.push_back(index);
}

void Calls::hold(bool held) {
  is_held_ = held;
  dispatch_queued();
}

void Calls::dispatch_queued() {
  const auto limit = request_.limits.max_in_flight_bridge_requests.value_or(kDefaultMaxInFlight);
  while (!is_held_ && !queue_.empty() && in_flight_.size() < limit) {
    queued_bytes_ -= entry(queue_.front()).arguments.size();
    dispatch(queue_.front());
    queue_.pop_front();
  }
}

void Calls::dispatch(std::uint32_t index) {
  LedgerCall& call = entry(index);
  Dispatch effect{.kind = call.kind,
                  .name = call.name,
                  .index = index,
                  .number = numbers_.at(index - 1),
                  .logical_run_id = ledger_.logical_run_id};
  // A run that cannot be suspended keeps no record of its values.
  effect.arguments = request_.has_codec() ? call.arguments : std::exchange(call.arguments, {});
  effect.idempotency_key = idempotency_key(ledger_.logical_run_id, index, call);
  auto decision = decisions_.extract(index);
  if (decision && call.status == Status::Interrupted) {
    effect.resume = {std::exchange(call.value, {}), std::move(decision.mapped())};
    --interrupted_;
  }
  call.status = Status::Pending;
  in_flight_.insert(index);
  outlet_.emit(std::move(effect));
}

LedgerCall& Calls::settle(std::uint32_t index, Answer answer) {
  LedgerCall& call = entry(index);
  apply_answer(call, std::move(answer), request_.limits);
  if (call.status == Status::Interrupted) ++interrupted_;
  in_flight_.erase(index);
  dispatch_queued();
  return call;
}

bool Calls::blocks_the_program() const {
  return made_ > recorded_ && !ledger_.calls.back().is_async() && in_flight_.contains(made_);
}

bool Calls::blocks_on_interruption() const {
  if (!any_interrupted() || !replay_is_complete()) return false;
  return !ledger_.calls.back().is_async() && ledger_.calls.back().status == Status::Interrupted;
}

std::vector<Interruption> Calls::interruptions() const {
  std::vector<Interruption> found;
  std::uint32_t index = 0;
  for (const LedgerCall& call : ledger_.calls) {
    ++index;
    if (call.status != Status::Interrupted) continue;
    found.push_back({interruption_id(index), call.name, call.arguments, call.value,
                     call.awaits_approval, request_.served_id.has_value(), call.sign_in.has_value(),
                     call.doubt.has_value(), call.line});
  }
  return found;
}

}  // namespace mantlet::run
