#include "objects/vault.h"

#include <gtest/gtest.h>

#include "base/base64.h"

namespace mantlet::objects {
namespace {

TEST(Seal, CompressesAndHides) {
  const Seal seal("key", {});
  const std::string contents = "a secret" + std::string(1 << 20, 'x');
  const std::string sealed = seal.close("name", contents);
  EXPECT_LT(sealed.size(), 1000U);
  EXPECT_FALSE(sealed.contains("secret"));
  EXPECT_EQ(seal.open("name", sealed), contents);
}

TEST(Seal, RefusesEveryChangedByteAndEveryCut) {
  const Seal seal("key", {});
  const std::string sealed = seal.close("name", "contents");
  for (std::size_t at = 0; at < sealed.size(); ++at) {
    std::string changed = sealed;
    changed[at] ^= 1;
    EXPECT_THROW(seal.open("name", changed), Unreadable) << at;
    EXPECT_THROW(seal.open("name", sealed.substr(0, at)), Unreadable) << at;
  }
}

TEST(Seal, OpensOnlyUnderItsOwnName) {
  const Seal seal("key", {});
  EXPECT_THROW(seal.open("other", seal.close("name", "contents")), Unreadable);
}

TEST(Seal, APreviousKeyOpensAndDoesNotSeal) {
  const Seal old("old", {});
  const Seal rotated("new", {"old"});
  EXPECT_EQ(rotated.open("name", old.close("name", "contents")), "contents");
  EXPECT_THROW(old.open("name", rotated.close("name", "contents")), Unreadable);
}

// Users have objects like this one. Never edit it.
TEST(Seal, VersionOneIsOpened) {
  const auto sealed = base::from_base64(
      "bWFudGxldC1vYmplY3QgMQpjYTViMGM0NTHaoO94vyRY9YZkzvFz49dK0GvbVEX+VVw+hzzLnvj7A2o3/"
      "xAxx2NSxh3maQKDedfbteOpMH+OKw==",
      base::Base64::Standard);
  EXPECT_EQ(Seal("key", {}).open("name", sealed.value()), "contents");
}

}  // namespace
}  // namespace mantlet::objects
