// What the fuzz targets share. An exception that a target does not expect ends the process, and so
// is a finding, as is a promise that fails.

#pragma once

#include <optional>
#include <source_location>
#include <string_view>
#include <vector>

namespace mantlet::fuzz {

// Each target defines it.
void exercise(std::string_view input);

void require(bool holds, const char* promise,
             std::source_location where = std::source_location::current());

// What `work` returns, or nothing if it throws the documented `Refusal`.
template <typename Refusal>
auto unless(const auto& work) -> std::optional<decltype(work())> {
  try {
    return work();
  } catch (const Refusal&) {
    return std::nullopt;
  }
}

// Takes from the front of `input`, up to a line of `%%` or the end.
std::string_view take_section(std::string_view& input);

// As a stream might deliver it. The same input is always cut in the same places.
std::vector<std::string_view> in_pieces(std::string_view input);

// A number below `limit` that depends on nothing but the input.
std::size_t pick(std::string_view input, std::size_t limit);

}  // namespace mantlet::fuzz
