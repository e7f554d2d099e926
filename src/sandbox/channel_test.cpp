#include "sandbox/channel.h"

#include <gtest/gtest.h>

namespace mantlet::sandbox {
namespace {

std::string length_of(std::size_t size) {
  const auto length = static_cast<std::uint32_t>(size);
  return {reinterpret_cast<const char*>(&length), sizeof length};
}

std::string frame(const std::string& text) {
  return length_of(text.size()) + text;
}

std::string outcome_of(const std::string& bytes) {
  auto [channel, guest] = Channel::open();
  base::write_all(guest.get(), bytes, "sending");
  try {
    return channel.expect("ready", base::now()).dump();
  } catch (const Broken& failure) {
    return failure.what();
  }
}

TEST(Channel, AMessageMayArriveByteByByte) {
  auto [channel, guest] = Channel::open();
  const std::string bytes = frame(R"({"type":"ready"})");
  for (const char byte : bytes) {
    EXPECT_FALSE(channel.receive());
    base::write_all(guest.get(), {&byte, 1}, "sending");
  }
  EXPECT_EQ(channel.receive().value().at("type"), "ready");
  guest = {};
  EXPECT_THROW(channel.receive(), Broken);
}

TEST(Channel, WhateverElseAGuestSendsBreaksIt) {
  EXPECT_EQ(outcome_of(frame(R"({"type":"ready"})")), R"({"type":"ready"})");
  EXPECT_EQ(outcome_of(frame(R"({"type":"failed","message":"why"})")), "why");
  EXPECT_EQ(outcome_of(frame(R"({"type":"finished"})")), "it spoke out of turn");
  EXPECT_EQ(outcome_of(length_of(kMaxMessageBytes + 1)), "it sent a message of over 32 MiB");
  EXPECT_EQ(outcome_of(length_of(9) + "{"), "it did not answer in time");
  for (const char* text :
       {"", "[]", "{", R"({"type":1})", R"({"type":"failed"})", "{\"type\":\"\xFF\"}"}) {
    EXPECT_TRUE(outcome_of(frame(text)).starts_with("it sent a malformed message")) << text;
  }
}

TEST(Channel, AGuestThatDoesNotReadHoldsNobody) {
  auto [channel, guest] = Channel::open();
  const auto flood = [&] {
    for (int count = 0; count < 1'000'000; ++count) {
      channel.send(Json::Object{{"type", "execute"}});
    }
  };
  EXPECT_THROW(flood(), Broken);
}

}  // namespace
}  // namespace mantlet::sandbox
