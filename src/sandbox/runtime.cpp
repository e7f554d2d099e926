#include "sandbox/runtime.h"

#include <cstdlib>
#include <filesystem>
#include <format>
#include <system_error>

#include "document/document.h"
#include "sandbox/errors.h"

namespace mantlet::sandbox {
namespace {

namespace fs = std::filesystem;

// The first start builds matplotlib's font cache.
constexpr std::chrono::minutes kZygoteStartTime{3};

Json zygote_environment(const Installation& installation) {
  // Numerical libraries size their pools once, in the zygote, by the host's processors.
  const std::string threads = std::to_string(jail::SandboxLimits().cpus);
  return Json::Object{{"PATH", "/usr/local/bin:/usr/bin:/bin"},
                      {"LANG", "C.UTF-8"},
                      {"MPLBACKEND", "agg"},
                      {"MPLCONFIGDIR", installation.cache_folder},
                      {"OPENBLAS_NUM_THREADS", threads},
                      {"OMP_NUM_THREADS", threads},
                      {"MKL_NUM_THREADS", threads}};
}

// The working folder comes back to the caller, so caches go elsewhere.
Json sandbox_environment() {
  return Json::Object{{"HOME", "/tmp"},
                      {"USER", "sandbox"},
                      {"MPLCONFIGDIR", "/tmp/.matplotlib"},
                      {"PYTHONDONTWRITEBYTECODE", "1"}};
}

std::vector<std::string> launcher_environment() {
  std::vector<std::string> variables;
  for (const char* name : {"PATH", "HOME", "PYENV_ROOT", "PYENV_VERSION"}) {
    if (const char* value = std::getenv(name))
      variables.push_back(std::format("{}={}", name, value));
  }
  return variables;
}

// Not all of a prefix, which may be a project's folder or ~/.local.
std::vector<std::string> parts_of_prefix(const fs::path& prefix) {
  std::vector<std::string> names{"bin", "lib", "lib64", "libexec", "pyvenv.cfg"};
  if (fs::exists(prefix / "conda-meta") || fs::exists(prefix / "pyvenv.cfg")) {
    names.append_range(std::array{"share", "fonts", "etc/fonts", "ssl"});
  }
  std::vector<std::string> parts;
  for (const std::string& name : names) {
    if (fs::exists(prefix / name)) parts.push_back(prefix / name);
  }
  return parts;
}

Runtime::Facts read_facts(const document::Node& ready, const Installation& installation) {
  std::vector<std::string> paths = ready.at("paths").texts();
  for (const std::string& prefix : ready.at("prefixes").texts()) {
    paths.append_range(parts_of_prefix(prefix));
  }
  auto confinement = jail::Confinement::of_system(jail::Tier::Namespaces, false);
  confinement.hidden = installation.hidden_paths;
  for (const std::string& path : paths) {
    const std::string real = jail::follow(path).target;
    if (jail::is_within(real, jail::kSandboxFolder)) {
      throw Broken(path + " lies where a sandbox has its working folder");
    }
    // Each grant is a mount, and costs every sandbox time.
    if (real != path || !confinement.access_to(real)) confinement.allow(path, jail::Access::Read);
  }
  return {ready.at("version").text(), ready.at("missing").texts(), std::move(confinement)};
}

}  // namespace

Runtime::Zygote Runtime::start_python() const {
  if (settings_.python.empty()) {
    throw Error("There is no python3 on PATH. Name one as sandbox.python in mantlet.yaml.",
                kUnavailable);
  }
  const std::string& folder = installation_.private_folder;
  const Json settings =
      Json::Object{{"entry", folder + "/mantlet-entry.so"},
                   {"preload", Json::Array(settings_.preload.begin(), settings_.preload.end())},
                   {"environment", zygote_environment(installation_)}};
  try {
    auto [channel, theirs] = Channel::open();
    const std::vector<std::string> arguments{python_driver() + "/start.py", settings.dump()};
    auto process = std::make_unique<base::Child>(settings_.python, theirs.get(), arguments,
                                                 launcher_environment());
    theirs = {};
    const Json ready = channel.expect("ready", base::now() + kZygoteStartTime);
    Facts facts = read_facts(document::Node::of(ready, "zygote"), installation_);
    if (settings_.requires_preload && !facts.missing_modules.empty()) {
      throw Broken("it cannot import " + facts.missing_modules.front() + ", which `preload` names");
    }
    return {std::move(channel), std::move(process), std::move(facts)};
  } catch (const std::runtime_error& failure) {
    throw Error(std::format("{} does not start: {}. It must be CPython 3.10 or later, with ctypes.",
                            settings_.python, failure.what()),
                kUnavailable);
  }
}

// The program is static, so its sandboxes see none of the host's files.
Runtime::Zygote Runtime::start_javascript() const try {
  auto [channel, theirs] = Channel::open();
  auto process = std::make_unique<base::Child>(
      installation_.private_folder + "/mantlet-interpreter", theirs.get());
  theirs = {};
  channel.expect("ready", base::now() + kZygoteStartTime);
  return {std::move(channel), std::move(process), Facts()};
} catch (const std::runtime_error& failure) {
  throw Error(std::format("The JavaScript engine does not start: {}.", failure.what()),
              kUnavailable);
}

Runtime::Zygote& Runtime::running_zygote() {
  try {
    if (zygote_) zygote_->channel.receive();
  } catch (const Broken&) {
    zygote_.reset();
  }
  if (!zygote_) zygote_ = settings_.language == kPython ? start_python() : start_javascript();
  return *zygote_;
}

Runtime::Facts Runtime::facts() {
  const std::lock_guard lock(mutex_);
  return running_zygote().facts;
}

void Runtime::fork(const jail::SandboxLimits& limits, std::initializer_list<int> descriptors) {
  const Json order = Json::Object{{"type", "fork"},
                                  {"memoryBytes", limits.memory_bytes},
                                  {"cpus", limits.cpus},
                                  {"processes", limits.processes},
                                  {"environment", sandbox_environment()}};
  const std::lock_guard lock(mutex_);
  running_zygote().channel.send(order, descriptors);
}

}  // namespace mantlet::sandbox
