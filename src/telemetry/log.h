// The process's log, on standard error. These functions are safe to call from any thread.

#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "mantlet/json.h"

namespace mantlet::telemetry {

enum class LogFormat { Text, Json };
inline constexpr std::array<std::string_view, 2> kLogFormatNames{"text", "json"};

// Off is only a threshold.
enum class Level { Debug, Info, Warn, Error, Off };
inline constexpr std::array<std::string_view, 5> kLevelNames{"debug", "info", "warn", "error",
                                                             "off"};

void set_log_format(LogFormat format);
LogFormat log_format();

// From now on, messages lose these and whatever else the output filter takes for a secret.
void keep_out_of_log(const std::vector<std::string>& secrets);

// Writes one line, unless nobody is reading. `fields` are flat and few.
void log(Level level, std::string_view message, const Json::Object& fields = {});

// The same, but the message is not searched for secrets, so it must hold no text of others'.
void log_own_words(Level level, std::string_view message, const Json::Object& fields);

std::uint64_t dropped_log_lines();

}  // namespace mantlet::telemetry
