#include "run/continuation/sealed_tokens.h"

#include <gtest/gtest.h>

#include <thread>

#include "mantlet/error.h"

namespace mantlet::run {
namespace {

constexpr std::string_view kSecret = "a secret of at least thirty-two bytes";

std::string refusal(const SealedTokens& tokens, const std::string& token) {
  try {
    tokens.open(token);
  } catch (const Error& error) {
    return error.details.at("reason").as_string();
  }
  return "none";
}

TEST(SealedTokens, OpenUnderTheSameSecretOnly) {
  const std::string token = SealedTokens(kSecret, {}).seal("state");
  EXPECT_EQ(SealedTokens(kSecret, {}).open(token), "state");
  EXPECT_EQ(refusal(SealedTokens(std::string(32, 'x'), {}), token), "foreign");
}

TEST(SealedTokens, NoAlterationAndNoPrefixOpens) {
  const SealedTokens tokens(kSecret, {});
  const std::string token = tokens.seal("state");
  for (std::size_t at = 0; at < token.size(); ++at) {
    std::string altered = token;
    altered[at] = altered[at] == 'A' ? 'B' : 'A';
    EXPECT_NE(refusal(tokens, altered), "none") << at;
    EXPECT_NE(refusal(tokens, token.substr(0, at)), "none") << at;
  }
}

TEST(SealedTokens, KeepTheLifeThatTheyWereGiven) {
  const SealedTokens brief(kSecret, {.max_age_ms = 1});
  const SealedTokens lasting(kSecret, {});
  const std::string brief_token = brief.seal("state");
  const std::string lasting_token = lasting.seal("state");
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  EXPECT_EQ(refusal(lasting, brief_token), "expired");
  EXPECT_EQ(refusal(brief, lasting_token), "none");
}

}  // namespace
}  // namespace mantlet::run
