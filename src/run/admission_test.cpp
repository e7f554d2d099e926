#include "run/admission.h"

#include <gtest/gtest.h>

namespace mantlet::run {
namespace {

TEST(Admission, RunsBeyondTheMemoryBudgetWaitInOrder) {
  Admission admission(100);
  admission.enter(1, 60);
  admission.enter(2, 60);
  admission.enter(3, 10);
  EXPECT_EQ(admission.admit(), 1);
  EXPECT_EQ(admission.admit(), std::nullopt);
  admission.leave(1);
  EXPECT_EQ(admission.admit(), 2);
  EXPECT_EQ(admission.admit(), 3);
}

TEST(Admission, ALoneRunMayExceedTheBudget) {
  Admission admission(100);
  admission.enter(1, 500);
  EXPECT_EQ(admission.admit(), 1);
}

TEST(Admission, ARunThatLeavesTheQueueIsNeverAdmitted) {
  Admission admission(100);
  admission.enter(1, 1);
  admission.leave(1);
  EXPECT_EQ(admission.admit(), std::nullopt);
}

TEST(Admission, TheQueueIsBounded) {
  Admission admission(100);
  for (RunId run = 1; run <= 1024; ++run) {
    admission.enter(run, 1);
  }
  EXPECT_THROW(admission.enter(1025, 1), Error);
  admission.leave(7);
  EXPECT_NO_THROW(admission.enter(1025, 1));
}

TEST(Admission, AnExplicitCapRefusesAtOnceAndIgnoresTheBudget) {
  Admission admission(1);
  admission.set_cap(2);
  admission.enter(1, 60);
  admission.enter(2, 60);
  EXPECT_THROW(admission.enter(3, 60), Error);
  EXPECT_EQ(admission.admit(), 1);
  EXPECT_EQ(admission.admit(), 2);
}

}  // namespace
}  // namespace mantlet::run
