#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/clock.h"
#include "mantlet/json.h"
#include "sandbox/folder.h"

namespace mantlet::sandbox {

// Of the files that go in with one execution, and of those that come back.
inline constexpr std::size_t kMaxFileBytes = 100 << 20;

struct File {
  std::string path;
  std::string bytes;
};

struct ToolCall {
  std::int64_t execution = 0;
  // The guest's word, so it may be any text.
  std::string name;
  Json arguments;
  // In the cell, from 1, or 0 if it is unknown. This is the guest's word too.
  std::uint32_t line = 0;
};

struct Execution;

struct Cell {
  std::string code;
  std::string input;
  std::vector<File> files;
  base::Milliseconds timeout{300'000};
  // Hears the execution's number, once it has the sandbox to itself.
  std::function<void(std::int64_t)> on_start;
  // Hears the result, while it still has the sandbox.
  std::function<void(Execution&)> on_end;
  // Hears "stdout" or "stderr", and a piece of it.
  std::function<void(std::string_view, const std::string&)> on_output;

  // Each is `namespace.name`, or `namespace.*` if any name may be tried there.
  std::vector<std::string> tools;
  // Gives {value} or {error: {message, code}}, and soon once `stop` fires. The timeout pauses.
  std::function<Json(const ToolCall&, const std::stop_token& stop)> on_call;
};

// Something was lost or cut.
struct Notice {
  static Notice output_truncated(std::string message);
  static Notice rolled_back(std::string message);
  static Notice variables_lost(const std::string& why, const std::vector<std::string>& names);
  static Notice files_omitted(const std::string& why, const std::vector<std::string>& paths);

  bool operator==(const Notice&) const = default;
  Json to_json() const { return Json::Object{{"code", code}, {"message", message}}; }

  std::string code;
  std::string message;
};

struct Execution {
  enum class Status { Completed, Failed, Timeout, Cancelled };

  // Takes the interpreter's `finished` message. Throws std::invalid_argument.
  void read_reply(Json reply);
  void set_error(std::string name, const std::string& message);
  void set_memory_error(std::uint64_t limit_bytes);
  // Python's own comes with no message.
  bool has_bare_memory_error() const;
  // Reads those of `after` that are new or changed.
  void collect_files(const Folder& folder, const Listing& before, const Listing& after);

  Json to_json() &&;

  // From 1, within its sandbox.
  std::int64_t number = 0;
  Status status = Status::Completed;
  std::string output;
  std::string errors;
  // Each maps MIME types to content.
  std::optional<Json> result;
  Json::Array displays;
  // {name, message, traceback}
  std::optional<Json> error;
  std::vector<File> files;
  std::vector<Notice> notices;
};

}  // namespace mantlet::sandbox
