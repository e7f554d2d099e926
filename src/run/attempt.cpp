#include "run/attempt.h"

#include <algorithm>
#include <stdexcept>

#include "base/overloaded.h"
#include "run/continuation/decisions.h"
#include "run/continuation/state.h"
#include "run/errors.h"

namespace mantlet::run {
namespace {

// More than the pool's spares, all of which may have been killed.
constexpr int kMaxStillbornWorkers = 20;
constexpr std::size_t kRoomForNamesAndErrors = 4 * wire::kMaxMessageBytes;

std::size_t max_frame_bytes(const Limits& limits) {
  return kRoomForNamesAndErrors +
         std::max({limits.max_result_bytes, limits.max_host_function_arguments_bytes,
                   limits.max_console_output_bytes});
}

}  // namespace

Attempt::Attempt(Request request, Outlet outlet)
    : request_(std::move(request)),
      outlet_(outlet),
      deadline_(base::now() + base::Milliseconds(request_.limits.timeout_ms)) {}

base::Instant Attempt::next_wake() const {
  return phase_ == Phase::Executing ? std::min(deadline_, execution_->next_timer()) : deadline_;
}

// Run SDK's rule that a blocking call's largest value must fit in the program's memory.
void Attempt::check_feasible() const {
  if (request_.settings->sync_functions.empty() && !request_.loader_identity) return;
  const std::uint32_t memory = limits().memory_limit_bytes;
  const std::uint64_t needed =
      32 + std::max<std::uint64_t>({limits().max_host_function_arguments_bytes + 1024ULL,
                                    limits().max_host_function_output_bytes, 64 * 1024});
  const std::uint64_t allowed = std::min<std::uint64_t>(memory, 64 * 1024 * 1024);
  if (needed <= allowed) return;
  throw bridge_limit_error(
      "Synchronous bridge requires " + std::to_string(needed) + " bytes, exceeding the " +
          std::to_string(allowed) +
          " byte invocation memory limit. Lower limits.maxHostFunctionOutputBytes and "
          "limits.maxHostFunctionArgumentsBytes, or raise limits.memoryLimitBytes.",
      Json::Object{{"memoryLimitBytes", memory}, {"syncBridgeBytes", needed}});
}

void Attempt::begin() {
  if (request_.source.size() > limits().max_source_bytes) {
    throw source_too_large_error(request_.source.size(), limits().max_source_bytes);
  }
  request_.check_size("Continuation context", request_.context);
  request_.check_size("Input", request_.input);

  if (!request_.token) {
    if (!request_.resolutions.empty()) {
      throw protocol_error("Interruption resolutions require a continuation.");
    }
    ledger_ = Ledger::begin();
    execution_.emplace(request_, ledger_, Decisions{}, outlet_);
    phase_ = Phase::AwaitingWorker;
    return;
  }
  check_codec();
  check_token_size(request_.token->size(), limits().max_continuation_bytes);
  if (const auto& tokens = request_.settings->sealed_tokens) {
    restore(tokens->open(*request_.token));
    phase_ = Phase::AwaitingWorker;
  } else {
    phase_ = Phase::Decoding;
    outlet_.emit(DecodeToken{});
  }
}

void Attempt::check_codec() const {
  if (!request_.has_codec()) throw no_codec_error();
}

void Attempt::restore(const Json& state) {
  ledger_ = read_state(state, request_);
  execution_.emplace(request_, ledger_, match_resolutions(request_, ledger_), outlet_);
}

void Attempt::decoded(const std::string& state_json) {
  if (phase_ != Phase::Decoding) return;
  restore(parse_state(state_json));
  phase_ = Phase::Committing;
  outlet_.emit(CommitToken{});
}

void Attempt::committed() {
  if (phase_ == Phase::Committing) phase_ = Phase::AwaitingWorker;
}

void Attempt::encoded(std::size_t token_bytes) {
  if (phase_ != Phase::Encoding) return;
  check_token_size(token_bytes, limits().max_continuation_bytes);
  end(Interrupted{.interruptions = execution_->interruptions()});
}

void Attempt::attach(Worker worker, const Poller& poller) {
  connection_.emplace(std::move(worker), poller, outlet_.run(), max_frame_bytes(limits()));
  phase_ = Phase::Executing;
  execution_->open();
  write_worker();
}

void Attempt::answer(std::uint32_t index, Answer answer) {
  if (phase_ != Phase::Executing) return;
  execution_->answer(index, std::move(answer));
  end_if_done();
}

void Attempt::check_clock() {
  if (phase_ == Phase::Executing) execution_->fire_timers(base::now());
}

void Attempt::write_worker() {
  if (phase_ != Phase::Executing) return;
  if (connection_) connection_->send(execution_->take_output());
  execution_->set_backlogged(connection_ && connection_->is_backlogged());
}

void Attempt::read_worker() {
  if (!connection_) return;
  const Connection::Health health = connection_->receive();
  if (health == Connection::Health::Stillborn && ++stillborn_workers_ < kMaxStillbornWorkers) {
    connection_.reset();
    phase_ = Phase::AwaitingWorker;
    return;
  }
  if (health != Connection::Health::Open) throw worker_lost_error();
  try {
    take_messages();
  } catch (const std::invalid_argument& problem) {
    throw protocol_error(std::string("The worker broke the protocol: ") + problem.what() + ".");
  }
}

void Attempt::take_messages() {
  // One time for the whole batch, so that timers set together fire in the order of their delays.
  const base::Instant now = base::now();
  while (connection_) {
    std::optional<wire::FromGuest> message = connection_->next_message();
    if (!message) return;
    execution_->receive(std::move(*message), now);
    if (!execution_->needs_worker()) connection_.reset();
    end_if_done();
  }
}

void Attempt::end_if_done() {
  std::optional<Execution::Ending> ending = execution_->take_ending();
  if (!ending) return;
  connection_.reset();
  std::visit(base::Overloaded{
                 [this](Suspended) { suspend(); },
                 [this](auto outcome) { end(std::move(outcome)); },
             },
             std::move(*ending));
}

void Attempt::suspend() {
  check_codec();
  if (request_.loader_identity && request_.loader_identity->empty()) {
    throw protocol_error("A moduleLoader needs a non-empty identity to suspend a run.");
  }
  Json state = write_state(ledger_, request_);
  if (const auto& tokens = request_.settings->sealed_tokens) {
    std::string token = tokens->seal(std::move(state));
    check_token_size(token.size(), limits().max_continuation_bytes);
    end(Interrupted{std::move(token), execution_->interruptions()});
  } else {
    phase_ = Phase::Encoding;
    outlet_.emit(EncodeState{state.dump()});
  }
}

void Attempt::fail(Error error) {
  end(Failed{std::move(error)});
}

void Attempt::end(decltype(Ended::outcome) outcome) {
  // No side effect starts once a run has been stopped. A program's own exception stops only that
  // program, and the calls that it made before stand.
  const auto* failed = std::get_if<Failed>(&outcome);
  if (failed != nullptr && failed->blame != Failed::Blame::Program) outlet_.withdraw_calls();
  phase_ = Phase::Ended;
  connection_.reset();
  outlet_.emit(
      Ended{std::move(outcome), ledger_.logical_run_id, execution_ ? execution_->calls_made() : 0});
}

}  // namespace mantlet::run
