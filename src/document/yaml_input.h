#pragma once

#include <cstddef>
#include <streambuf>
#include <string>

#include "document/tree.h"

namespace mantlet::document {

// yaml-cpp gives up by itself at 500.
inline constexpr std::size_t kMaxYamlDepth = 256;

// Feeds yaml-cpp, whose scanner holds every token between two brackets before it reports the
// first. Limits that are checked on events alone would come gigabytes too late.
class YamlInput : public std::streambuf {
 public:
  // Throws Invalid for a character that YAML forbids.
  explicit YamlInput(const Source& source);

  // The parser has reported something at `offset`, so it has caught up.
  void note_event(std::size_t offset);
  std::size_t last_event() const { return last_event_; }

 private:
  int_type underflow() override;

  const Source& source_;
  std::string text_;
  std::size_t last_event_ = 0;
  // Estimates of what is held, which take no notice of quotes.
  std::size_t held_depth_ = 0;
  std::size_t held_values_ = 0;
};

// The text of a scalar as it was before YamlInput disguised some of it.
std::string as_written(std::string scalar);

[[noreturn]] void refuse_nesting(const Source& source, std::size_t offset);

}  // namespace mantlet::document
