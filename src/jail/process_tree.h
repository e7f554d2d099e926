#pragma once

#include <sys/types.h>

#include <functional>

#include "base/descriptor.h"

namespace mantlet::jail {

// A child and all that it starts. Orphans come to the calling process, so neither a double fork
// nor a new session leaves the tree. That process must have one thread and no other children.
class ProcessTree {
 public:
  // Runs `become_program`, which never returns, in a child that leads a new session.
  explicit ProcessTree(const std::function<void()>& become_program);
  ProcessTree(const ProcessTree&) = delete;
  ProcessTree& operator=(const ProcessTree&) = delete;
  ~ProcessTree() { kill_all(); }

  // Waits until the child ends or the socket `lifeline` is shut, then ends the whole tree. Returns
  // the child's wait status.
  int supervise(int lifeline);

 private:
  // Returns whether any process is left.
  bool reap();
  // Returns false once `lifeline` is shut or the time is up.
  bool await_an_ending(int lifeline, int timeout_ms) const;
  void ask_to_end();
  void kill_all();

  base::Descriptor endings_;
  pid_t child_ = 0;
  // Negative while the child runs.
  int status_ = -1;
};

}  // namespace mantlet::jail
