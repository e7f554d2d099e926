#include "run/guard/passage.h"

#include "run/errors.h"
#include "run/guard/translation.h"

namespace mantlet::run {
namespace {

std::string identity_of(const Json& caller) {
  Json::Object identity;
  for (const char* key : {"principal", "tenant"}) {
    if (const Json* member = caller.find(key)) identity.emplace_back(key, *member);
  }
  return Json(std::move(identity)).dump();
}

}  // namespace

Passage::Passage(const Request& request, const Ledger& ledger, Outlet outlet,
                 Background& background, Keeper& keeper, Settle settle)
    : request_(request),
      ledger_(ledger),
      outlet_(std::move(outlet)),
      background_(background),
      keeper_(keeper),
      settle_(std::move(settle)),
      desk_(std::make_shared<Desk>(request)) {}

Passage::~Passage() {
  if (!stop_.request_stop()) return;
  background_.queue(outlet_.run(), [desk = desk_] {
    desk->abandon_calls();
    return Sequel();
  });
}

Outlet Passage::entrance() {
  return outlet_.via([this](Effect::What what) {
    if (auto* call = std::get_if<Dispatch>(&what)) return submit(std::move(*call));
    print(std::get<ConsoleLine>(std::move(what)));
  });
}

// A module is part of the program, and no tool.
bool Passage::is_for_loader(std::uint32_t index) const {
  return ledger_.calls.at(index - 1).is_to_loader();
}

void Passage::submit(Dispatch call) {
  if (is_for_loader(call.index)) return outlet_.emit(std::move(call));
  keeper_.note_call();
  // A resolution would be lost.
  if (request_.wind_down.stop_requested() && !call.resume) {
    has_withheld_call_ = true;
    return leave_if_wound_down();
  }
  ++calls_under_way_;
  const LedgerCall& entry = ledger_.calls.at(call.index - 1);
  bool awaited_approval = call.resume && entry.awaits_approval;
  if (call.resume && entry.sign_in) awaited_approval = take_up(*entry.sign_in, call);
  const auto pending = std::make_shared<Case>(std::move(call), awaited_approval, entry.doubt);
  if (request_.settings->guard->source_of(pending->call.name) == nullptr) return judge(pending);

  if (pending->doubt && !pending->call.resume) unheard_doubts_.insert(pending);
  // Not in the queue, where a source that hangs would hold up every run.
  auto errand = [this, desk = desk_, stop = stop_.get_token(), pending]() -> Sequel {
    pending->finding = desk->look_up(pending->call, pending->awaited_approval, stop);
    return [this, pending] {
      unheard_doubts_.erase(pending);
      if (!stop_.stop_requested()) judge(pending);
    };
  };
  background_.spawn(outlet_.run(), std::move(errand));
}

void Passage::judge(const std::shared_ptr<Case>& pending) {
  keeper_.queue(
      [this, desk = desk_, stop = stop_.get_token(), pending](Json::Array* entries) -> Sequel {
        const auto& [call, awaited_approval, doubt, found] = *pending;
        // A doubt is recorded whatever becomes of the run.
        if (stop.stop_requested() && (!doubt || call.resume)) return {};
        Desk::Finding finding = found ? *found : desk->look_up(call, awaited_approval, stop);
        Desk::Reply reply = doubt ? desk->settle_doubt(call, *doubt, std::move(finding))
                                  : desk->authorize(call, awaited_approval, std::move(finding));
        // The tool has not been called before, so the approval is none of its business.
        auto resume = awaited_approval ? std::nullopt : doubt.value_or(Doubt{call.resume}).resume;
        if (entries != nullptr) desk->write_down(call, resume, reply, *entries);

        return [this, pending, resume = std::move(resume), reply = std::move(reply)]() mutable {
          report(reply.events);
          if (stop_.stop_requested()) return;
          if (reply.answer) return pass_on(pending->call.index, std::move(*reply.answer));
          pending->call.resume = std::move(resume);
          go_ahead(std::move(pending->call), std::move(reply.permit));
        };
      });
}

// A process can stall while it waits for the intent's commit, and wake when a person has had the
// call made again elsewhere. So the lease is looked at once more, as late as may be.
void Passage::go_ahead(Dispatch call, std::shared_ptr<const gate::Permit> permit) {
  const std::shared_ptr<const Guard>& guard = request_.settings->guard;
  if (guard->find_tool(call.name) == nullptr) return hand_to_host(std::move(call));
  auto errand = [this, guard, name = call.name, index = call.index, permit = std::move(permit),
                 lease = keeper_.lease(), stop = stop_.get_token()]() -> Sequel {
    if (lease) confirm_lease(*lease);
    Answer result = call_tool(*guard->find_tool(name), *permit, stop);
    return
        [this, index, result = std::move(result)]() mutable { answer(index, std::move(result)); };
  };
  background_.spawn(outlet_.run(), std::move(errand));
}

void Passage::hand_to_host(Dispatch call) {
  call.caller = identity_of(request_.caller);
  const std::shared_ptr<const Lease> lease = keeper_.lease();
  if (!lease || !lease->has_lapsed()) return outlet_.emit(std::move(call));
  background_.queue(outlet_.run(), [this, lease, call = std::move(call)]() mutable -> Sequel {
    confirm_lease(*lease);
    return [this, call = std::move(call)]() mutable {
      if (!stop_.stop_requested()) outlet_.emit(std::move(call));
    };
  });
}

void Passage::answer(std::uint32_t index, Answer answer) {
  if (is_for_loader(index)) return settle_(index, std::move(answer));
  if (stop_.stop_requested()) return;
  struct Result {
    Answer answer;
    std::optional<gate::Delivery> assessed;
    std::optional<Desk::OpenCall> call;
  };
  const auto result = std::make_shared<Result>(std::move(answer));
  auto filter = [desk = desk_, index, result] {
    result->assessed = desk->assess(index, result->answer);
  };
  auto step = [this, desk = desk_, index, result](Json::Array* entries) -> Sequel {
    auto& [given, assessed, call] = *result;
    if (!call) call = desk->take_open_call(index);
    if (!call) return {};
    Desk::Reply reply =
        desk->conclude(*call, entries != nullptr ? given : std::move(given), assessed);
    if (entries != nullptr) desk->write_down(*call, reply, *entries);
    return [this, index, reply = std::move(reply)]() mutable {
      report(reply.events);
      pass_on(index, std::move(*reply.answer));
    };
  };
  keeper_.queue(std::move(step), std::move(filter));
}

void Passage::pass_on(std::uint32_t index, Answer answer) {
  if (keeper_.records_steps()) keeper_.diary().skip_answer(index);
  --calls_under_way_;
  settle_(index, std::move(answer));
  leave_if_wound_down();
}

void Passage::leave_if_wound_down() const {
  if (!has_withheld_call_ || calls_under_way_ > 0 || stop_.stop_requested()) return;
  throw lease_lost_error(ledger_.logical_run_id);
}

void Passage::print(ConsoleLine line) {
  line.text = request_.settings->guard->gate->screen(line.text);
  keeper_.diary().note_line(line);
  outlet_.emit(std::move(line));
}

void Passage::close(Ended ended, std::function<void(Ended)> then) {
  stop_.request_stop();
  for (const auto& unheard : unheard_doubts_) {
    judge(std::make_shared<Case>(unheard->call, false, unheard->doubt, answer::Crash{}));
  }
  auto errand = [this, desk = desk_, ended = std::move(ended),
                 then = std::move(then)]() mutable -> Sequel {
    Json::Array events = desk->abandon_calls();
    events.append_range(desk->release(ended));
    return [this, events = std::move(events), ended = std::move(ended),
            then = std::move(then)]() mutable {
      report(events);
      then(std::move(ended));
    };
  };
  background_.queue(outlet_.run(), std::move(errand));
}

void Passage::report(const Json::Array& events) const {
  if (events.empty() || !request_.settings->guard->reports_events) return;
  outlet_.emit(GateEvents{Json(events).dump()});
}

}  // namespace mantlet::run
