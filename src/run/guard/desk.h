// The blocking half of a Passage. Only errands in the background's queue touch it, so one at a
// time. `look_up` alone is for any thread.

#pragma once

#include <map>
#include <memory>
#include <optional>
#include <variant>

#include "base/clock.h"
#include "run/effects.h"
#include "run/guard/guard.h"
#include "run/request.h"

namespace mantlet::run {

class Desk {
 public:
  struct Reply {
    // If the call goes ahead.
    std::shared_ptr<const gate::Permit> permit;
    // Otherwise, and once it has ended, what the program gets.
    std::optional<Answer> answer;
    Json::Array events;
  };

  // A call that is made again although nobody has looked at what became of it.
  struct Retry {
    gate::Proposal proposal;
    Doubt doubt;
  };

  // A call that has gone ahead.
  struct OpenCall {
    std::uint32_t index;
    wire::CallKind kind;
    std::string name;
    std::shared_ptr<const gate::Permit> permit;
    base::Instant started;
    std::shared_ptr<const Retry> retry;
  };

  // The call as the gate is to hear it, or its source's answer, or why it cannot be judged.
  using Finding = std::variant<gate::Proposal, Answer, Error>;

  explicit Desk(const Request& request)
      : guard_(request.settings->guard),
        caller_(request.caller),
        allowed_tools_(request.allowed_tools),
        is_served_(request.served_id.has_value()),
        limits_(request.limits) {}

  // It blocks if the tool has a source.
  Finding look_up(const Dispatch& call, bool awaited_approval, const std::stop_token& stop) const;
  Reply authorize(const Dispatch& call, bool awaited_approval, Finding finding);
  // In place of `authorize`, for a call that a crash has cut off. It is retried if that is safe,
  // and otherwise a person is asked.
  Reply settle_doubt(const Dispatch& call, const Doubt& doubt, Finding finding);

  Reply conclude(std::uint32_t index, Answer answer);
  // The same in three parts. The first only filters, and may be left out. The last can be repeated.
  std::optional<gate::Delivery> assess(std::uint32_t index, const Answer& answer) const;
  std::optional<OpenCall> take_open_call(std::uint32_t index);
  Reply conclude(const OpenCall& call, Answer answer, std::optional<gate::Delivery> assessed = {});

  // Adds the entries of a durable run's step: for a call that has been judged, and that goes ahead
  // with `resume`; and for one that has been concluded.
  void write_down(const Dispatch& call, const std::optional<Resumption>& resume, const Reply& reply,
                  Json::Array& entries) const;
  void write_down(const OpenCall& call, const Reply& reply, Json::Array& entries) const;

  // Records the calls whose end nobody will see.
  Json::Array abandon_calls();

  // Filters how the run ended.
  Json::Array release(Ended& ended);

 private:
  const gate::Gate& gate() const { return *guard_->gate; }
  bool is_for_client(const Dispatch& call) const;
  Reply follow(const Dispatch& call, gate::Ruling ruling);

  // In doubts.cpp.
  Reply retry(const Dispatch& call, gate::Proposal proposal, bool can_wait);
  void ask_person(const Retry& call, Reply& reply) const;
  Reply follow_inbox(const Dispatch& call, const Doubt& doubt, Finding finding);
  gate::Proposal best_proposal(const Dispatch& call, Finding finding) const;

  gate::Delivery assess(const OpenCall& call, const Answer& answer) const;
  Answer refuse(std::uint32_t index, Error error);
  void screen(Answer& answer) const;
  void screen(Error& error) const;

  std::shared_ptr<const Guard> guard_;
  Json caller_;
  std::optional<std::vector<std::string>> allowed_tools_;
  bool is_served_;
  Limits limits_;
  std::map<std::uint32_t, OpenCall> open_calls_;
  // The details of each refusal, for the caller if the program lets it escape.
  std::map<std::uint32_t, Json> refusals_;
};

}  // namespace mantlet::run
