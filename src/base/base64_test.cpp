#include "base/base64.h"

#include <gtest/gtest.h>

#include <random>

namespace mantlet::base {
namespace {

TEST(Base64, MatchesTheExamplesOfRfc4648) {
  const std::pair<const char*, const char*> examples[] = {
      {"", ""},
      {"f", "Zg=="},
      {"fo", "Zm8="},
      {"foo", "Zm9v"},
      {"foob", "Zm9vYg=="},
      {"fooba", "Zm9vYmE="},
      {"foobar", "Zm9vYmFy"},
  };
  for (const auto& [bytes, text] : examples) {
    EXPECT_EQ(to_base64(bytes, Base64::Standard), text);
    EXPECT_EQ(from_base64(text, Base64::Standard), bytes);
  }
}

TEST(Base64, TheUrlVariantHasItsOwnDigitsAndNoPadding) {
  EXPECT_EQ(to_base64("\xFB\xFF", Base64::Standard), "+/8=");
  EXPECT_EQ(to_base64("\xFB\xFF", Base64::Url), "-_8");
}

TEST(Base64, RefusesEveryOtherSpelling) {
  for (const char* text : {"Zg", "Zg=", "Zh==", "Z===", "====", "Zg==Zg==", "Zm9v\n", "-_8="}) {
    EXPECT_EQ(from_base64(text, Base64::Standard), std::nullopt) << text;
  }
  for (const char* text : {"A", "Zg==", "Zh", "Zm9", "Zm9vA", "+/8", "Z g", "\xFFg"}) {
    EXPECT_EQ(from_base64(text, Base64::Url), std::nullopt) << text;
  }
}

TEST(Base64, AnyBytesSurviveARoundTrip) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): failures must repeat.
  std::string bytes;
  while (bytes.size() < 300) {
    for (const Base64 variant : {Base64::Standard, Base64::Url}) {
      ASSERT_EQ(from_base64(to_base64(bytes, variant), variant), bytes);
    }
    bytes += static_cast<char>(random());
  }
}

}  // namespace
}  // namespace mantlet::base
