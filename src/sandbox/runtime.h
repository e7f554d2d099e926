#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/process.h"
#include "jail/sandbox/terms.h"
#include "sandbox/channel.h"
#include "sandbox/language.h"

namespace mantlet::sandbox {

struct RuntimeSettings {
  // The rest is for Python.
  std::string language = kPython;
  // An absolute path, or empty if none was named and none is on PATH.
  std::string python;
  // Nobody has named it.
  bool is_from_path = false;
  std::vector<std::string> preload{"numpy", "pandas", "matplotlib.pyplot"};
  // What the operator names must be there. Of the defaults, what is missing is skipped.
  bool requires_preload = false;
};

// What all runtimes share.
struct Installation {
  // Holds mantlet-warden, mantlet-entry.so and the drivers.
  std::string private_folder;
  // The state folder, the configuration and the like.
  std::vector<std::string> hidden_paths;
  // For the zygotes alone.
  std::string cache_folder;
};

// One Python installation or the JavaScript engine, and the zygote that has it loaded. That is
// started when it is first needed, and again if it ends. Only starting it depends on the language.
// Safe to share between threads. It throws Error.
class Runtime {
 public:
  struct Facts {
    std::string version;
    std::vector<std::string> missing_modules;
    // What its sandboxes may read.
    jail::Confinement confinement;
  };

  Runtime(RuntimeSettings settings, Installation installation)
      : settings_(std::move(settings)), installation_(std::move(installation)) {}

  const RuntimeSettings& settings() const { return settings_; }
  Facts facts();
  std::string python_driver() const { return installation_.private_folder + "/python"; }
  std::string warden() const { return installation_.private_folder + "/mantlet-warden"; }

  // Has an interpreter join an enclosure. `descriptors` are the entrance, its end of the channel,
  // and its stdout and stderr.
  void fork(const jail::SandboxLimits& limits, std::initializer_list<int> descriptors);

 private:
  struct Zygote {
    Channel channel;
    std::unique_ptr<base::Child> process;
    Facts facts;
  };

  Zygote& running_zygote();
  Zygote start_python() const;
  Zygote start_javascript() const;

  RuntimeSettings settings_;
  Installation installation_;
  std::mutex mutex_;
  std::optional<Zygote> zygote_;
};

}  // namespace mantlet::sandbox
