#include "mantlet/runner.h"

#include <atomic>
#include <stdexcept>

#include "api/blocking_run.h"
#include "api/host.h"
#include "base/text.h"
#include "value/convert.h"

namespace mantlet {
namespace {

std::shared_ptr<const run::Settings> to_settings(const RunnerOptions& options) {
  auto settings = std::make_shared<run::Settings>();
  settings->set_audience(options.continuation_audience);
  if (options.continuation_max_age.count() <= 0) {
    throw std::invalid_argument("continuation_max_age must be positive.");
  }
  if (options.continuation_secret) {
    const run::Lifetime lifetime{.max_age_ms = options.continuation_max_age.count()};
    settings->sealed_tokens.emplace(*options.continuation_secret, lifetime);
  }
  return settings;
}

run::Request to_request(const RunInput& input) {
  if (!base::is_utf8(input.source)) throw std::invalid_argument("The source is not UTF-8.");
  run::Request request{.source = input.source, .limits = input.limits, .token = input.continuation};
  if (input.is_module) request.source_type = run::SourceType::Module;
  if (input.input) request.input = value::encode(*input.input);
  if (input.continuation_context) request.context = value::encode(*input.continuation_context);
  for (const auto& [path, function] : input.host_functions) {
    const std::size_t dot = path.find('.');
    if (dot == std::string::npos) {
      throw std::invalid_argument("A host function's path is namespace.name, not " + path + ".");
    }
    request.functions.add_function(path.substr(0, dot), path.substr(dot + 1));
  }
  for (const auto& [id, resolution] : input.resolutions) {
    request.resolutions.push_back({id, value::encode(resolution)});
  }
  return request;
}

}  // namespace

struct Runner::State {
  explicit State(const RunnerOptions& options)
      : settings(to_settings(options)),
        engine(options.worker_program.empty() ? api::installed_worker() : options.worker_program,
               api::memory_budget()) {}

  std::shared_ptr<const run::Settings> settings;
  run::Engine engine;
  std::atomic_flag is_running;
};

Runner::Runner(const RunnerOptions& options) : state_(std::make_unique<State>(options)) {}
Runner::Runner(Runner&&) noexcept = default;
Runner& Runner::operator=(Runner&&) noexcept = default;
Runner::~Runner() = default;

RunResult Runner::run(const RunInput& input) {
  if (state_->is_running.test_and_set()) {
    throw std::invalid_argument("This runner is busy. Use another for a nested or parallel run.");
  }
  const auto mark_idle = [](State* state) { state->is_running.clear(); };
  const std::unique_ptr<State, decltype(mark_idle)> running(state_.get());

  run::Request request = to_request(input);
  request.settings = state_->settings;
  return api::run_blocking(state_->engine, std::move(request), input);
}

}  // namespace mantlet
