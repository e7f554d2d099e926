// The way back through the gate.

#include "base/clock.h"
#include "gate/events.h"
#include "gate/gate.h"

namespace mantlet::gate {
namespace {

using policy::Mode;
using FilterStatus = output::Summary::Status;

std::string_view type_of(const Outcome& outcome) {
  if (outcome.unfinished == Outcome::Unfinished::Interrupted) return "action.interrupted";
  if (outcome.unfinished == Outcome::Unfinished::Abandoned) return "action.abandoned";
  return outcome.succeeded ? "action.completed" : "action.failed";
}

}  // namespace

// What has happened is not undone by a failure to write it down, so its result is still delivered.
void Gate::write_down(const Json::Array& events,
                      const std::function<void(store::Transaction&)>& also) const {
  try {
    journal().commit(store::Durability::Process,
                     [&](store::Transaction& transaction, Json::Array& entries) {
                       if (also) also(transaction);
                       entries.append_range(events);
                     });
  } catch (const std::exception&) {
    journal().defer(events);
  }
}

Delivery Gate::conclude(const Permit& permit, const Outcome& outcome) const {
  Delivery delivery = assess(permit, outcome);
  settle(permit, outcome, delivery);
  return delivery;
}

Delivery Gate::assess(const Permit& permit, const Outcome& outcome) const {
  return assess(permit.action_, permit.run_id_, permit.decision_.id, outcome);
}

void Gate::settle(const Permit& permit, const Outcome& outcome, const Delivery& delivery) const {
  settle(permit.action_, outcome, delivery);
}

Json::Array Gate::record(Proposal proposal, const Outcome& outcome) const {
  parts_.catalog.describe(proposal);
  Delivery delivery = assess(proposal.action, {}, {}, outcome);
  settle(proposal.action, outcome, delivery);
  return std::move(delivery.events);
}

Delivery Gate::assess(const Json& action, const std::string& run_id, const std::string& decision_id,
                      const Outcome& outcome) const {
  Json event = action_event(type_of(outcome), action, run_id);
  if (!decision_id.empty()) event.set("decisionId", decision_id);
  event.set("durationMs", outcome.duration_ms);
  if (!outcome.error_code.empty()) event.set("errorCode", journal().scrub(outcome.error_code));
  for (const auto& [name, fact] : outcome.facts) {
    event.set(name, fact);
  }

  Delivery delivery;
  if (outcome.result) delivery = filter(*outcome.result, outcome.recipient, event);
  if (!outcome.unreadable.empty()) delivery = do_without_filter(screen(outcome.unreadable), event);
  delivery.events.push_back(std::move(event));
  return delivery;
}

void Gate::settle(const Json& action, const Outcome& outcome, const Delivery& delivery) const {
  write_down(delivery.events, [&](store::Transaction& transaction) {
    const bool is_telling = outcome.unfinished == Outcome::Unfinished::No && !outcome.is_hearsay;
    if (!is_telling || policy().mode() == Mode::Off) return;
    controls_.record(transaction, action, outcome.succeeded,
                     outcome.controls_time.value_or(base::wall_time_ms()));
  });
}

Delivery Gate::release(const Json& context, const std::string& run_id,
                       const output::Content& result) const {
  return filter_apart(result, output::Recipient::Outside,
                      action_event("run.result_filtered", context, run_id));
}

Delivery Gate::preview(const Permit& permit, const output::Content& result) const {
  Json event = action_event("action.result_filtered", permit.action_, permit.run_id_);
  event.set("decisionId", permit.decision_.id);
  return filter_apart(result, output::Recipient::Guest, std::move(event));
}

// The event is recorded only if the filter has found something.
Delivery Gate::filter_apart(const output::Content& result, output::Recipient recipient,
                            Json event) const {
  Delivery delivery = filter(result, recipient, event);
  if (!delivery.replacement && event.find("reasonCode") == nullptr) return delivery;
  delivery.events.push_back(std::move(event));
  write_down(delivery.events, nullptr);
  return delivery;
}

Delivery Gate::inspect(const output::Content& content) const {
  Json unrecorded = Json::Object{};
  return filter(content, output::Recipient::Guest, unrecorded);
}

Delivery Gate::filter(const output::Content& result, output::Recipient recipient,
                      Json& event) const {
  if (!parts_.filter) return {};
  try {
    output::Filtered filtered = parts_.filter->apply(result, recipient);
    add_output_fields(event, filtered.summary.to_json());
    if (filtered.summary.status != FilterStatus::Denied) {
      return {.replacement = std::move(filtered.replacement)};
    }
    event.set("ruleId", "system.output_guard");
    event.set("reasonCode", filtered.summary.reason_code);
    if (policy().is_enforced()) return {.refusal = std::move(filtered.summary)};
    return {.replacement = parts_.filter->redact(result)};
  } catch (const std::exception& failure) {
    return do_without_filter(failure.what(), event);
  }
}

Delivery Gate::do_without_filter(const std::string& why, Json& event) const {
  const bool fails_open =
      !policy().is_enforced() || policy().runtime().on_output_filter_error == policy::Effect::Allow;
  event.set("ruleId", "system.output_guard");
  event.set("reasonCode", fails_open ? "output.filter_error_fail_open" : "output.filter_error");
  if (fails_open) return {};
  return {.refusal = output::Summary{.status = FilterStatus::Denied,
                                     .reason_code = "output.filter_error",
                                     .message = "The output could not be checked: " + why}};
}

std::string Gate::screen(std::string_view text) const {
  if (!parts_.filter) return std::string(text);
  if (policy().is_enforced()) return parts_.filter->screen(text);
  try {
    return parts_.filter->redact({output::Content::Form::Text, text}).value_or(std::string(text));
  } catch (const std::exception&) {
    return std::string(text);
  }
}

std::optional<std::string> Gate::replacement_at(std::span<const std::string> path,
                                                std::optional<std::string_view> string) const {
  return parts_.filter ? parts_.filter->replacement_at(path, string) : std::nullopt;
}

}  // namespace mantlet::gate
