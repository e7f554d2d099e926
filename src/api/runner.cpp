#include "mantlet/runner.h"

#include <atomic>
#include <stdexcept>

#include "api/blocking_run.h"
#include "api/guard.h"
#include "api/host.h"

namespace mantlet {
namespace {

std::shared_ptr<run::Settings> to_settings(const RunnerOptions& options) {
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

}  // namespace

struct Runner::State {
  explicit State(const RunnerOptions& options)
      : settings(to_settings(options)),
        engine(options.worker_program.empty() ? api::installed_worker() : options.worker_program,
               api::memory_budget()) {
    if (!options.guard) return;
    const api::Config config =
        api::load_config(options.guard->config_path, options.guard->state_directory);
    api::attach_guard(*settings, api::open_guard(config));
    context = config.context;
  }

  std::shared_ptr<run::Settings> settings;
  Json context = Json::Object{};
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

  run::Request request = api::to_request(input, state_->settings);
  request.caller = api::with_defaults(std::move(request.caller), state_->context);
  return api::run_blocking(state_->engine, std::move(request), input);
}

}  // namespace mantlet
