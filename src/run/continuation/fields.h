// Strict reading of the JSON in a token. Each throws std::invalid_argument.

#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "mantlet/json.h"

namespace mantlet::run {

// Refuses an object that has any other key, or one twice.
void allow_keys(const Json& object, std::initializer_list<std::string_view> keys);

void expect_member(const Json& object, std::string_view key, const Json& wanted);

// From 0 to `max`, which is at most the largest safe integer of JavaScript.
std::int64_t integer_member(const Json& object, std::string_view key,
                            std::int64_t max = (1LL << 53) - 1);

std::uint32_t count_member(const Json& object, std::string_view key);

const std::string& hex_member(const Json& object, std::string_view key, std::size_t digits);

}  // namespace mantlet::run
