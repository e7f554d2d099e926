#include "run/continuation/sealed_tokens.h"

#include <gtest/gtest.h>

#include <thread>

#include "base/base64.h"
#include "base/crypto.h"
#include "mantlet/error.h"
#include "run/continuation/state.h"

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

TEST(SealedTokens, WhatIsSealedAndIsNoEnvelopeIsMalformed) {
  const SealedTokens tokens(kSecret, {});
  const std::string header = tokens.seal("state").substr(0, 17);
  const std::string key = base::hmac_sha256(kSecret, "mantlet.continuation.v1.key");
  for (const char* envelope : {"no JSON", "[]", R"({"issuedAtMs":1,"expiresAtMs":9e15})"}) {
    const std::string sealed = base::encrypt(key, envelope, header);
    EXPECT_EQ(refusal(tokens, header + to_base64(sealed, base::Base64::Url)), "malformed");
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

// Users keep tokens across upgrades, so this one must never be made anew.
TEST(SealedTokens, OneOfVersion1StillResumes) {
  constexpr std::string_view kToken =
      "mantlet1.kkRHeAJWAZP8F7Jv-VERYkJqKZ-0KbuaGW3kP-H5XLrJLdqa0ITWxLNTpEfvc-RvsvrBiRuU1bWChhZ"
      "j64hBxbKk5LswPi3b7XwkBbG3lW7-GkmuF88-nUG4gaDEN9BJonn0-BrzQE0_fyVzFaAM65is-Ty2qw3tXIp9xqa"
      "FvRNfymJF30sWpE_hMfjNG-0Jb4IEVylrNw6SFdDemjfiO-Se7NR8Kr-ud5cwvUivFl6oDLxLUVDuuaKIGleTAX2"
      "Yxl6O8nTI2gjpNz5nSIL6mWRqVUm-_Fqm1EAyV3OFiovEV_oeg4TA-7PF23mZcM8b0Oxqd4aQLXxDR3655sCdSOi"
      "r262ixprqrXLiYGPN-xQv3OZfCfD3nZGWVDcYEYfgQM2_JiBahLhseoTrpC90oZg2_wzwsEgPCx5855WfmUiJ1O2"
      "Z-qzguUG8u5Nmoml0ckCVPVCbV4iFTMRNl6vbB5Rjp5k1Svw9kLXVSXNwjkxJZ7L_PheypebrACloRw4sw_Wj39e"
      "HELQLFNOBTaLiJeklkJRXDminoAV9Xr9XXwEtQKYdmH2aOz7En_j1cZGJUuoFNCJBWLoeZ-OFTfEEJVVXwfkFKM8"
      "WeFOjCP9FtalFjYXK8EzhZue-kCfTFe0bLJ2t6tdzHPIpcrdUz_doaUhwdRYBdd8kdh2DxLcSVfNv7CS4tfQUQRQ"
      "LyO3EKji053AX5lRTEDsdVqiPTPv1WO2PuTi6l4Ib27q76FNbx5tagqnfYUx0BhP7OuvdG5m35soQrPzSAVtgCYx"
      "Kg-a3lpMsOmNRuZyo77_6h-H99oaHSBfJmQ6yifdENZEwTgG5jw5c5MCPXbv1KSaVdjSYA-MsPc9sJqWD2jj7SUt"
      "5qgI7ONki72vgZ6yVTpzTLmI1nd0pQjJM-j9341nHFdRbS66EFF0vtKSCDo9a5QQ0ClasULE9LAskFx-u7wO_JTO"
      "ong8gaWNJe4qCtOWudG2SSq4k3qV2EcTCYbbTYQxSrjV1SXeep1qqciyRiM_WbwL1WAh2L8yoNt_6DJ4TF3IZtuj"
      "O0i3X12eDuVjDgLDjiR9IfnUWPD_1lYGKWxEXLpxO42buGC13v_2Ws96W1NurU23cYyiMYvngeWzQFWI46Xuxd5w";
  Request request{
      .settings = std::make_shared<Settings>(),
      .source = "setTimeout(() => {}, 5000); console.log(await api.get()); await api.ask();",
      .input = R"([{"n":1},1])"};
  request.functions.add_function("api", "get");
  request.functions.add_function("api", "ask");

  const SealedTokens whatever_the_date(kSecret, {.clock_skew_ms = 1LL << 50});
  const Ledger ledger = read_state(whatever_the_date.open(kToken), request);
  EXPECT_EQ(ledger.calls.at(0).value, "[7]");
  EXPECT_EQ(ledger.calls.at(1).value, R"(["why"])");
  EXPECT_EQ(ledger.pending_timers.size(), 1);
  EXPECT_EQ(ledger.console_lines, 1);
  EXPECT_EQ(idempotency_key(ledger.logical_run_id, 2, ledger.calls.at(1)),
            ledger.logical_run_id + ":2:f787d830ab417c7e");
}

}  // namespace
}  // namespace mantlet::run
