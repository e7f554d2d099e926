#include <iostream>
#include <stdexcept>

#include "base/base64.h"
#include "base/text.h"
#include "base/text_file.h"
#include "cli/commands.h"
#include "output/filter.h"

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

ExitCode filter(const Invocation& invocation) {
  const api::Config config = invocation.load_config();
  const output::Filter filter(config.output.value_or(document::Node::of(Json::Object{}, "output")),
                              config.secrets);
  const std::string input = base::read_at_most("-", kMaxInputBytes);
  if (input.size() > kMaxInputBytes)
    throw std::invalid_argument("The input is larger than 256 MiB.");

  const std::string_view data = base::without_byte_order_mark(input);
  const Form form = form_of(data);
  const auto [summary, replacement] = filter.apply({form, data}, output::Recipient::Outside);
  if (summary.status == output::Summary::Status::Denied) {
    std::cerr << "mantlet: " << base::escape_controls(summary.message) << " ("
              << summary.reason_code << ")\n";
    if (invocation.wants_json()) print_json(Json::Object{{"summary", summary.to_json()}});
    return ExitCode::Denied;
  }

  const std::string_view result = replacement ? *replacement : data;
  if (invocation.wants_json()) {
    print_json(Json::Object{{"value", as_json(form, result)}, {"summary", summary.to_json()}});
  } else {
    const auto byte_order_mark = std::string_view(input).substr(0, input.size() - data.size());
    std::cout << byte_order_mark << result;
  }
  return ExitCode::Done;
}

}  // namespace

Command filter_command() {
  return {
      .name = "filter", .summary = "Pass standard input through the output filter", .run = filter};
}

}  // namespace mantlet::cli
