// Runs a program through mantlet-jailer, so that the application itself never forks.

#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>

#include "base/clock.h"
#include "jail/order.h"
#include "jail/streams.h"

namespace mantlet::jail {

class Spares;

struct Bounds {
  base::Milliseconds time;
  std::size_t stdout_bytes;
  std::size_t stderr_bytes;
};

struct Ending {
  // The first of these that happened.
  enum class Cause { Exit, Timeout, OutputLimit, Stop };

  Cause cause = Cause::Exit;
  // One of these two is present.
  std::optional<int> exit_code;
  std::optional<int> signal;
  std::string standard_output;
  std::string standard_error;
};

struct ExecutableSwapped : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Blocks until no process of the program is left. Throws ExecutableSwapped, or std::runtime_error
// if the program could not be confined or started.
Ending launch(const std::string& jailer, const Order& order, Input input, const Bounds& bounds,
              const std::stop_token& stop = {}, Spares* spares = nullptr);

// Why this host cannot enforce a tier. It finds out by building a whole jail, since some hosts
// let a namespace be created and then refuse its mounts.
std::optional<std::string> obstacle_to(Tier tier, const std::string& jailer);

}  // namespace mantlet::jail
