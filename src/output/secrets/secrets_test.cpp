#include "output/secrets/secrets.h"

#include <gtest/gtest.h>

#include <random>
#include <string>

#include "output/secrets/signs.h"

namespace mantlet::output {
namespace {

std::string fake(std::size_t size) {
  std::string text;
  while (text.size() < size)
    text += "FAKE0fake1";
  return text.substr(0, size);
}

std::string marked(std::string text) {
  const std::vector<Finding> findings = find_secrets(text);
  for (auto finding = findings.rbegin(); finding != findings.rend(); ++finding) {
    text.replace(finding->begin, finding->end - finding->begin, "#");
  }
  return text;
}

TEST(Secrets, TokensAreFoundAtEveryOffset) {
  for (const std::string& token :
       {"ghp_" + fake(36), "sk-ant-api03-" + fake(90), "sk-" + fake(48), "glpat-" + fake(20),
        "npm_" + fake(36), "AIza" + fake(35), "ASIA" + std::string(16, 'Q'), "Bearer " + fake(16),
        "eyJ" + fake(20) + ".eyJ" + fake(20) + "." + fake(43), "token=" + fake(300)}) {
    for (std::size_t offset = 0; offset < 200; ++offset) {
      const std::string before(offset, ' ');
      ASSERT_EQ(marked(before + token), before + "#") << token;
      const std::string after(offset + 1, ' ');
      ASSERT_EQ(marked(std::string(before).append(token).append(after)),
                (before + "#").append(after))
          << token;
    }
  }
}

TEST(Secrets, ATokenFollowsAnEscapeButNotALetter) {
  const std::string token = "ghp_" + fake(36);
  for (const std::string before : {"a\\n", "a%20", "a%3D", "\x1b[1;32m", "\\u003d", "é"}) {
    EXPECT_EQ(marked(before + token), before + "#");
  }
  for (std::size_t length = 1; length < 130; ++length) {
    EXPECT_TRUE(find_secrets(std::string(length, 'z') + token).empty());
  }
}

TEST(Secrets, ValuesAreFoundByTheirNames) {
  for (const std::string line :
       {"export STRIPE_KEY=#", "SECRET_KEY_BASE='#'", "aws_secret_access_key = #",
        "PGPASSWORD=# psql", R"({"clientSecret": "#"})", R"({\"password\":\"#\"})",
        "AccountKey=#;Suffix=x", "/cb?access_token=#&state=1", "//r.example/:_authToken=#",
        "login --password #", "appSecret: string = '#'", "Authorization: token #",
        "redis://:#@cache:6379", "db_password: #\r\n"}) {
    EXPECT_EQ(marked(std::string(line).replace(line.find('#'), 1, fake(32))), line);
  }
  EXPECT_EQ(marked("DB_PASSWORD=s3cr3t(x)y\n"), "DB_PASSWORD=#\n");
  EXPECT_EQ(marked("DB_PASSWORD=\"two words\""), "DB_PASSWORD=\"#\"");
  EXPECT_EQ(marked("x password=correcthorsebattery y"), "x # y");
}

TEST(Secrets, APrivateKeyIsFoundEvenIfItIsCutShort) {
  const std::string label = std::string("RSA PRIVATE") + " KEY-----";
  const std::string start = "-----BEGIN " + label + "\r\n" + fake(64) + "\r\n" + fake(64);
  EXPECT_EQ(marked("a " + start + "\r\nAb1=\r\n-----END " + label + " b"), "a # b");
  EXPECT_EQ(marked(start + "\nand so on"), "#\nand so on");
  EXPECT_TRUE(find_secrets("It starts with -----BEGIN " + label + " and goes on.").empty());
}

TEST(Secrets, CodeAndProseAreLeftAlone) {
  for (const char* text :
       {"const token = process.env.TOKEN", "password = getpass.getpass()",
        "token: CancellationToken", "connect(password=hashed_password)",
        "secret = settings.SECRET_KEY", "API_KEY=${API_KEY}", "API_KEY=your-api-key-here",
        "PWD=/home/app/project", "SSH_KEY=~/.ssh/id_ed25519",
        "TOKEN_URL=https://auth.example/token", "if (token === expectedTokenValue)",
        "password: \"Enter your password\"", "sk-learn-compatible-estimators-guide",
        "postgres://app:${PASSWORD}@db/shop", "http://host:8080?to=kim@mail.example",
        "Basic authentication", "API_KEY=process.env.API_KEY", "privateKey: testRSA2048PrivateKey,",
        "MAX_TOKENS=1000000000"}) {
    EXPECT_EQ(marked(text), text);
  }
}

TEST(Secrets, AMemberIsJudgedByItsKey) {
  for (const char* key : {"password", "apiKey", "access_token", "X-Api-Key", "MAPS_KEY"}) {
    EXPECT_TRUE(is_secret_member(key, fake(24))) << key;
  }
  for (const char* key : {"key", "nextPageToken", "publicKey", "idempotency_key", "tokenizer"}) {
    EXPECT_FALSE(is_secret_member(key, fake(24))) << key;
  }
}

TEST(Secrets, BothInstructionSetsSeeTheSameSigns) {
  if (!__builtin_cpu_supports("avx2")) GTEST_SKIP();
  constexpr std::size_t kChunks = 500;
  constexpr std::string_view kAlphabet = "keyTOKscpwdba:/%[;09_- \xC3";
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  std::string text(kChunks * kChunk + kLookahead, ' ');
  for (char& byte : text)
    byte = kAlphabet[random() % kAlphabet.size()];
  std::vector<Signs> narrow(kChunks);
  std::vector<Signs> wide(kChunks);
  ASSERT_EQ(find_signs_sse2(text.data(), kChunks, narrow.data()),
            find_signs_avx2(text.data(), kChunks, wide.data()));
  for (std::size_t i = 0; i < kChunks; ++i) {
    ASSERT_EQ(narrow[i].keywords, wide[i].keywords);
    ASSERT_EQ(narrow[i].words, wide[i].words);
  }
}

TEST(Secrets, FindingsLieInOrderInsideAnyText) {
  const std::string parts[] = {"token",
                               "KEY",
                               "_",
                               "=",
                               ": ",
                               "\"",
                               "\\",
                               "\n",
                               "://",
                               "@",
                               "%",
                               "u",
                               "Bearer ",
                               "sk-",
                               "eyJ",
                               ".",
                               "-----BEGIN PRIVATE ",
                               "-----",
                               fake(17)};
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  for (int round = 0; round < 20'000; ++round) {
    std::string text;
    for (auto count = random() % 12; count > 0; --count)
      text += parts[random() % std::size(parts)];
    std::size_t end = 0;
    for (const Finding& finding : find_secrets(text)) {
      ASSERT_TRUE(end <= finding.begin && finding.begin < finding.end) << text;
      end = finding.end;
    }
    ASSERT_LE(end, text.size()) << text;
  }
}

}  // namespace
}  // namespace mantlet::output
