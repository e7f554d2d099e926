#pragma once

#include <exception>
#include <string>

#include "mantlet/json.h"

namespace mantlet::server {

// What a client is told when its request fails.
struct Failure {
  int status = 500;
  std::string code;
  std::string message;
};

// An Error gets the status that its code has in failure.cpp. What is not the client's business is
// written to standard error, and the client gets a reference to it.
Failure to_failure(const std::exception_ptr& thrown);

// Whether it blames the request, which has then had no effect.
bool is_refusal(const std::exception_ptr& thrown);

// {error: {code, message}}
Json error_body(const Failure& failure);

// For the operator, on standard error. A start of "warning: " or "error: " sets the level.
void log_line(const std::string& text);
void log_warning(const std::string& text);

}  // namespace mantlet::server
