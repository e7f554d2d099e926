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

Attempt::Attempt(Request request, Outlet outlet, Background& background)
    : request_(std::move(request)),
      outlet_(std::move(outlet)),
      background_(background),
      deadline_(base::now() + base::Milliseconds(request_.limits.timeout_ms)) {
  if (request_.settings->guard) keeper_.emplace(request_, ledger_, outlet_.run(), background);
}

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

void Attempt::enrol() {
  if (!keeper_ || !request_.settings->is_durable || request_.stored_id || request_.token) return;
  begin_ledger();
  awaits_enrolment_ = true;
  keeper_->enrol([this] {
    awaits_enrolment_ = false;
    outlet_.emit(Enrolled{ledger_.logical_run_id});
    committed();
  });
}

void Attempt::begin_ledger() {
  if (!ledger_.logical_run_id.empty()) return;
  ledger_ = Ledger::begin();
  if (request_.served_id) ledger_.logical_run_id = *request_.served_id;
}

void Attempt::begin() {
  if (phase_ != Phase::Queued) return;
  if (request_.source.size() > limits().max_source_bytes) {
    throw source_too_large_error(request_.source.size(), limits().max_source_bytes);
  }
  request_.check_size("Continuation context", request_.context);
  request_.check_size("Input", request_.input);

  if (request_.stored_id) return load({.id = *request_.stored_id});
  if (request_.token) return open_token();
  if (!request_.resolutions.empty()) {
    throw protocol_error("Interruption resolutions require a continuation.");
  }
  begin_ledger();
  prepare_execution({});
  phase_ = awaits_enrolment_ ? Phase::Committing : Phase::AwaitingWorker;
}

void Attempt::check_codec() const {
  if (!request_.has_codec()) throw no_codec_error();
}

void Attempt::open_token() {
  check_codec();
  check_token_size(request_.token->size(), limits().max_continuation_bytes);
  phase_ = Phase::Decoding;
  if (request_.settings->has_external_codec) return outlet_.emit(DecodeToken{});
  const Json contents = request_.settings->sealed_tokens->open(*request_.token);
  const std::optional<Reference> reference = Reference::read(contents);
  if (reference) return load(*reference);
  restore(contents, Source::Own);
}

void Attempt::load(const Reference& reference) {
  if (!keeper_) throw needs_guard_error();
  phase_ = Phase::Decoding;
  keeper_->load(reference, [this](const Json& state) { restore(state, Source::Own); });
}

void Attempt::decoded(const std::string& state_json) {
  if (phase_ == Phase::Decoding) restore(parse_state(state_json), Source::ExternalCodec);
}

// INVARIANT: a token is spent only once everything about the resume has been found sound.
void Attempt::restore(const Json& state, Source source) {
  if (phase_ != Phase::Decoding) return;
  ledger_ = read_state(state, request_);
  const bool was_abandoned = keeper_ && keeper_->catch_up();
  prepare_execution(was_abandoned ? decisions_after_crash(request_, ledger_)
                                  : match_resolutions(request_, ledger_));
  phase_ = Phase::Committing;
  const auto commit = [this, source] {
    if (source == Source::Own) return committed();
    if (phase_ == Phase::Committing) outlet_.emit(CommitToken{});
  };
  if (keeper_) return keeper_->claim(commit);
  commit();
}

void Attempt::prepare_execution(Decisions decisions) {
  if (keeper_) {
    passage_.emplace(request_, ledger_, outlet_, background_, *keeper_,
                     std::bind_front(&Attempt::settle, this));
  }
  execution_.emplace(request_, ledger_, std::move(decisions),
                     passage_ ? passage_->entrance() : outlet_,
                     keeper_ ? &keeper_->diary() : nullptr);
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
  if (keeper_ && execution_->replay_is_complete()) keeper_->note_replay_is_complete();
  execution_->open();
  write_worker();
}

void Attempt::answer(std::uint32_t index, Answer answer) {
  if (phase_ != Phase::Executing || !execution_->awaits_answer(index)) return;
  if (passage_) return passage_->answer(index, std::move(answer));
  settle(index, std::move(answer));
}

void Attempt::settle(std::uint32_t index, Answer answer) {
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
    if (keeper_ && execution_->replay_is_complete()) keeper_->note_replay_is_complete();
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
  phase_ = Phase::Encoding;
  if (!keeper_) return hand_over(write_state(ledger_, request_), std::nullopt);

  // A run that has been saved must not be reported as timed out.
  if (!request_.settings->has_external_codec) deadline_ = base::kNever;
  keeper_->save({.interruptions = execution_->interruptions()}, [this](std::int64_t until) {
    if (phase_ != Phase::Encoding) return;
    const Reference reference{ledger_.logical_run_id, ledger_.times_stored};
    const bool is_external = request_.settings->has_external_codec;
    hand_over(is_external ? write_state(ledger_, request_) : reference.to_json(), until);
  });
}

void Attempt::hand_over(Json contents, std::optional<std::int64_t> stored_until) {
  if (request_.settings->has_external_codec) return outlet_.emit(EncodeState{contents.dump()});
  const SealedTokens& tokens = *request_.settings->sealed_tokens;
  std::string token;
  if (stored_until) {
    const std::int64_t life = std::max<std::int64_t>(*stored_until - base::wall_time_ms(), 1);
    token = tokens.seal(std::move(contents), {.max_age_ms = life});
  } else {
    token = tokens.seal(std::move(contents));
  }
  check_token_size(token.size(), limits().max_continuation_bytes);
  end(Interrupted{std::move(token), execution_->interruptions()});
}

void Attempt::fail(Error error) {
  end(Failed{std::move(error)});
}

void Attempt::stop(Error why) {
  if (phase_ != Phase::Encoding && phase_ != Phase::Closing) fail(std::move(why));
}

void Attempt::end(Ended::Outcome outcome) {
  // No side effect starts once a run has been stopped. A program's own exception stops only that
  // program, and the calls that it made before stand.
  const auto* failed = std::get_if<Failed>(&outcome);
  if (failed != nullptr && failed->blame != Failed::Blame::Program) outlet_.withdraw_calls();
  connection_.reset();
  Ended ended{std::move(outcome), ledger_.logical_run_id,
              execution_ ? execution_->calls_made() : 0};
  if (!keeper_ || phase_ == Phase::Closing) return announce(std::move(ended));

  // The store has a time limit of its own.
  phase_ = Phase::Closing;
  deadline_ = base::kNever;
  if (!passage_) return close(std::move(ended));
  passage_->close(std::move(ended), std::bind_front(&Attempt::close, this));
}

void Attempt::close(Ended ended) {
  const auto shared = std::make_shared<Ended>(std::move(ended));
  keeper_->finish(shared->outcome, [this, shared] { announce(std::move(*shared)); });
}

void Attempt::announce(Ended ended) {
  phase_ = Phase::Ended;
  outlet_.emit(std::move(ended));
}

}  // namespace mantlet::run
