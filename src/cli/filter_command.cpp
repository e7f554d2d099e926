#include <format>
#include <iostream>
#include <stdexcept>

#include "base/base64.h"
#include "base/text.h"
#include "base/text_file.h"
#include "cli/client/destination.h"
#include "cli/commands.h"
#include "output/filter.h"
#include "policy/conditions.h"

namespace mantlet::cli {
namespace {

using Form = output::Content::Form;

constexpr std::size_t kMaxInputBytes = 256 << 20;

Form form_of(std::string_view input) {
  if (input.contains('\0')) return Form::Bytes;
  return output::is_json_container(input) ? Form::Json : Form::Text;
}

Json as_json(Form form, std::string_view data) {
  if (form == Form::Json) return Json::parse(data);
  if (form == Form::Bytes) return base::to_base64(data, base::Base64::Standard);
  return data;
}

struct Verdict {
  Json summary;
  // Present only if something was redacted.
  std::optional<std::string> replacement;
};

Verdict filter_here(const api::Config& config, Form form, std::string_view data) {
  const output::Filter filter(config.output.value_or(document::Node::of(Json::Object{}, "output")),
                              config.secrets);
  auto [summary, replacement] = filter.apply({form, data}, output::Recipient::Outside);
  return {summary.to_json(), std::move(replacement)};
}

Verdict filter_on_server(Client& server, Form form, std::string_view data) {
  if (form == Form::Bytes || !base::is_utf8(data)) {
    throw std::invalid_argument("A server filters only JSON and UTF-8 text.");
  }
  const Json reply =
      server.send("POST", "/v1/filter", Json::Object{{"value", as_json(form, data)}});
  Verdict verdict{reply.at("summary")};
  if (verdict.summary.at("status") != "redacted") return verdict;
  const Json& value = reply.at("value");
  verdict.replacement = form == Form::Json ? value.dump() + '\n' : value.as_string();
  return verdict;
}

ExitCode filter(const Invocation& invocation) {
  auto server = named_server(invocation);
  const api::Config config = server ? api::Config() : invocation.load_config();
  const std::string input = base::read_at_most("-", kMaxInputBytes);
  if (input.size() > kMaxInputBytes)
    throw std::invalid_argument("The input is larger than 256 MiB.");

  const std::string_view data = base::without_byte_order_mark(input);
  const Form form = form_of(data);
  const auto [summary, replacement] =
      server ? filter_on_server(*server, form, data) : filter_here(config, form, data);
  if (summary.at("status") == "denied") {
    tell(std::format("mantlet: {} ({})", policy::text_at(summary, "message"),
                     policy::text_at(summary, "reasonCode")));
    if (invocation.wants_json()) print_json(Json::Object{{"summary", summary}});
    return ExitCode::Denied;
  }

  const std::string_view result = replacement ? *replacement : data;
  if (invocation.wants_json()) {
    print_json(Json::Object{{"value", as_json(form, result)}, {"summary", summary}});
  } else {
    const auto byte_order_mark = std::string_view(input).substr(0, input.size() - data.size());
    std::cout << byte_order_mark << result;
  }
  return ExitCode::Done;
}

}  // namespace

Command filter_command() {
  return {.name = "filter",
          .summary = "Pass standard input through the output filter",
          .details =
              "Redacts secrets from text or JSON, and applies the `output` of mantlet.yaml. Exits "
              "with 4 if that refuses the input.",
          .examples = {"env | mantlet filter", "mantlet filter --json < reply.json"},
          .run = filter};
}

}  // namespace mantlet::cli
