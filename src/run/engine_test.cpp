// The engine against workers that say whatever they like.

#include "run/engine.h"

#include <gmock/gmock.h>
#include <poll.h>

#include <filesystem>
#include <random>

#include "base/base64.h"
#include "wire/frames.h"

namespace mantlet::run {
namespace {

using testing::HasSubstr;
using wire::CallKind;

std::string frames_of(std::initializer_list<wire::FromGuest> messages) {
  std::string bytes;
  for (const wire::FromGuest& message : messages) {
    wire::append_frame(bytes, message);
  }
  return bytes;
}

std::ptrdiff_t open_descriptors() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

class RogueWorker : public testing::Test {
 protected:
  RunId start(const std::string& bytes, std::uint32_t timeout_ms = 20'000) {
    auto settings = std::make_shared<Settings>();
    settings->sync_functions.add_function("sync", "f");
    Request request{.settings = settings,
                    .source = to_base64(bytes, base::Base64::Standard),
                    .limits = {.timeout_ms = timeout_ms,
                               .max_result_bytes = 1000,
                               .max_console_output_bytes = 1000,
                               .max_host_function_arguments_bytes = 1000}};
    request.functions.add_function("api", "f");
    return engine_.start(std::move(request));
  }

  // "completed", or the error's code and message.
  std::string outcome_of(RunId run) {
    while (!outcomes_.contains(run)) {
      engine_.poll();
      const auto effect = engine_.next_effect();
      pollfd readable{engine_.descriptor(), POLLIN};
      if (!effect) ::poll(&readable, 1, -1);
      if (effect) note(*effect);
    }
    return outcomes_[run];
  }

  std::string outcome_after(std::initializer_list<wire::FromGuest> messages) {
    return outcome_of(start(frames_of(messages)));
  }

  void note(const Effect& effect) {
    if (std::holds_alternative<Dispatch>(effect.what)) ++dispatched_;
    const auto* ended = std::get_if<Ended>(&effect.what);
    if (ended == nullptr) return;
    const auto* failed = std::get_if<Failed>(&ended->outcome);
    outcomes_[effect.run] =
        failed != nullptr ? failed->error.code + ": " + failed->error.message : "completed";
  }

  Engine engine_{ROGUE_WORKER, 1ULL << 32};
  std::map<RunId, std::string> outcomes_;
  int dispatched_ = 0;
};

TEST_F(RogueWorker, IsBelievedWhileItKeepsToTheProtocol) {
  EXPECT_EQ(outcome_after({wire::Print{.text = "hello"}, wire::Returned{"[1]"}}), "completed");
}

TEST_F(RogueWorker, ThatDiesIsReportedLost) {
  EXPECT_THAT(outcome_of(start("")), HasSubstr("RUN_WORKER_LOST"));
}

TEST_F(RogueWorker, CannotAnnounceAHugeFrame) {
  EXPECT_THAT(outcome_of(start("\xff\xff\xff\x7f")), HasSubstr("larger than the limits"));
}

TEST_F(RogueWorker, CannotPassALimit) {
  const std::string large = "[\"" + std::string(1000, 'x') + "\"]";
  EXPECT_THAT(outcome_after({wire::Returned{large}}), HasSubstr("size limit"));
  EXPECT_THAT(outcome_after({wire::Print{.text = large}}), HasSubstr("passes its limit"));
  EXPECT_THAT(outcome_after({wire::ConsoleFull{}, wire::ConsoleFull{}}), HasSubstr("already full"));
  EXPECT_THAT(outcome_after({wire::Call{CallKind::Async, "api.f", large}}),
              HasSubstr("size limit"));

  std::string timers;
  for (std::size_t count = 0; count <= wire::kMaxPendingTimers; ++count) {
    wire::append_frame(timers, wire::SetTimer{100'000});
  }
  EXPECT_THAT(outcome_of(start(timers)), HasSubstr("too many timers"));
}

TEST_F(RogueWorker, ReachesNoHostFunctionWithAMalformedCall) {
  for (const wire::Call& call : {
           wire::Call{CallKind::Async, "api.f", "[[9]]"},
           wire::Call{CallKind::Async, "api.f", R"(["not an array"])"},
           wire::Call{CallKind::Async, "api.\xff", "[[]]"},
           wire::Call{CallKind::LoadModule, "moduleLoader.load", R"(["m"])"},
           wire::Call{CallKind::LoadModule, "api.f", R"(["m"])"},
       }) {
    EXPECT_THAT(outcome_after({call}), HasSubstr("RUN_PROTOCOL_ERROR")) << call.arguments;
  }
  EXPECT_EQ(dispatched_, 0);
}

TEST_F(RogueWorker, CannotCallAFunctionAsTheWrongKind) {
  EXPECT_EQ(outcome_after({wire::Call{CallKind::Sync, "api.f", "[[]]"}, wire::Returned{"-1"}}),
            "completed");
  EXPECT_EQ(dispatched_, 0);
}

TEST_F(RogueWorker, CannotStackBlockingCalls) {
  const wire::Call call{CallKind::Sync, "sync.f", "[[]]"};
  EXPECT_THAT(outcome_after({call, call}), HasSubstr("spoke while it had to wait"));
}

TEST_F(RogueWorker, CannotSendEntriesThatAreCostlyToDecode) {
  const auto outcome_with = [this](const std::string& slots) {
    return outcome_after({wire::Returned{R"([["RunOwnProtoObject",1],[2,3],false,[4],)" + slots}});
  };
  EXPECT_EQ(outcome_with(R"([5,2],"key"])"), "completed");
  EXPECT_THAT(outcome_with(R"([5,2],[]])"), HasSubstr("entries are malformed"));
  EXPECT_THAT(outcome_with(R"([5,6],"key",["RunOwnProtoObject",1]])"),
              HasSubstr("entries are malformed"));
}

TEST_F(RogueWorker, CannotBlameACallThatDidNotFail) {
  EXPECT_THAT(outcome_after({wire::Threw{.origin = 0}}), HasSubstr("RUN_USER_SOURCE_ERROR"));
  EXPECT_THAT(outcome_after({wire::Threw{.origin = 1}}), HasSubstr("RUN_PROTOCOL_ERROR"));
}

TEST_F(RogueWorker, FailsOnlyItsOwnRunWhateverItSends) {
  const std::string sound = frames_of({wire::Print{.text = "hello"}, wire::SetTimer{1},
                                       wire::Call{CallKind::Async, "api.none", R"([[1],"x"])"},
                                       wire::Idle{0}, wire::Returned{R"([{"a":1},[0]])"}});
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  for (int batch = 0; batch < 10; ++batch) {
    std::vector<RunId> rogues;
    for (int count = 0; count < 20; ++count) {
      std::string damaged = sound;
      damaged[random() % damaged.size()] = static_cast<char>(random());
      rogues.push_back(start(damaged, 100));
    }
    EXPECT_EQ(outcome_of(start(sound)), "completed");
    for (const RunId rogue : rogues) {
      EXPECT_THAT(outcome_of(rogue), testing::AnyOf("completed", testing::StartsWith("RUN_")));
    }
  }
}

TEST(Engine, LeavesNoDescriptorBehind) {
  const std::ptrdiff_t before = open_descriptors();
  {
    Engine engine(ROGUE_WORKER, 1ULL << 32);
    engine.start({.settings = std::make_shared<Settings>(), .source = "AAAAAA=="});
    while (!engine.next_effect()) {
      engine.poll();
    }
    EXPECT_GT(open_descriptors(), before);
  }
  EXPECT_EQ(open_descriptors(), before);
}

}  // namespace
}  // namespace mantlet::run
