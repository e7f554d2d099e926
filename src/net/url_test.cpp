#include "net/url.h"

#include <gtest/gtest.h>

namespace mantlet::net {
namespace {

TEST(Url, HasOneSpelling) {
  EXPECT_EQ(Url::parse("HTTPS://Shop.Example:443?a=1#top")->text(), "https://shop.example/?a=1");
  EXPECT_EQ(Url::parse("http://[::1]:8080/a b\r\n")->text(), "http://[::1]:8080/a%20b%0D%0A");
}

TEST(Url, RefusesWhatParsersDisagreeOn) {
  for (const char* text :
       {"", "shop.example", "ftp://a/", "http://", "http://a@b/", "http://a:b@c/", "http://a\\b/",
        "http://a:/", "http://a:0/", "http://a:65536/", "http://a:80x/", "http://[a]/",
        "http://[::1]x/", "http://%61/"}) {
    EXPECT_FALSE(Url::parse(text)) << text;
  }
}

TEST(Url, FollowsReferences) {
  const Url from = *Url::parse("https://a.example/x/y?q");
  EXPECT_EQ(from.follow("z#part")->text(), "https://a.example/x/z");
  EXPECT_EQ(from.follow("//b.example/z")->origin(), "https://b.example");
  EXPECT_FALSE(from.follow("file:///etc/hosts"));
}

TEST(Url, KnowsLoopbackFromANameThatLooksLikeIt) {
  EXPECT_TRUE(Url::parse("http://127.0.0.2")->is_loopback());
  EXPECT_FALSE(Url::parse("http://127.0.0.1.example")->is_loopback());
}

}  // namespace
}  // namespace mantlet::net
