#include "jail/paths.h"

#include <gmock/gmock.h>

#include <filesystem>

#include "jail/temporary_folder.h"

namespace mantlet::jail {
namespace {

namespace fs = std::filesystem;

TEST(Paths, ASiblingWithTheSamePrefixIsNotWithin) {
  EXPECT_TRUE(is_within("/srv/app", "/srv/app"));
  EXPECT_TRUE(is_within("/srv/app/x", "/srv/app"));
  EXPECT_TRUE(is_within("/srv", "/"));
  EXPECT_FALSE(is_within("/srv/app-other", "/srv/app"));
  EXPECT_FALSE(is_within("/srv", "/srv/app"));
}

TEST(Paths, ANameIsFollowedAsTheKernelWould) {
  const TemporaryFolder folder("/tmp");
  const std::string& top = folder.path();
  fs::create_directories(top + "/a/b");
  fs::create_symlink("a/b", top + "/link");

  const Trail trail = follow(top + "/./link//..");
  EXPECT_EQ(trail.target, top + "/a");
  EXPECT_TRUE(trail.exists);
  EXPECT_THAT(trail.links, testing::ElementsAre(top + "/link"));
  EXPECT_THAT(trail.steps, testing::IsSupersetOf({top, top + "/link", top + "/a", top + "/a/b"}));
  EXPECT_EQ(follow("/../..").target, "/");
}

TEST(Paths, WhatIsAbsentOrCircularDoesNotExist) {
  const TemporaryFolder folder("/tmp");
  fs::create_symlink("loop", folder.path() + "/loop");
  EXPECT_FALSE(follow(folder.path() + "/loop").exists);
  EXPECT_FALSE(follow(folder.path() + "/no/such").exists);
  EXPECT_EQ(follow(folder.path() + "/no/../such").target, folder.path() + "/such");
}

}  // namespace
}  // namespace mantlet::jail
