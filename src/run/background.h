// Where an engine gets blocking work done. The work sees only what it has captured, and its sequel
// comes back to the engine's thread.

#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "base/descriptor.h"
#include "base/serial_queue.h"
#include "run/effects.h"

namespace mantlet::run {

// It runs only if its run is still there, so it may point into that.
using Sequel = base::Job;
// What it throws fails its run.
using Errand = std::move_only_function<Sequel()>;

class Background {
 public:
  struct Done {
    RunId run;
    Sequel sequel;
  };

  Background();

  // Readable when there is something to take.
  int descriptor() const { return signal_.get(); }

  // After every errand that was queued before.
  void queue(RunId run, Errand errand);
  // On a thread of its own.
  void spawn(RunId run, Errand errand);

  std::vector<Done> take_done();

 private:
  void carry_out(RunId run, Errand& errand);

  base::Descriptor signal_;
  std::mutex mutex_;
  std::vector<Done> done_;
  std::vector<std::thread::id> ended_threads_;
  // Last, so that their work ends before the rest is destroyed.
  std::list<std::jthread> threads_;
  base::SerialQueue queue_;
};

}  // namespace mantlet::run
