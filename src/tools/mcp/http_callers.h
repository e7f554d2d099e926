// The open calls of a legacy HTTP session. A question on the session's own stream names no call, so
// it is attributed as on stdio.

#pragma once

#include <condition_variable>
#include <mutex>

#include "tools/mcp/switchboard.h"

namespace mantlet::tools {

// Safe to share between threads, but only one may pass questions on.
class HttpCallers {
 public:
  // A call is open for as long as this lives.
  class Call {
   public:
    Call(HttpCallers& callers, const Exchange& exchange);
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call();

    void note_answer();

   private:
    HttpCallers& callers_;
    Mailbox mailbox_;
  };

  // For `doubt` after a call is left unanswered, the server may still be at work on it.
  explicit HttpCallers(base::Milliseconds doubt) : doubt_(doubt) {}

  // Returns false if it cannot be told whose question it is.
  bool pass_on(const mcp::Message& question);

 private:
  base::Milliseconds doubt_;
  std::mutex mutex_;
  Switchboard board_;
  // The call that is being handed a question, and must not end meanwhile.
  const Mailbox* receiver_ = nullptr;
  std::condition_variable handed_over_;
};

}  // namespace mantlet::tools
