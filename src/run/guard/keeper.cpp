#include "run/guard/keeper.h"

#include "base/clock.h"
#include "run/continuation/fields.h"
#include "run/errors.h"
#include "run/guard/guard.h"
#include "run/limits.h"

namespace mantlet::run {
namespace {

constexpr int kVersion = 1;

}  // namespace

std::optional<Reference> Reference::read(const Json& token_contents) {
  if (!token_contents.is_object() || token_contents.find("storedRun") == nullptr) return {};
  return Reference{token_contents.at("storedRun").as_string(),
                   count_member(token_contents, "times")};
}

Json Reference::to_json() const {
  return Json::Object{{"storedRun", id}, {"times", times_stored.value()}};
}

Keeper::Keeper(Request& request, const Ledger& ledger, RunId run, Background& background)
    : request_(request), ledger_(ledger), run_(run), background_(background) {}

Keeper::~Keeper() {
  if (!has_left_) leave(std::nullopt, {}, {});
}

template <typename Work>
void Keeper::with_store(Work work) {
  background_.queue(
      run_, [gate = request_.settings->guard->gate, work = std::move(work)]() mutable -> Sequel {
        try {
          return work(StoredRuns(gate->journal()));
        } catch (const store::Unavailable& failure) {
          throw Error(failure.what(), std::string(kStoreCode));
        }
      });
}

void Keeper::load(const Reference& reference, std::function<void(const Json&)> then) {
  with_store([this, reference, then = std::move(then)](const StoredRuns& runs) -> Sequel {
    return [this, then, stored = runs.load(reference.id, reference.times_stored)] {
      expect_member(stored, "version", kVersion);
      if (request_.stored_id) complete_request(stored);
      if (const Json* tools = stored.find("allowedTools")) {
        request_.allowed_tools = document::Node::of(*tools, "allowedTools").texts();
      }
      then(stored.at("state"));
    };
  });
}

// What the resumer says of the caller counts, so that one who names another principal is refused.
void Keeper::complete_request(const Json& stored) {
  request_.source = stored.at("state").at("source").as_string();
  request_.source_type =
      stored.at("isModule").as_bool() ? SourceType::Module : SourceType::FunctionBody;
  request_.input = stored.at("input").as_string();
  if (request_.context.empty()) request_.context = stored.at("continuationContext").as_string();
  for (const auto& [key, member] : stored.at("caller").as_object()) {
    if (request_.caller.find(key) == nullptr) request_.caller.set(key, member);
  }
}

void Keeper::claim(std::function<void()> then) {
  with_store([tenure = tenure_, id = ledger_.logical_run_id, times = ledger_.times_stored,
              then = std::move(then)](const StoredRuns& runs) -> Sequel {
    runs.claim(id, times);
    tenure->is_claimed = true;
    return then;
  });
}

void Keeper::save(Json state, const Interrupted& outcome, const Json::Array& console,
                  std::function<void(std::int64_t)> then) {
  Json stored = Json::Object{{"version", kVersion},
                             {"isModule", request_.is_module()},
                             {"input", request_.input},
                             {"continuationContext", request_.context},
                             {"caller", request_.caller}};
  stored.set("state", std::move(state));
  if (const auto& tools = request_.allowed_tools) {
    stored.set("allowedTools", Json::Array(tools->begin(), tools->end()));
  }
  auto progress = StoredRuns::Progress::of(outcome, console, usage());
  progress.view.emplace_back("limits", to_json(request_.limits));
  const auto from_now = [](std::int64_t life) { return base::wall_time_ms() + life; };

  with_store([tenure = tenure_, id = ledger_.logical_run_id, times = ledger_.times_stored,
              expires_at = request_.settings->stored_life_ms.transform(from_now),
              stored = std::move(stored), progress = std::move(progress),
              then = std::move(then)](const StoredRuns& runs) -> Sequel {
    const std::int64_t expiry = runs.save(id, times, progress, stored, expires_at);
    tenure->is_saved = true;
    return [then, expiry] { then(expiry); };
  });
}

void Keeper::finish(const Ended::Outcome& outcome, const Json::Array& console,
                    std::function<void()> then) {
  leave(outcome, console, std::move(then));
}

std::optional<StoredRuns::Usage> Keeper::usage() const {
  if (!request_.served_id) return std::nullopt;
  return StoredRuns::Usage{base::now() - started_, ledger_.calls.size()};
}

// With no outcome, the run was aborted.
void Keeper::leave(std::optional<Ended::Outcome> outcome, Json::Array console, Sequel then) {
  has_left_ = true;
  with_store([tenure = tenure_, id = ledger_.logical_run_id, has_made_calls = has_made_calls_,
              usage = usage(), outcome = std::move(outcome), console = std::move(console),
              then = std::move(then)](const StoredRuns& runs) mutable {
    if (tenure->is_saved || (!tenure->is_claimed && !has_made_calls)) return std::move(then);
    try {
      if (has_made_calls) {
        runs.finish(id, StoredRuns::Progress::of(outcome, console, usage));
      } else {
        runs.give_back(id);
      }
    } catch (const store::Unavailable&) {  // NOLINT(bugprone-empty-catch): it stays `running`.
    }
    return std::move(then);
  });
}

}  // namespace mantlet::run
