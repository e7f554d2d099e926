// Takes one attempt's calls through the gate, there and back.
//
// INVARIANT: a guarded attempt's Dispatch reaches the front end or a tool only from `go_ahead`.

#pragma once

#include <functional>
#include <memory>
#include <set>
#include <stop_token>

#include "run/background.h"
#include "run/guard/desk.h"
#include "run/guard/keeper.h"
#include "run/ledger.h"
#include "run/request.h"

namespace mantlet::run {

class Passage {
 public:
  // Gives the program an answer.
  using Settle = std::function<void(std::uint32_t index, Answer)>;

  Passage(const Request& request, const Ledger& ledger, Outlet outlet, Background& background,
          Keeper& keeper, Settle settle);
  Passage(const Passage&) = delete;
  ~Passage();

  // For the execution to put its effects in.
  Outlet entrance();

  // Takes the host's answer.
  void answer(std::uint32_t index, Answer answer);

  // Starts no more calls, and gives `then` the ending as the caller may see it.
  void close(Ended ended, std::function<void(Ended)> then);

 private:
  // A call on its way to the gate.
  struct Case {
    Dispatch call;
    bool awaited_approval = false;
    std::optional<Doubt> doubt;
    std::optional<Desk::Finding> finding;
  };

  void submit(Dispatch call);
  void judge(const std::shared_ptr<Case>& pending);
  void pass_on(std::uint32_t index, Answer answer);
  void go_ahead(Dispatch call, std::shared_ptr<const gate::Permit> permit);
  void hand_to_host(Dispatch call);
  void leave_if_wound_down() const;
  void print(ConsoleLine line);
  void report(const Json::Array& events) const;
  bool is_for_loader(std::uint32_t index) const;

  const Request& request_;
  const Ledger& ledger_;
  Outlet outlet_;
  Background& background_;
  Keeper& keeper_;
  Settle settle_;
  std::shared_ptr<Desk> desk_;
  std::stop_source stop_;
  // Those in doubt whose source has yet to answer.
  std::set<std::shared_ptr<Case>> unheard_doubts_;
  std::size_t calls_under_way_ = 0;
  bool has_withheld_call_ = false;
};

}  // namespace mantlet::run
