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

  // The call as the gate is to hear it, or its source's answer, or why it cannot be judged.
  using Finding = std::variant<gate::Proposal, Answer, Error>;

  explicit Desk(const Request& request)
      : guard_(request.settings->guard),
        caller_(request.caller),
        allowed_tools_(request.allowed_tools),
        is_served_(request.served_id.has_value()),
        max_argument_bytes_(request.limits.max_host_function_arguments_bytes) {}

  // It blocks if the tool has a source.
  Finding look_up(const Dispatch& call, bool awaited_approval, const std::stop_token& stop) const;
  Reply authorize(const Dispatch& call, bool awaited_approval, Finding finding);
  Reply conclude(std::uint32_t index, Answer answer);

  // Records the calls whose end nobody will see.
  Json::Array abandon_calls();

  // Filters how the run ended.
  Json::Array release(Ended& ended);

 private:
  struct OpenCall {
    std::string name;
    std::shared_ptr<const gate::Permit> permit;
    base::Instant started;
  };

  const gate::Gate& gate() const { return *guard_->gate; }
  Answer refuse(std::uint32_t index, Error error);
  void screen(Answer& answer) const;
  void screen(Error& error) const;

  std::shared_ptr<const Guard> guard_;
  Json caller_;
  std::optional<std::vector<std::string>> allowed_tools_;
  bool is_served_;
  std::size_t max_argument_bytes_;
  std::map<std::uint32_t, OpenCall> open_calls_;
  // The details of each refusal, for the caller if the program lets it escape.
  std::map<std::uint32_t, Json> refusals_;
};

}  // namespace mantlet::run
