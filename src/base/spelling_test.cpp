#include "base/spelling.h"

#include <gtest/gtest.h>

#include <array>
#include <string>

namespace mantlet::base {
namespace {

constexpr auto kOptions = std::to_array<std::string_view>(
    {"timeoutMs", "memoryLimitBytes", "maxSourceBytes", "maxResultBytes", "maxBridgeRequests"});

TEST(Spelling, EachCandidateMeansItself) {
  for (const std::string_view option : kOptions) {
    EXPECT_EQ(nearest_word(option, kOptions), option);
  }
}

TEST(Spelling, SeesThroughTyposAndCase) {
  EXPECT_EQ(nearest_word("maxSoruceBytes", kOptions), "maxSourceBytes");
  EXPECT_EQ(nearest_word("MAX_RESULT_BYTES", kOptions), "maxResultBytes");
}

TEST(Spelling, APartMeansTheWhole) {
  EXPECT_EQ(nearest_word("memory", kOptions), "memoryLimitBytes");
  EXPECT_EQ(nearest_word("requests", kOptions), "maxBridgeRequests");
}

TEST(Spelling, OnlyTheStartOfAHugeWordIsCompared) {
  const std::string word = "timeoutMs" + std::string(1'000'000, '\xFF') + "maxBridgeRequests";
  EXPECT_EQ(nearest_word(word, kOptions), "timeoutMs");
}

}  // namespace
}  // namespace mantlet::base
