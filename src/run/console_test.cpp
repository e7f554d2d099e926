#include "run/console.h"

#include <gtest/gtest.h>

namespace mantlet::run {
namespace {

TEST(Console, AReplayShowsOnlyTheLinesThatAreNew) {
  std::deque<Effect> effects;
  std::uint32_t shown = 1;
  Console console(Outlet(1, effects), 100, shown);
  console.print({.text = "old"});
  console.print({.text = "new"});
  ASSERT_EQ(effects.size(), 1);
  EXPECT_EQ(std::get<ConsoleLine>(effects.front().what).text, "new");
  EXPECT_EQ(shown, 2);
}

TEST(Printable, KeepsTheLayoutOfAnObject) {
  EXPECT_EQ(printable("{\n  a:\t1\n}"), "{\n  a:\t1\n}");
}

TEST(Printable, EscapesAForgedLogLineAndTerminalCommands) {
  EXPECT_EQ(printable("ok\nERROR \x1b[2J\r"), "ok\\u000aERROR \\u001b[2J\\u000d");
}

}  // namespace
}  // namespace mantlet::run
