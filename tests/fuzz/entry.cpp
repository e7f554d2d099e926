#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>

#include "fuzz.h"

namespace mantlet::fuzz {
namespace {

std::minstd_rand generator_for(std::string_view input) {
  return std::minstd_rand(std::hash<std::string_view>()(input));
}

// Inputs are too short for quadratic work to show. With a short stretch repeated, it is a timeout.
std::string stretched(std::string_view input, std::size_t bytes) {
  constexpr std::size_t kLongestStretch = 24;
  std::minstd_rand random = generator_for(input);
  const std::size_t start = random() % input.size();
  const std::string_view stretch = input.substr(start, 1 + random() % kLongestStretch);
  std::string longer(input.substr(0, start));
  while (longer.size() < bytes) {
    longer += stretch;
  }
  return longer.append(input.substr(start));
}

}  // namespace

void require(bool holds, const char* promise, std::source_location where) {
  if (holds) return;
  std::fprintf(stderr, "%s:%u: It is not true that %s.\n", where.file_name(), where.line(),
               promise);
  std::abort();
}

std::string_view take_section(std::string_view& input) {
  constexpr std::string_view kDivider = "\n%%\n";
  const std::string_view section = input.substr(0, input.find(kDivider));
  input.remove_prefix(std::min(section.size() + kDivider.size(), input.size()));
  return section;
}

std::vector<std::string_view> in_pieces(std::string_view input) {
  std::minstd_rand random = generator_for(input);
  const std::size_t longest = 1 + random() % (1 + input.size() / 4);
  std::vector<std::string_view> pieces;
  while (!input.empty()) {
    pieces.push_back(input.substr(0, 1 + random() % longest));
    input.remove_prefix(pieces.back().size());
  }
  return pieces;
}

std::size_t pick(std::string_view input, std::size_t limit) {
  return generator_for(input)() % limit;
}

}  // namespace mantlet::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace mantlet::fuzz;
  static const char* const kStretch = std::getenv("MANTLET_FUZZ_STRETCH");
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  if (kStretch == nullptr || input.empty()) {
    exercise(input);
    return 0;
  }
  exercise(stretched(input, std::stoul(kStretch)));
  return 0;
}
