#include "pattern/pattern.h"

#include <gmock/gmock.h>

#include <string>

namespace mantlet::pattern {
namespace {

using Status = Match::Status;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Status status_of(std::string_view source, std::string_view text) {
  return Pattern(source).search(text).status;
}

std::vector<std::string> all_matches(std::string_view source, std::string_view text) {
  Budget budget;
  const auto matches = Pattern(source).find_all(text, budget);
  std::vector<std::string> found;
  for (const Match& match : matches.value()) {
    found.emplace_back(text.substr(match.begin, match.end - match.begin));
  }
  return found;
}

std::string repeated(std::string_view part, std::size_t times) {
  std::string text;
  while (times-- > 0)
    text += part;
  return text;
}

TEST(Pattern, MeansWhatEcmaScriptMeans) {
  const struct {
    std::string_view source, matching, other;
  } cases[] = {
      {"^a$", "a", "a\n"},
      {"^.$", "😀", "\u2028"},
      {"^.$", "\x0b", "\r"},
      {R"(^\s$)", "\ufeff", "\u0085"},
      {R"(^[\S]$)", "\u0085", "\u00a0"},
      {R"(^\d$)", "7", "٧"},
      {R"(^\w$)", "_", "é"},
      {R"(\bb)", "éb", "ab"},
      {R"(^\u{1F600}\uD83D\uDE00$)", "😀😀", "😀"},
      {R"(^\p{Letter}+$)", "añb", "a1"},
      {R"(^\p{LC}\P{Assigned}$)", "a\u0378", "aa"},
      {R"(^\p{Script=Greek}$)", "π", "p"},
      {R"(^(?<q>['"]).*\k<q>$)", "'a'", "'a\""},
      {R"(^(a)?\1b$)", "b", "ab"},
      {"^[^]$", "\n", ""},
      {"^a[]?$", "a", "ab"},
      {R"(^\v\cJ\0?$)", "\v\n", "\n\n"},
      {"^(?i:a)b$", "Ab", "AB"},
      {"(?m:^b$)", "a\nb\nc", "ab\nc"},
      {R"(^\-\_\ [\w-.]+$)", "-_ a-.", "-_ ,"},
      {R"((?<=key:\s*)\d)", "key:   1", "kex:   1"},
      {R"((?<!^é+)b)", "aééb", "ééb"},
      {R"((?<=(?=a+b)\w+)c)", "aabc", "aaxc"},
  };
  for (const auto& [source, matching, other] : cases) {
    EXPECT_EQ(status_of(source, matching), Status::Found) << source;
    EXPECT_EQ(status_of(source, other), Status::Absent) << source;
  }
}

TEST(Pattern, IgnoresCaseOnlyWhenAsked) {
  EXPECT_EQ(Pattern("été", Case::Ignored).search("ÉTÉ").status, Status::Found);
  EXPECT_EQ(Pattern("été").search("ÉTÉ").status, Status::Absent);
}

TEST(Pattern, RefusesWhatOnlyPcreKnows) {
  for (const char* source : {"(*ACCEPT)",  "(*LIMIT_MATCH=1)a",
                             "(?i)a",      "(?>a)",
                             "a++",        "(?R)",
                             "(?#c)",      "(?C1)",
                             "\\Aa",       "a\\z",
                             "\\Qa\\E",    "a\\Kb",
                             "\\h",        "[[:alpha:]]",
                             "(?P<n>a)",   "a{,2}",
                             "\\x{41}",    "\\pL",
                             "\\p{Greek}", "\\p{Xan}",
                             "\\p{^L}",    "(?|a)",
                             "\\01"}) {
    EXPECT_THROW(Pattern{source}, std::invalid_argument) << source;
  }
}

TEST(Pattern, SaysWhatIsWrong) {
  const std::pair<std::string, const char*> cases[] = {
      {"(a", "missing )"},
      {"a)", "unmatched )"},
      {"[a", "missing ]"},
      {"[z-a]", "out of order"},
      {"*", "nothing to repeat"},
      {"a\\", "ends too early"},
      {"\\2(a)", "no group 2"},
      {"\\p{Script=Elvish}", "unknown property"},
      {"a{99999999999999999999999}", "over 65535"},
      {repeated("(", 10'000), "nest"},
      {repeated("a", 100'000), "bytes long"},
      {repeated("(?<a>)|", 2000) + repeated("\\k<a>", 3000), "it is too large"},
  };
  for (const auto& [source, reason] : cases) {
    EXPECT_THAT([&] { Pattern{source}; }, ThrowsMessage<std::invalid_argument>(HasSubstr(reason)));
  }
}

TEST(Pattern, IllFormedTextCannotHideAMatch) {
  EXPECT_EQ(status_of("^rm.-rf$", "rm\xED\xA0\x80-rf"), Status::Found);
  EXPECT_EQ(status_of(R"(\uD800)", "\xED\xA0\x80"), Status::Found);
  EXPECT_EQ(status_of("^rm.*-rf$", "rm\xFF\x80\xE2-rf"), Status::Found);
  EXPECT_THAT(all_matches("a[^b]",
                          "\x80"
                          "a\xF0"),
              ElementsAre("a\xF0"));
}

TEST(Pattern, SearchesFromAnOffsetButSeesWhatIsBefore) {
  EXPECT_EQ(Pattern("a").search("aéa", 2).begin, 3U);
  EXPECT_EQ(Pattern("^a").search("aa", 1).status, Status::Absent);
  EXPECT_EQ(Pattern("").search("a", 2).status, Status::Absent);
}

TEST(Pattern, FindsEveryMatchThatIsNotEmpty) {
  EXPECT_THAT(all_matches(R"(\d*)", "é12é3"), ElementsAre("12", "3"));
}

TEST(Pattern, GivesUpOnExponentialWork) {
  const std::string text = repeated("a", 60) + "!";
  for (const std::string& source :
       {std::string("^(a+)+$"), std::string("^(a|a)*$"), "^" + repeated("(a|a)", 50) + "$",
        "^" + repeated("a?", 50) + "$", std::string("(?<=\\d(a+)+)!")}) {
    EXPECT_EQ(status_of(source, text), Status::GaveUp) << source;
  }
}

TEST(Pattern, GivesUpOnQuadraticWork) {
  const std::string text = repeated("a", 200'000) + "!";
  for (const char* source : {R"((aa)+\d)", R"((a|b).*?\d\d)", R"(a(?=a*!)\d)", R"(^(a*)\1\d)"}) {
    EXPECT_EQ(status_of(source, text), Status::GaveUp) << source;
  }
  EXPECT_EQ(status_of("a{60000}", repeated(repeated("a", 59'999) + "!", 4)), Status::GaveUp);
  Budget budget;
  EXPECT_EQ(Pattern("a(?=a*!)").find_all(text, budget), std::nullopt);
}

TEST(Pattern, ASharedBudgetBoundsManySearches) {
  const Pattern pattern("^(a+)+$");
  const std::string text = repeated("a", 14) + "!";
  Budget budget;
  EXPECT_EQ(pattern.search(text, budget).status, Status::Absent);
  for (int search = 0; search < 100; ++search)
    pattern.search(text, budget);
  EXPECT_EQ(pattern.search(text, budget).status, Status::GaveUp);
}

TEST(Pattern, OrdinaryPatternsFinishOnMegabytes) {
  const std::string text =
      repeated("The quick brown fox, at 12.30, jumps over a lazy dog. ", 40'000);
  for (const char* source : {R"([\w.+-]+@[\w-]+\.\w+)", R"(.*\d{5})", R"(.{0,40}(cat|cow).{0,40})",
                             R"((\w+\s+){3}\d{5})", R"((?<=pin:\s*)\d+)", R"(\b(\w+) \1\b)"}) {
    EXPECT_EQ(status_of(source, text), Status::Absent) << source;
  }
  EXPECT_EQ(status_of(R"(^(?:\w|\W)*$)", text), Status::Found);
  EXPECT_EQ(all_matches(R"(\d+)", text).size(), 80'000U);
}

}  // namespace
}  // namespace mantlet::pattern
