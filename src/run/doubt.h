#pragma once

#include <optional>
#include <string>

namespace mantlet::run {

// What a host function is told when it is called again after its own interruption.
struct Resumption {
  std::string payload;
  std::string resolution;
};

// Of a call whose tool had started when its process died, so that nobody knows how it ended.
struct Doubt {
  // With which it was started, and would be retried.
  std::optional<Resumption> resume;
};

}  // namespace mantlet::run
