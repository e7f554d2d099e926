#include "run/durable/diary.h"

#include <utility>

#include "base/clock.h"
#include "run/durable/steps.h"

namespace mantlet::run {

void Diary::note_call(std::uint32_t index) {
  notes_.push_back({Note::Kind::Call, index, base::wall_time_ms()});
}

void Diary::note_answer(std::uint32_t index) {
  if (stored_answers_.erase(index) == 0) {
    notes_.push_back({Note::Kind::Reply, index, base::wall_time_ms()});
  }
  const LedgerCall& call = ledger_.calls.at(index - 1);
  if (call.is_async() && call.is_settled()) {
    notes_.push_back({Note::Kind::Delivery, index, call.settlement.at_ms});
  }
}

void Diary::note_timer(const FiredTimer& timer) {
  notes_.push_back({Note::Kind::Timer, timer.id, timer.settlement.at_ms});
}

void Diary::note_line(const ConsoleLine& line) {
  const auto number = static_cast<std::uint32_t>(console_.size());
  console_.emplace_back(Json::Object{{"level", name_of(line.level)}, {"text", line.text}});
  notes_.push_back({Note::Kind::Line, number, base::wall_time_ms()});
}

Json::Array Diary::take_entries() {
  Json::Array entries;
  for (const Note& note : std::exchange(notes_, {})) {
    entries.push_back(entry_of(note));
  }
  return entries;
}

Json Diary::entry_of(const Note& note) const {
  const auto with = [&](std::string_view type, const Json::Object& members) {
    Json entry = new_entry(type, note.at_ms);
    entry.members().append_range(members);
    return entry;
  };
  switch (note.kind) {
    case Note::Kind::Call:
      return call_entry(ledger_.calls.at(note.number - 1), note.number, note.at_ms);
    case Note::Kind::Reply:
      return answer_entry(ledger_.calls.at(note.number - 1), note.number, note.at_ms);
    case Note::Kind::Delivery:
      return with("delivered", {{"call", note.number}});
    case Note::Kind::Timer:
      return with("timer", {{"id", note.number}});
    default:
      return with("console", console_.at(note.number).as_object());
  }
}

}  // namespace mantlet::run
