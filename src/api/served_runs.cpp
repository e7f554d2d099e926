#include "api/served_runs.h"

#include <algorithm>
#include <format>

#include "api/guard.h"
#include "api/paging.h"
#include "api/run_views.h"
#include "base/crypto.h"
#include "base/pause.h"
#include "base/text.h"
#include "run/errors.h"
#include "value/convert.h"

namespace mantlet::api {
namespace {

using document::Node;
using run::StoredRuns;

constexpr int kNotesVersion = 1;
constexpr int kMaxTries = 8;
constexpr base::Milliseconds kRetryPause{1000};

Json notes_on(const run::Request& request, const ServedRuns::Client& client) {
  const std::vector<std::string> functions = request.functions.paths();
  Json notes = Json::Object{{"version", kNotesVersion},
                            {"principalId", policy::text_at(request.caller, "principal.id")},
                            {"hostFunctions", Json::Array(functions.begin(), functions.end())}};
  if (client.resumes_it) notes.set("awaitsResume", true);
  return notes;
}

const std::string& id_of(const StoredRuns::Entry& entry) {
  return entry.view.at("id").as_string();
}

const std::string& status_of(const StoredRuns::Entry& entry) {
  return entry.view.at("status").as_string();
}

bool awaits_sign_in(const StoredRuns::Entry& entry) {
  return std::ranges::any_of(entry.view.at("interruptions").as_array(),
                             [](const Json& each) { return each.at("kind") == "auth"; });
}

void announce(const ServedRuns::Client& client, const std::string& id) {
  client.on_event("run", Json::Object{{"id", id}, {"status", "running"}});
}

// A failure of the request, and not of the program, gets a code that says so.
[[noreturn]] void refuse(const Error& error) {
  const std::string_view reason = policy::text_at(error.details, "reason");
  if (reason == "unknown") throw Error(error.message, "run.not_found");
  if (reason == "spent" || reason == "cancelled" || reason == "expired") {
    throw Error(error.message, "run.not_waiting");
  }
  throw Error(error.message, error.code);
}

}  // namespace

ServedRuns::ServedRuns(run::Guard guard, const Limits& operators_limits, Warn warn)
    : settings_(guarded_settings(std::move(guard))),
      operators_limits_(operators_limits),
      warn_(std::move(warn)),
      turns_(std::bind_front(&ServedRuns::carry_on, this)) {}

Json ServedRuns::create(const Client& client, Json body) {
  auto [request, metadata] =
      read_new_run(std::move(body), client.encoding, client.caller, settings_, operators_limits_);
  const std::string id = base::to_hex(base::random_bytes(16));
  request.served_id = id;
  const RunTurns::Turn turn(turns_, id, client.stop);
  StoredRuns(journal()).enrol(id, tenant_of(request.caller), metadata, notes_on(request, client));
  announce(client, id);
  Entry entry = attempt(std::move(request), {}, client.on_event, turn.stop());
  return reply_with(std::move(entry), client, turn.stop());
}

Json ServedRuns::resume(const Client& client, const std::string& id, Json body) {
  if (find_own(client.caller, id).notes.is_null()) {
    throw Error("A server did not start this run, so it lacks its functions.", "run.not_waiting");
  }
  const RunTurns::Turn turn(turns_, id, client.stop);
  Entry entry = find(client.caller, id);
  if (status_of(entry) != "interrupted") {
    throw Error("The run is " + status_of(entry) + ".", "run.not_waiting");
  }
  CallResults results =
      read_resolutions(std::move(body), client.encoding, entry.view.at("interruptions").as_array());
  announce(client, id);
  if (!results.empty() || awaits_sign_in(entry)) {
    run::Request request = request_to_resume(entry, results);
    entry = attempt(std::move(request), std::move(results), client.on_event, turn.stop());
  }
  return reply_with(std::move(entry), client, turn.stop());
}

// Until its attempt has claimed it, the store says that a run which is going on still waits.
Json ServedRuns::get(const Client& client, const std::string& id) const {
  const bool is_taken = turns_.is_taken(id);
  Entry entry = find(client.caller, id);
  if (is_taken && has_decided_approval(entry)) show_as_running(entry);
  return show(std::move(entry), client.encoding);
}

Json ServedRuns::list(const Client& client, Json query) const {
  const Node node = Node::of(std::move(query), "query");
  const Paging paging(node);
  Json::Array items;
  for (Entry& entry : StoredRuns(journal(), client.caller.visible_tenant())
                          .list(read_run_status(node), paging.after_id, paging.size + 1)) {
    items.push_back(show(std::move(entry), client.encoding));
  }
  return paging.page_of(std::move(items));
}

Json ServedRuns::cancel(const Client& client, const std::string& id) try {
  find_own(client.caller, id);
  Json view = StoredRuns(journal()).cancel(id);
  turns_.cancel(id);
  return view;
} catch (const Error& error) {
  refuse(error);
}

void ServedRuns::fail_abandoned() {
  const Error lost("The server died during this run. The audit log has the calls that it began.",
                   "RUN_SERVER_LOST");
  visit_all("running", [&](const Entry& entry) {
    if (entry.notes.is_null()) return;
    StoredRuns(journal()).settle(id_of(entry), StoredRuns::Progress::of(run::Failed{lost}, {}, {}));
  });
}

void ServedRuns::nudge_decided() {
  visit_all("interrupted", [&](const Entry& entry) {
    if (has_decided_approval(entry)) nudge(id_of(entry));
  });
}

StoredRuns::Entry ServedRuns::find(const Caller& caller, const std::string& id) const try {
  return StoredRuns(journal(), caller.visible_tenant()).get(id);
} catch (const Error& error) {
  refuse(error);
}

StoredRuns::Entry ServedRuns::find_own(const Caller& caller, const std::string& id) const {
  Entry entry = find(caller, id);
  caller.check_acts_as(policy::text_at(entry.notes, "principalId"), "run");
  return entry;
}

void ServedRuns::visit_all(const std::string& status,
                           const std::function<void(const Entry&)>& visit) const {
  const StoredRuns runs(journal());
  for (auto page = runs.list(status, "", kDefaultPageSize); !page.empty();
       page = runs.list(status, id_of(page.back()), kDefaultPageSize)) {
    std::ranges::for_each(page, visit);
  }
}

StoredRuns::Entry ServedRuns::attempt(run::Request request, CallResults results,
                                      const OnEvent& on_event, const std::stop_token& stop) {
  const std::string id = request.served_id.value();
  const bool is_first = !request.stored_id;
  const base::Instant started = base::now();
  Json::Array console;
  const auto print = [&](const run::ConsoleLine& line) {
    console.emplace_back(Json::Object{{"level", name_of(line.level)}, {"text", line.text}});
    on_event("console", console.back());
  };
  const auto ended = engine_.run(std::move(request), std::move(results), print, stop);
  const auto outcome = ended.transform([](const run::Ended& end) { return end.outcome; });

  // The engine stores the end of an attempt only if that made calls.
  const StoredRuns runs(journal());
  if (!ended || (is_first && !std::holds_alternative<run::Interrupted>(*outcome))) {
    const StoredRuns::Usage usage{base::now() - started, ended ? ended->calls : 0};
    runs.settle(id, StoredRuns::Progress::of(outcome, std::move(console), usage));
  }
  Entry entry = runs.get(id);
  if (const auto* failed = outcome ? std::get_if<run::Failed>(&*outcome) : nullptr) {
    const bool is_over = status_of(entry) == "failed" || status_of(entry) == "cancelled";
    if (!is_over || failed->error.code == run::kConcurrencyCode) refuse(failed->error);
  }
  return entry;
}

run::Request ServedRuns::request_to_resume(const Entry& entry, const CallResults& results) const {
  run::Request request{.settings = settings_,
                       .limits = read_limits(Node::of(entry.view.at("limits"), "limits")),
                       .served_id = id_of(entry),
                       .stored_id = id_of(entry)};
  for (const Json& path : entry.notes.at("hostFunctions").as_array()) {
    request.functions.add_path(path.as_string());
  }
  // A resolution only has its call dispatched again. The engine then takes the result itself.
  for (const auto& [id, result] : results) {
    request.resolutions.push_back({id, std::string(value::kEncodedUndefined)});
  }
  return request;
}

bool ServedRuns::has_decided_approval(const Entry& entry) const {
  if (entry.notes.is_null() || status_of(entry) != "interrupted") return false;
  return std::ranges::any_of(entry.view.at("interruptions").as_array(), [&](const Json& each) {
    if (each.at("kind") != "approval") return false;
    const std::string id(policy::text_at(each, "payload.approvalId"));
    return gate::Inbox(journal()).get(id).status != gate::Approval::Status::Pending;
  });
}

StoredRuns::Entry ServedRuns::follow_decisions(Entry entry, const OnEvent& on_event,
                                               const std::stop_token& stop) {
  while (!stop.stop_requested() && has_decided_approval(entry)) {
    entry = attempt(request_to_resume(entry, {}), {}, on_event, stop);
  }
  return entry;
}

// The request has had its effect by now, so what fails from here on is not its failure.
Json ServedRuns::reply_with(Entry entry, const Client& client, const std::stop_token& stop) {
  const std::string id = id_of(entry);
  try {
    return show(follow_decisions(std::move(entry), client.on_event, stop), client.encoding);
  } catch (const Error&) {
    nudge(id);
    return get(client, id);
  }
}

void ServedRuns::carry_on(const std::string& id, const std::stop_token& stop) {
  for (int tries = 1;; ++tries) {
    try {
      // An application that shares the store may not have put its run there.
      bool is_run = false;
      journal().store().read([&](store::Reader& reader) { is_run = reader.run(id).has_value(); });
      if (!is_run) return;
      Entry entry = StoredRuns(journal()).get(id);
      if (entry.notes.is_object() && entry.notes.find("awaitsResume") != nullptr) return;
      follow_decisions(std::move(entry), [](auto, const auto&) {}, stop);
      return;
    } catch (const std::exception& failure) {
      warn_(std::format("The run {} could not go on (try {} of {}): {}", id, tries, kMaxTries,
                        failure.what()));
    }
    if (tries == kMaxTries || !base::pause(tries * kRetryPause, stop)) return;
  }
}

}  // namespace mantlet::api
