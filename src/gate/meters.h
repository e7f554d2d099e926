// What the controls keep between calls. Each meter is one cell of the store.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/settings.h"
#include "store/store.h"

namespace mantlet::gate {

inline constexpr std::int64_t kDayMs = 86'400'000;

// One cell, at one moment.
struct Cell {
  std::optional<Json> read() const;
  void write(const Json& value, std::int64_t expires_at) const;

  store::Transaction& transaction;
  std::string key;
  std::int64_t now;
};

struct Charge {
  bool is_accepted;
  // A refused amount is not part of it.
  double total;
  std::int64_t reset_at;
};

// The window opens with the first charge that is accepted.
Charge charge_counter(const Cell& cell, double amount, double limit, std::int64_t window_ms);

// How many times in a row this `name` has now been given, up to `most`.
std::int64_t extend_streak(const Cell& cell, std::string_view name, std::int64_t most,
                           std::int64_t lifetime_ms);

// The last `capacity` values, ending with this one.
Json::Array extend_history(const Cell& cell, std::string value, std::int64_t capacity,
                           std::int64_t lifetime_ms);

struct Circuit {
  bool is_open() const { return retry_at != 0; }

  std::int64_t failures = 0;
  // When it next admits probes, or 0 while it is closed.
  std::int64_t retry_at = 0;
  // How many it has admitted. With any, it is half open.
  std::int64_t probes = 0;
};

// Gives the circuit if it refuses the call.
std::optional<Circuit> pass_breaker(const Cell& cell, const policy::CircuitBreaker& breaker);
void tell_breaker(const Cell& cell, const policy::CircuitBreaker& breaker, bool succeeded);

}  // namespace mantlet::gate
