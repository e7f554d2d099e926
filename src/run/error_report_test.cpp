#include "run/error_report.h"

#include <gmock/gmock.h>

namespace mantlet::run {
namespace {

std::string report_at(const std::string& place, const std::string& source) {
  Error error("boom");
  error.frames = "    at f (run.js:" + place + ")";
  return error_report(error, "job.ts", source);
}

TEST(ErrorReport, PointsAtTheColumnWhateverTheLineEnding) {
  for (const char* source : {"a\n\té.b()\nc", "a\r\n\té.b()\r\nc", "a\r\té.b()\rc"}) {
    EXPECT_EQ(report_at("2:3", source),
              "RunError: boom\n\n  2 | \té.b()\n    | \t ^\n    at f (job.ts:2:3)\n");
  }
}

TEST(ErrorReport, ShowsALongLineOnlyAroundThePlace) {
  const std::string report =
      report_at("1:5001", std::string(5000, 'a') + "X" + std::string(5000, 'b'));
  EXPECT_THAT(report, testing::HasSubstr("aXb"));
  EXPECT_LT(report.size(), 300);
}

TEST(ErrorReport, LetsNoSourceDriveTheTerminal) {
  EXPECT_THAT(report_at("1:1", "x // \x1b[2J"), testing::HasSubstr("x // \\u001b[2J"));
}

TEST(ErrorReport, IsOneLineWithoutFrames) {
  EXPECT_EQ(error_report(Error("boom"), "job.ts", "x"), "RunError: boom\n");
}

}  // namespace
}  // namespace mantlet::run
