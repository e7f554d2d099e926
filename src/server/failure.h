#pragma once

#include <exception>
#include <string>

#include "mantlet/error.h"
#include "mantlet/json.h"

namespace mantlet::server {

// What a replica answers to a forwarded request for something that it does not have.
inline constexpr int kMisdirected = 421;

// What a client is told when its request fails.
struct Failure {
  int status = 500;
  std::string code;
  std::string message;
};

// An Error gets the status that its code has in failure.cpp. What is not the client's business is
// written to standard error, and the client gets a reference to it.
Failure to_failure(const std::exception_ptr& thrown);

// Whether the request has had no effect: it is to blame, is sent elsewhere, or the failure says so.
bool is_refusal(const std::exception_ptr& thrown);

// `cause` is such as "the disk is full".
Error store_is_unavailable(const std::string& cause);

// {error: {code, message}}
Json error_body(const Failure& failure);

// For the operator, on standard error. A start of "warning: " or "error: " sets the level.
void log_line(const std::string& text);
void log_warning(const std::string& text);

}  // namespace mantlet::server
