#include "run/answers.h"

#include "base/overloaded.h"
#include "base/text.h"
#include "run/errors.h"

namespace mantlet::run {
namespace {

using Status = LedgerCall::Status;

void reject(LedgerCall& call, const wire::Rejection& why) {
  call.status = Status::Rejected;
  call.value.clear();
  call.rejection = {base::to_bounded_utf8(why.name, wire::kMaxNameBytes),
                    base::to_bounded_utf8(why.message, wire::kMaxMessageBytes),
                    base::to_bounded_utf8(why.code, wire::kMaxNameBytes)};
}

void reject(LedgerCall& call, const Error& error) {
  reject(call, wire::Rejection{error.name, error.message, error.code});
}

// The cause may hold secrets, so only the caller sees it.
void reject_without_cause(LedgerCall& call) {
  if (call.is_to_loader()) {
    reject(call, wire::Rejection{"Error", "Host bridge request failed.", "RUN_HOST_BRIDGE_ERROR"});
  } else {
    reject(call, wire::Rejection{"Error", "Host function failed.", std::string(kHostFunctionCode)});
  }
}

std::string output_of(const LedgerCall& call) {
  return "Host function \"" + call.name + "\" output";
}

void fulfil(LedgerCall& call, std::string value, const Limits& limits) {
  if (call.kind == wire::CallKind::LoadModule) {
    const std::size_t bytes = Json::parse(value).as_string().size();
    if (bytes > limits.max_source_bytes) {
      throw source_too_large_error(bytes, limits.max_source_bytes);
    }
  }
  if (value.size() > limits.max_host_function_output_bytes) {
    reject(call,
           too_large_error(output_of(call), value.size(), limits.max_host_function_output_bytes));
    return;
  }
  call.status = Status::Fulfilled;
  call.value = std::move(value);
}

void interrupt(LedgerCall& call, answer::Interrupt answer, const Limits& limits) {
  std::string& payload = answer.payload;
  if (!call.is_async() && !answer.doubt) {
    throw protocol_error("Synchronous host functions cannot interrupt a run.");
  }
  if (!answer.doubt && payload.size() > limits.max_host_function_output_bytes) {
    reject(call, too_large_error("Interruption payload", payload.size(),
                                 limits.max_host_function_output_bytes));
    return;
  }
  call.status = Status::Interrupted;
  call.value = std::move(payload);
  call.awaits_approval = answer.awaits_approval;
  call.sign_in = std::move(answer.sign_in);
  call.doubt = std::move(answer.doubt);
}

}  // namespace

void apply_answer(LedgerCall& call, Answer answer, const Limits& limits) {
  std::visit(base::Overloaded{
                 [&](answer::Value& value) { fulfil(call, std::move(value.encoded), limits); },
                 [&](answer::Interrupt& it) { interrupt(call, std::move(it), limits); },
                 [&](answer::Refusal& refusal) { reject(call, refusal.rejection); },
                 [&](answer::Crash&) { reject_without_cause(call); },
                 [&](answer::Unserializable& output) {
                   reject(call, unserializable_error(output_of(call), output.reason));
                 },
             },
             answer);
}

bool is_fatal_refusal(const LedgerCall& call, const Answer& answer) {
  const auto* refusal = std::get_if<answer::Refusal>(&answer);
  return refusal != nullptr && (call.is_to_loader() || refusal->rejection.code == kProtocolCode);
}

}  // namespace mantlet::run
