// One attempt of one program, from its Start to its last message.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "guest/js/channel.h"
#include "guest/js/compiler.h"

namespace mantlet::guest {

class Session {
 public:
  Session(Channel& channel, const wire::Start& start);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  static Session& current();

  // The native stack that `run` needs, to honour the program's limit.
  static std::size_t native_stack_bytes(std::uint32_t stack_limit);

  // Runs the program, and tells the host how it ended.
  void run();

  // The rest is what the program can do.

  // The size limit, if these encoded arguments pass it, or else 0.
  std::uint32_t limit_passed_by(std::string_view arguments) const;
  // For wire::Call::line.
  std::uint32_t current_line();
  std::uint32_t start_call(wire::Call call);
  // Returns the encoded result, or throws the rejection in JavaScript.
  std::string call_and_wait(wire::Call call);
  // The engine knows frames by their source's name, so one of the program's own would pass for it.
  void note_module(std::string_view name);
  std::uint32_t set_timer(std::uint32_t delay_ms);
  void clear_timer(std::uint32_t id);
  void print(wire::Level level, std::string_view text);

 private:
  void apply_settings();
  const char* program_name() const { return start_.is_module ? "<entry>" : "run.js"; }
  Value launch();
  wire::FromGuest drive();
  bool take(const wire::Reply& reply);
  bool take(const wire::TimerFired& fired);
  wire::FromGuest conclude(const Value& result);
  wire::Threw describe(const Value& thrown) const;

  Channel& channel_;
  const wire::Start& start_;
  Compiler compiler_;
  bool has_namesake_ = false;
  std::uint32_t calls_ = 0;
  // The failure to report if the program ends now with no result.
  std::optional<wire::GaveUp> abandoned_call_;
  std::uint32_t timers_ = 0;
  // For each pending timer, the earliest time that its callback may see.
  std::map<std::uint32_t, std::int64_t> timers_due_ms_;
  std::size_t console_bytes_ = 0;
};

}  // namespace mantlet::guest
