#include "objects/settings.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>

namespace mantlet::objects {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

Settings read(std::string_view location, std::map<std::string, std::string> variables = {}) {
  return Settings::read(location, [&](const char* name) { return variables[name]; });
}

TEST(Settings, AmazonIsAddressedByTheBucketsName) {
  const Settings settings = read("s3://saved/a/b", {{"AWS_DEFAULT_REGION", "eu-west-1"}});
  EXPECT_EQ(settings.url.text(), "https://saved.s3.eu-west-1.amazonaws.com/");
  EXPECT_EQ(settings.identity.service.text(), "https://sts.eu-west-1.amazonaws.com/");
  EXPECT_EQ(read("s3://saved").url.text(), "https://saved.s3.us-east-1.amazonaws.com/");
  EXPECT_EQ(
      read("s3://saved", {{"AWS_REGION", "cn-north-1"}, {"AWS_DEFAULT_REGION", "x"}}).url.host,
      "saved.s3.cn-north-1.amazonaws.com.cn");
}

TEST(Settings, ANameThatNoCertificateCoversGoesInThePath) {
  EXPECT_EQ(read("s3://a.b").url.text(), "https://s3.us-east-1.amazonaws.com/a.b/");
}

TEST(Settings, AnotherServiceIsAddressedByPath) {
  std::map<std::string, std::string> variables{{"AWS_ENDPOINT_URL", "http://all:9000"}};
  EXPECT_EQ(read("s3://saved", variables).url.text(), "http://all:9000/saved/");
  variables["AWS_ENDPOINT_URL_S3"] = "https://own/base";
  EXPECT_EQ(read("s3://saved", variables).url.text(), "https://own/base/saved/");
  EXPECT_EQ(read("s3://saved", variables).identity.service.text(), "http://all:9000/");
}

TEST(Settings, SpareSlashesMakeNoOtherPrefix) {
  EXPECT_EQ(read("s3://saved//a//b/").prefix, "a/b/");
  EXPECT_EQ(read("s3://saved/a/b").prefix, "a/b/");
  EXPECT_EQ(read("s3://saved/").prefix, "");
}

TEST(Settings, MistakesAreRefusedAndNotQuoted) {
  for (const char* location : {"s3://", "s3:///a", "s3://user:hunter2@host/a", "s3://host:9000/a",
                               "s3://a/../b", "s3://a/b?hunter2", "s3://a/b\n", "https://a/b"}) {
    EXPECT_THAT([&] { read(location); }, ThrowsMessage<std::invalid_argument>(AllOf(
                                             HasSubstr("`snapshots`"), Not(HasSubstr("hunter2")))));
  }
  for (const char* name : {"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_STS", "AWS_REGION"}) {
    const auto with_mistake = [&] { read("s3://a", {{name, "http://user:hunter2@host"}}); };
    EXPECT_THAT(with_mistake, ThrowsMessage<std::invalid_argument>(
                                  AllOf(HasSubstr(name), Not(HasSubstr("hunter2")))));
  }
}

}  // namespace
}  // namespace mantlet::objects
