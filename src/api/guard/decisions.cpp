#include "api/guard/decisions.h"

#include <format>

#include "base/clock.h"
#include "mantlet/error.h"
#include "value/convert.h"
#include "value/digits.h"

namespace mantlet::api {
namespace {

using document::Node;

constexpr std::int64_t kOutcomeWindowMs = 24 * 60 * 60 * 1000;

// Its cell holds {tenant, action}, with an action of null once the outcome is recorded.
std::string key_of(const std::string& decision_id) {
  return "decision:v1:" + decision_id;
}

Json take_action(store::Transaction& transaction, const Caller& caller, const std::string& id) {
  const std::int64_t now = base::wall_time_ms();
  const auto cell = transaction.cell(key_of(id), now);
  Json kept = cell ? Json::parse(*cell) : Json();
  if (!cell || !caller.sees(kept.at("tenant").as_string())) {
    throw Error("No decision " + id + " was committed and allowed its call in the last 24 hours.",
                "decision.not_found");
  }
  Json action = kept.take("action");
  if (action.is_null())
    throw Error("Its outcome is recorded already.", "decision.already_recorded");
  transaction.put_cell(key_of(id), kept.dump(), now + kOutcomeWindowMs);
  return action;
}

}  // namespace

void come_back_with(const Json& resolution, gate::Proposal& proposal) {
  if (!resolution.is_null()) gate::read_resolution(resolution, proposal);
  proposal.occasion = gate::Proposal::Occasion::AfterApproval;
}

gate::Outcome read_outcome(const Node& node) {
  gate::Outcome outcome{.succeeded = node.at("success").boolean()};
  if (const auto duration = node.find("durationMs")) outcome.duration_ms = duration->number();
  if (const auto code = node.find("errorCode")) outcome.error_code = code->text();
  if (const auto why = node.find("unreadable")) outcome.unreadable = why->text();
  if (const auto time = node.find("at")) {
    outcome.controls_time = static_cast<std::int64_t>(time->number());
  }
  if (const auto flag = node.find("forGuest"); flag && flag->boolean()) {
    outcome.recipient = output::Recipient::Guest;
  }
  if (const auto flag = node.find("abandoned"); flag && flag->boolean()) {
    outcome.unfinished = gate::Outcome::Unfinished::Abandoned;
  }
  return outcome;
}

void check_action(const Json& action) {
  value::check_storable(action);
  // With `"tool": "refund"`, no rule on `tool.name` would match, and the default would decide.
  for (const std::string key : {"server", "tool"}) {
    const Json* member = action.find(key);
    if (member == nullptr || member->is_null() || member->is_object()) continue;
    throw std::invalid_argument(
        "body: " + key +
        R"(: Give an object, as in {"server": {"id": "shop"}, "tool": {"name": "refund"}}.)");
  }
}

Decisions::Decisions(const Config& config, std::shared_ptr<const gate::Gate> gate)
    : configured_namespaces_(config.namespaces()),
      gate_(std::move(gate)),
      filter_(config.output.value_or(Node::of(Json::Object{}, "output")), config.secrets) {}

bool Decisions::is_configured(const Json& action, std::string_view path) const {
  return configured_namespaces_.contains(std::string(policy::text_at(action, path)));
}

gate::Proposal Decisions::proposal_of(const Caller& caller, Json action) const {
  check_action(action);
  // A token's list goes by the namespace, and rules and counts may go by the server.
  const std::string_view server = policy::text_at(action, "server.id");
  const std::string_view group = policy::text_at(action, "tool.namespace");
  if (caller.tools && is_configured(action, "server.id") && !group.empty() && group != server) {
    throw std::invalid_argument(std::format(
        "body: tool.namespace: The configured server {0} has the namespace {0}.", server));
  }
  return {.action = caller.action_for(std::move(action)), .allowed_tools = caller.tools};
}

Json Decisions::evaluate(const Caller& caller, Json action) const {
  return gate_->evaluate(proposal_of(caller, std::move(action))).decision.to_json();
}

Json Decisions::commit(const Caller& caller, Json action) const {
  const gate::Ruling ruling = gate_->authorize(proposal_of(caller, std::move(action)));
  if (!ruling.permit) return ruling.decision.to_json();
  const Json& allowed = ruling.permit->action();
  const Json kept = Json::Object{{"tenant", tenant_of(allowed)}, {"action", allowed}};
  try {
    gate_->store().write(store::Durability::Process, [&](store::Transaction& transaction) {
      transaction.put_cell(key_of(ruling.decision.id), kept.dump(),
                           base::wall_time_ms() + kOutcomeWindowMs);
    });
  } catch (const store::Unavailable&) {  // NOLINT(bugprone-empty-catch): an approval may be spent.
  }
  return ruling.decision.to_json();
}

void Decisions::record_outcome(const Caller& caller, const std::string& id, Json body) const {
  const Node report = Node::of(std::move(body), "body");
  report.allow_keys({"success", "durationMs", "errorCode"});
  gate::Outcome outcome = read_outcome(report);
  gate::Proposal proposal;
  gate_->store().write(store::Durability::Process, [&](store::Transaction& transaction) {
    proposal.action = take_action(transaction, caller, id);
  });
  // Otherwise one tenant could switch off, for all, a tool that the server calls and that works.
  outcome.is_hearsay =
      caller.visible_tenant() && (is_configured(proposal.action, "server.id") ||
                                  is_configured(proposal.action, "tool.namespace"));
  gate_->conclude(gate_->recall(std::move(proposal), id), outcome);
}

Json Decisions::filter(Json body) const {
  using Form = output::Content::Form;
  Json given = body.find("value") != nullptr ? body.take("value") : Json();
  const Node shape = Node::of(std::move(body), "body");
  shape.allow_keys({"value"});
  shape.at("value");

  const Form form = given.is_string() ? Form::Text : Form::Json;
  const std::string data = form == Form::Text ? given.as_string() : given.dump();
  const auto [summary, replacement] = filter_.apply({form, data}, output::Recipient::Outside);
  if (replacement)
    given = form == Form::Text ? Json(*replacement) : value::parse_keeping_digits(*replacement);
  Json result = Json::Object{};
  if (summary.status != output::Summary::Status::Denied) result.set("value", std::move(given));
  result.set("summary", summary.to_json());
  return result;
}

}  // namespace mantlet::api
