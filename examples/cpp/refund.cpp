// A program stops at a refund, and finishes after approval.

#include <mantlet/runner.h>

#include <iostream>

using mantlet::Json;

namespace {

std::variant<Json, mantlet::Interrupt> refund(const mantlet::Call& call) {
  const double cents = call.arguments.at(0).as_number();
  if (!call.resume) return mantlet::Interrupt{Json::Object{{"cents", cents}}};
  if (!call.resume->resolution.as_bool()) throw mantlet::Error("Not approved", "DENIED");
  return Json("refunded");
}

void approve_a_refund() {
  // A real application reads its secret from its configuration.
  mantlet::Runner runner({.continuation_secret = "an example secret, 32 bytes or longer"});
  mantlet::RunInput input{
      .source = "const cents: number = input.cents; return await orders.refund(cents);",
      .input = Json::Object{{"cents", 1250}},
      .host_functions = {{"orders.refund", refund}},
  };

  const auto waiting = std::get<mantlet::Interrupted>(runner.run(input).outcome);
  const mantlet::Interruption& question = waiting.interruptions.front();
  std::cout << "approve " << question.host_function_name << ' ' << question.payload.dump() << '\n';

  input.continuation = waiting.continuation;
  input.resolutions[question.id] = true;
  const auto done = std::get<mantlet::Completed>(runner.run(input).outcome);
  std::cout << done.value.value_or(nullptr).dump() << '\n';
}

}  // namespace

int main() {
  try {
    approve_a_refund();
  } catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
  }
}
