#include "run/guard/desk.h"

#include "run/answers.h"
#include "run/durable/steps.h"
#include "run/errors.h"
#include "run/guard/translation.h"

namespace mantlet::run {
namespace {

double milliseconds_since(base::Instant start) {
  return std::chrono::duration<double, std::milli>(base::now() - start).count();
}

SignInWait stage_of(const Dispatch& call, bool awaited_approval) {
  using Stage = SignInWait::Stage;
  if (!call.resume) return {Stage::Unjudged};
  if (!awaited_approval) return {Stage::Permitted};
  return {Stage::AfterApproval, call.resume->resolution};
}

}  // namespace

Desk::Finding Desk::look_up(const Dispatch& call, bool awaited_approval,
                            const std::stop_token& stop) const {
  const ToolSource* source = guard_->source_of(call.name);
  gate::Proposal proposal{.allowed_tools = allowed_tools_};
  try {
    Json bare_action = source != nullptr ? caller_ : to_bare_action(call, caller_, *guard_);
    proposal.action =
        with_arguments(std::move(bare_action), call, limits_.max_host_function_arguments_bytes);
  } catch (const std::invalid_argument& problem) {
    const std::string why = "the policy cannot judge it, since " + std::string(problem.what());
    return unserializable_error("An argument of " + call.name, why);
  }
  if (source == nullptr) return proposal;

  try {
    const std::string name = call.name.substr(call.name.find('.') + 1);
    proposal = source->describe(std::move(proposal), name, stop);
    proposal.action.set("id", call.idempotency_key);
    proposal.allowed_tools = allowed_tools_;
    return proposal;
  } catch (const std::exception&) {
    return answer_to_failure(stage_of(call, awaited_approval));
  }
}

Desk::Reply Desk::authorize(const Dispatch& call, bool awaited_approval, Finding finding) {
  if (auto* answer = std::get_if<Answer>(&finding)) {
    screen(*answer);
    return {.answer = std::move(*answer)};
  }
  if (auto* problem = std::get_if<Error>(&finding)) {
    const Json action = to_bare_action(call, caller_, *guard_);
    return {.answer = refuse(call.index, std::move(*problem)),
            .events = gate().record_refusal(action, call.logical_run_id, "system.evaluation_error",
                                            "runtime.internal_error")};
  }

  auto& proposal = std::get<gate::Proposal>(finding);
  place(proposal, call, awaited_approval);
  const bool brings_result =
      is_for_client(call) && proposal.occasion == gate::Proposal::Occasion::AfterInterruption;
  if (brings_result) return follow(call, {.permit = gate().recall(std::move(proposal), "")});
  return follow(call, gate().authorize(std::move(proposal)));
}

bool Desk::is_for_client(const Dispatch& call) const {
  return is_served_ && guard_->find_tool(call.name) == nullptr;
}

Desk::Reply Desk::follow(const Dispatch& call, gate::Ruling ruling) {
  open_calls_.erase(call.index);
  Reply reply{.events = std::move(ruling.events)};
  if (ruling.permit) {
    reply.permit = std::make_shared<gate::Permit>(std::move(*ruling.permit));
    open_calls_[call.index] = {call.index, call.kind, call.name, reply.permit, base::now()};
  } else if (!ruling.approval_id.empty()) {
    reply.answer = to_interrupt(ruling);
  } else {
    reply.answer = refuse(call.index, denial_error(call.name, ruling.decision));
  }
  return reply;
}

Desk::Reply Desk::conclude(std::uint32_t index, Answer answer) {
  const std::optional<OpenCall> call = take_open_call(index);
  return call ? conclude(*call, std::move(answer)) : Reply{};
}

std::optional<Desk::OpenCall> Desk::take_open_call(std::uint32_t index) {
  auto found = open_calls_.extract(index);
  return found ? std::optional(std::move(found.mapped())) : std::nullopt;
}

std::optional<gate::Delivery> Desk::assess(std::uint32_t index, const Answer& answer) const {
  const auto found = open_calls_.find(index);
  if (found == open_calls_.end()) return std::nullopt;
  return assess(found->second, answer);
}

gate::Delivery Desk::assess(const OpenCall& call, const Answer& answer) const {
  gate::Outcome outcome = to_outcome(answer);
  outcome.duration_ms = milliseconds_since(call.started);
  return gate().assess(*call.permit, outcome);
}

Desk::Reply Desk::conclude(const OpenCall& call, Answer answer,
                           std::optional<gate::Delivery> assessed) {
  const auto* interrupt = std::get_if<answer::Interrupt>(&answer);
  const bool needs_sign_in = interrupt != nullptr && interrupt->sign_in;
  const gate::Outcome outcome = to_outcome(answer);
  gate::Delivery delivery = assessed ? std::move(*assessed) : assess(call, answer);
  gate().settle(*call.permit, outcome, delivery);
  if (delivery.refusal) {
    answer = refuse(call.index, withheld_error("The result of " + call.name, *delivery.refusal));
  } else if (delivery.replacement) {
    answer = answer::Value{std::move(*delivery.replacement)};
  } else {
    screen(answer);
  }
  Reply reply{.answer = std::move(answer), .events = std::move(delivery.events)};
  // That the second try has failed says nothing of the first.
  if (call.retry && (!outcome.succeeded || needs_sign_in)) ask_person(*call.retry, reply);
  return reply;
}

void Desk::write_down(const Dispatch& call, const std::optional<Resumption>& resume,
                      const Reply& reply, Json::Array& entries) const {
  if (auto decision = decision_entry(call.index, reply.events)) {
    entries.push_back(std::move(*decision));
  }
  if (reply.answer) return write_down({call.index, call.kind, call.name}, reply, entries);
  // A client's result is no new effect. If it is lost, the client sends it again.
  if (is_for_client(call) && resume) return;
  entries.push_back(begin_entry(call.index, resume));
}

void Desk::write_down(const OpenCall& call, const Reply& reply, Json::Array& entries) const {
  LedgerCall outcome{.kind = call.kind, .name = call.name};
  try {
    apply_answer(outcome, *reply.answer, limits_);
  } catch (const Error&) {
    // The same error is about to end the run.
    return;
  }
  Json entry = answer_entry(outcome, call.index);
  if (is_served_ && entry.at("type") == "waiting" && entry.at("kind") == "host") {
    entry.set("kind", "call");
  }
  if (outcome.is_settled()) add_outcome_facts(entry, reply.events);
  entries.push_back(std::move(entry));
}

Answer Desk::refuse(std::uint32_t index, Error error) {
  refusals_[index] = std::move(error.details);
  return answer::Refusal{{error.name, error.message, error.code}};
}

Json::Array Desk::abandon_calls() {
  Json::Array events;
  for (const auto& [index, call] : std::exchange(open_calls_, {})) {
    const gate::Outcome outcome{.duration_ms = milliseconds_since(call.started),
                                .unfinished = gate::Outcome::Unfinished::Abandoned};
    events.append_range(gate().conclude(*call.permit, outcome).events);
  }
  return events;
}

Json::Array Desk::release(Ended& ended) {
  if (auto* failed = std::get_if<Failed>(&ended.outcome)) {
    const auto refusal = refusals_.find(failed->call_index);
    // The program can change an error that it has caught, and then throw it on.
    if (failed->blame != Failed::Blame::Runtime) screen(failed->error);
    if (refusal != refusals_.end()) failed->error.details = refusal->second;
  }
  auto* completed = std::get_if<Completed>(&ended.outcome);
  if (completed == nullptr) return {};

  gate::Delivery delivery =
      gate().release(caller_, ended.logical_run_id, as_content(completed->value));
  if (delivery.replacement) completed->value = std::move(*delivery.replacement);
  if (delivery.refusal)
    ended.outcome = Failed{withheld_error("The program's result", *delivery.refusal)};
  return std::move(delivery.events);
}

void Desk::screen(Answer& answer) const {
  if (auto* refusal = std::get_if<answer::Refusal>(&answer)) {
    wire::Rejection& why = refusal->rejection;
    why = {gate().screen(why.name), gate().screen(why.message), gate().screen(why.code)};
  } else if (auto* unserializable = std::get_if<answer::Unserializable>(&answer)) {
    unserializable->reason = gate().screen(unserializable->reason);
  }
}

void Desk::screen(Error& error) const {
  for (std::string* text : {&error.name, &error.message, &error.frames}) {
    *text = gate().screen(*text);
  }
  const std::string details = error.details.dump();
  if (std::string screened = gate().screen(details); screened != details) {
    error.details = std::move(screened);
  }
}

}  // namespace mantlet::run
