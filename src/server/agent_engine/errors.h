// The codes of the Errors that this folder adds to those of sandboxes.

#pragma once

#include "sandbox/errors.h"

namespace mantlet::server::agent_engine {

inline constexpr const char* kEngineNotFound = "engine.not_found";
inline constexpr const char* kEngineNotEmpty = "engine.not_empty";
inline constexpr const char* kOperationNotFound = "operation.not_found";
inline constexpr const char* kPaused = "sandbox.paused";
inline constexpr const char* kUnimplemented = "request.unimplemented";

}  // namespace mantlet::server::agent_engine
