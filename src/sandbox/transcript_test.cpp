#include "sandbox/transcript.h"

#include <gtest/gtest.h>

#include "base/text.h"

namespace mantlet::sandbox {
namespace {

constexpr std::size_t kEnd = Transcript::kKeptAtEachEnd;

TEST(Transcript, ACharacterThatArrivesInPiecesIsHeardWhole) {
  std::vector<std::string> heard;
  Transcript transcript([&](const std::string& piece) { heard.push_back(piece); });
  for (const char byte : std::string("a€😀\xFFz\xE2")) {
    transcript.append({&byte, 1});
  }
  const std::string whole = transcript.finish();
  EXPECT_EQ(whole, "a€😀\uFFFDz\uFFFD");
  EXPECT_EQ(heard, (std::vector<std::string>{"a", "€", "😀", "\uFFFDz", "\uFFFD"}));
}

TEST(Transcript, NothingIsOmittedUpToTheLimit) {
  const std::string text = std::string(kEnd - 1, 'a') + "é" + std::string(kEnd - 1, 'z');
  Transcript transcript;
  transcript.append(text);
  EXPECT_EQ(transcript.omitted_bytes(), 0U);
  EXPECT_EQ(transcript.finish(), text);
}

TEST(Transcript, AFloodKeepsItsHeadAndTail) {
  std::string heard;
  Transcript transcript([&](const std::string& piece) { heard += piece; });
  transcript.append(std::string(kEnd, 'a'));
  for (int round = 0; round < 50; ++round) {
    transcript.append(std::string(100'000, 'm'));
  }
  transcript.append(std::string(kEnd, 'z'));
  EXPECT_EQ(transcript.omitted_bytes(), 5'000'000U);
  const std::string kept = transcript.finish();
  EXPECT_EQ(kept, std::string(kEnd, 'a') + "\n[... 5000000 bytes omitted ...]\n" +
                      std::string(kEnd, 'z'));
  EXPECT_EQ(heard, kept);
}

}  // namespace
}  // namespace mantlet::sandbox
