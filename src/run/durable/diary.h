// What an attempt has done since its last step.
//
// The order in which results and timers reach a program shows only in what it does next. So they
// need no commit of their own: they are stored with the next intent, before that has any effect.

#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "mantlet/json.h"
#include "run/effects.h"
#include "run/ledger.h"

namespace mantlet::run {

// Noting is cheap, since most runs that are not durable never need the entries.
class Diary {
 public:
  explicit Diary(const Ledger& ledger) : ledger_(ledger) {}

  // These follow the change in the ledger.
  void note_call(std::uint32_t index);
  void note_answer(std::uint32_t index);
  void note_timer(const FiredTimer& timer);
  void note_line(const ConsoleLine& line);

  // The call's next answer has a step of its own.
  void skip_answer(std::uint32_t index) { stored_answers_.insert(index); }
  // For lines that are in earlier steps, and that the run's record lacks.
  void begin_console_with(Json::Array lines) { console_ = std::move(lines); }

  Json::Array take_entries();
  // All the lines, as JSON.
  const Json::Array& console() const { return console_; }

 private:
  struct Note {
    enum class Kind { Call, Reply, Delivery, Timer, Line };

    Kind kind;
    // Of the call, the timer or the line.
    std::uint32_t number;
    std::int64_t at_ms;
  };

  Json entry_of(const Note& note) const;

  const Ledger& ledger_;
  std::vector<Note> notes_;
  std::set<std::uint32_t> stored_answers_;
  Json::Array console_;
};

}  // namespace mantlet::run
