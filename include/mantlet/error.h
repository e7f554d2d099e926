#pragma once

#include <exception>
#include <string>
#include <utility>

#include "mantlet/json.h"

namespace mantlet {

/// Why a run failed. A host function may throw one to show the program its message and code.
struct MANTLET_API Error : std::exception {
  explicit Error(std::string text, std::string error_code = "RUN_ERROR", Json facts = {})
      : message(std::move(text)), code(std::move(error_code)), details(std::move(facts)) {}

  const char* what() const noexcept override { return message.c_str(); }

  std::string message;
  std::string code;
  Json details;
  std::string name = "RunError";
  /// The program's frames, one a line, such as `    at f (run.js:2:26)`.
  std::string frames;
};

}  // namespace mantlet
