#pragma once

#include <map>
#include <mutex>
#include <string>
#include <tuple>

#include "sandbox/record.h"
#include "sandbox/runtime.h"

namespace mantlet::sandbox {

// Chooses the runtime in which a sandbox wakes. Safe to share between threads.
class Runtimes {
 public:
  // `pythons` are by name. JavaScript has only one runtime.
  Runtimes(std::map<std::string, RuntimeSettings> pythons, Installation installation)
      : pythons_(std::move(pythons)), installation_(std::move(installation)) {}

  // Throws Error if the sandbox's is no longer configured.
  Runtime& of(const Record& record);

 private:
  RuntimeSettings settings_for(const Record& record) const;

  const std::map<std::string, RuntimeSettings> pythons_;
  const Installation installation_;
  std::mutex mutex_;
  // By language, name and Python.
  std::map<std::tuple<std::string, std::string, std::string>, Runtime> in_use_;
};

}  // namespace mantlet::sandbox
