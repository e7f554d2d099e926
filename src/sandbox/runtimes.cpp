#include "sandbox/runtimes.h"

#include <unistd.h>

#include "sandbox/errors.h"

namespace mantlet::sandbox {

RuntimeSettings Runtimes::settings_for(const Record& record) const {
  if (record.language == kJavaScript) return {.language = kJavaScript};
  const auto configured = pythons_.find(record.runtime);
  if (record.language != kPython || configured == pythons_.end()) {
    throw Error("The sandbox's runtime, " + record.runtime + ", is no longer configured.",
                kUnavailable);
  }
  RuntimeSettings settings = configured->second;
  // Whoever started this server may have another PATH, whose Python cannot load the variables.
  if (settings.is_from_path && ::access(record.python_from_path.c_str(), X_OK) == 0) {
    settings.python = record.python_from_path;
  }
  return settings;
}

Runtime& Runtimes::of(const Record& record) {
  const RuntimeSettings settings = settings_for(record);
  const std::lock_guard lock(mutex_);
  const std::tuple key{record.language, record.runtime, settings.python};
  return in_use_.try_emplace(key, settings, installation_).first->second;
}

}  // namespace mantlet::sandbox
