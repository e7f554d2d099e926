#include "cli/sandbox/execution.h"

#include <unistd.h>

#include <filesystem>
#include <format>
#include <iostream>

#include "base/base64.h"
#include "base/text.h"
#include "base/text_file.h"
#include "cli/approval_notice.h"
#include "cli/sandbox/outputs.h"
#include "cli/units.h"
#include "policy/conditions.h"
#include "sandbox/execution.h"

namespace mantlet::cli {
namespace {

using policy::text_at;

// The server's limits are lower, and its refusals name them.
constexpr std::size_t kMaxTextBytes = 32 << 20;

Json::Array read_files(const std::vector<std::string>& paths) {
  Json::Array files;
  std::size_t room = sandbox::kMaxFileBytes;
  for (const std::string& path : paths) {
    std::string bytes;
    try {
      bytes = base::read_at_most(path, room);
    } catch (const std::system_error& failure) {
      throw std::invalid_argument("Cannot read " + path + ": " + failure.code().message() + ".");
    }
    if (bytes.size() > room) {
      throw std::invalid_argument("--file takes 100 MiB in all. Use `mantlet sandbox upload` for " +
                                  path + ".");
    }
    room -= bytes.size();
    files.emplace_back(Json::Object{{"path", std::filesystem::path(path).filename().string()},
                                    {"base64", base::to_base64(bytes, base::Base64::Standard)}});
  }
  return files;
}

// What the code wrote goes into a pipe or a file as it is, but must not drive a terminal.
void relay(std::string_view stream_name, std::string_view text) {
  const bool is_error = stream_name == "stderr";
  std::ostream& stream = is_error ? std::cerr : std::cout;
  const bool is_terminal = ::isatty(is_error ? STDERR_FILENO : STDOUT_FILENO) == 1;
  stream << (is_terminal ? base::escape_controls(text, "\r\n") : text) << std::flush;
}

void relay_line(std::string_view stream_name, std::string_view text) {
  if (text.empty()) return;
  relay(stream_name, text);
  if (!text.ends_with('\n')) relay(stream_name, "\n");
}

std::string_view plain_text_of(const Json& bundle) {
  const Json* text = bundle.find("text/plain");
  return text != nullptr && text->is_string() ? std::string_view(text->as_string()) : "";
}

void print_ending(const Json& execution) {
  for (const Json& display : execution.at("displays").as_array()) {
    if (!is_picture(display)) relay_line("stdout", plain_text_of(display));
  }
  const Json* result = execution.find("result");
  if (result != nullptr && !is_picture(*result)) relay_line("stdout", plain_text_of(*result));
  if (const Json* error = execution.find("error")) {
    const std::string_view traceback = text_at(*error, "traceback");
    const std::string heading =
        std::format("{}: {}", text_at(*error, "name"), text_at(*error, "message"));
    relay_line("stderr",
               traceback.contains(heading) ? traceback : std::string(traceback) + heading);
  }
  for (const Json& notice : execution.at("notices").as_array()) {
    tell("mantlet: " + notice.at("message").as_string());
  }
}

}  // namespace

Option out_option() {
  return {"--out", Option::Kind::Optional, "DIR",
          "Save the code's figures and files in this folder"};
}

std::vector<Option> execution_options() {
  using enum Option::Kind;
  return {{"--file", Repeated, "FILE", "Copy this into the working folder first"},
          {"--stdin", Optional, "FILE", "The code's standard input, or - for this command's own"},
          out_option()};
}

std::string read_code(const std::string& path) {
  return base::read_text_file(path, kMaxTextBytes);
}

Json cell_of(const Invocation& invocation, std::string code) {
  Json cell = Json::Object{{"code", std::move(code)}};
  if (invocation.has("--file")) cell.set("files", read_files(invocation.values("--file")));
  if (const auto path = invocation.value("--stdin")) {
    cell.set("stdin", base::read_text_file(*path, kMaxTextBytes));
  }
  if (const auto time = invocation.value("--timeout")) {
    cell.set("timeoutMs", parse_whole_milliseconds("--timeout", *time));
  }
  return cell;
}

Json follow_execution(Client& client, const std::string& path, const Json& body,
                      const Invocation& invocation) {
  // Before the code runs, so that what it makes has somewhere to go.
  if (const auto folder = invocation.value("--out")) prepare_output_folder(*folder);
  if (invocation.wants_json()) return client.send("POST", path, body);
  return client.follow(path, body, [](std::string_view stream, const Json& data) {
    relay(stream, data.at("text").as_string());
    // As after `| head`. Leaving interrupts the code.
    if (!std::cout) throw std::runtime_error("Cannot write the output.");
  });
}

ExitCode report_execution(const Json& execution, const std::string& sandbox_id,
                          const Invocation& invocation) {
  if (invocation.wants_json()) {
    print_json(execution);
  } else {
    print_ending(execution);
  }
  ExitCode code = exit_code_of(execution);
  if (const auto folder = invocation.value("--out")) {
    if (!save_outputs(execution, *folder) && code == ExitCode::Done) code = ExitCode::Failed;
  } else if (!invocation.wants_json()) {
    mention_outputs(execution);
  }
  if (const Json* interruptions = execution.find("interruptions");
      interruptions != nullptr && !invocation.wants_json()) {
    tell("The execution is waiting.");
    tell_of_approvals(
        *interruptions,
        std::format("sandbox resume {} {}", sandbox_id, execution.at("number").dump()), invocation);
  }
  return code;
}

}  // namespace mantlet::cli
