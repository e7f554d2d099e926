#include "effects.h"

#include "base/overloaded.h"
#include "define.h"

namespace mantlet::node {
namespace {

Napi::Value dispatch(Napi::Env env, double run, const run::Dispatch& call) {
  constexpr std::array kKinds{"async", "sync", "normalize", "load"};
  const Napi::Value resume =
      call.resume ? tuple(env, call.resume->payload, call.resume->resolution) : env.Undefined();
  return tuple(env, "dispatch", run, kKinds.at(static_cast<std::size_t>(call.kind)), call.name,
               call.arguments, call.index, call.number, call.logical_run_id, call.idempotency_key,
               resume, call.caller);
}

Napi::Value interrupted(Napi::Env env, double run, const run::Interrupted& outcome,
                        const std::string& id) {
  auto interruptions = Napi::Array::New(env);
  for (const run::Interruption& each : outcome.interruptions) {
    interruptions.Set(interruptions.Length(), tuple(env, each.id, each.function, each.arguments,
                                                    each.payload, each.kind(), each.line));
  }
  return tuple(env, "interrupted", run, outcome.token, interruptions, id);
}

Napi::Value failed(Napi::Env env, double run, const run::Failed& outcome, const std::string& id) {
  constexpr std::array kBlames{"runtime", "program", "hostFunction"};
  return tuple(env, "failed", run, to_javascript(env, outcome.error),
               kBlames.at(static_cast<std::size_t>(outcome.blame)), outcome.call_index, id);
}

Napi::Value ended(Napi::Env env, double run, const run::Ended& end) {
  return std::visit(
      base::Overloaded{
          [&](const run::Completed& outcome) {
            return tuple(env, "completed", run, outcome.value, end.logical_run_id);
          },
          [&](const run::Interrupted& outcome) {
            return interrupted(env, run, outcome, end.logical_run_id);
          },
          [&](const run::Failed& outcome) { return failed(env, run, outcome, end.logical_run_id); },
      },
      end.outcome);
}

}  // namespace

Napi::Value to_javascript(Napi::Env env, const run::Effect& effect) {
  const auto run = static_cast<double>(effect.run);
  return std::visit(
      base::Overloaded{
          [&](const run::Dispatch& call) { return dispatch(env, run, call); },
          [&](const run::ConsoleLine& line) {
            return tuple(env, "console", run, std::string(name_of(line.level)), line.text);
          },
          [&](const run::GateEvents& events) { return tuple(env, "events", run, events.json); },
          [&](const run::Enrolled& it) { return tuple(env, "enrolled", run, it.logical_run_id); },
          [&](const run::DecodeToken&) { return tuple(env, "decode", run); },
          [&](const run::CommitToken&) { return tuple(env, "commit", run); },
          [&](const run::EncodeState& state) {
            return tuple(env, "encode", run, state.state_json);
          },
          [&](const run::Ended& end) { return ended(env, run, end); },
      },
      effect.what);
}

Napi::Value to_javascript(Napi::Env env, const Error& error) {
  const std::string details = error.details.is_null() ? "" : error.details.dump();
  return tuple(env, error.name, error.message, error.code, details, error.frames);
}

}  // namespace mantlet::node
