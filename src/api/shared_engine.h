// One engine on a thread of its own, for many threads that each wait for a run.

#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "base/descriptor.h"
#include "base/serial_queue.h"
#include "run/engine.h"

namespace mantlet::api {

// By the id of the interruption that each answers.
using CallResults = std::map<std::string, run::Answer>;

class SharedEngine {
 public:
  using OnConsole = std::function<void(const run::ConsoleLine&)>;

  SharedEngine();
  SharedEngine(const SharedEngine&) = delete;
  ~SharedEngine();

  // Carries out one attempt. A call to a host function gets its result from `results`, or else
  // interrupts the run. `on_console` is called on this thread, so a slow one delays no other run.
  // Returns nothing if it was stopped. Throws what Engine::start does.
  std::optional<run::Ended> run(run::Request request, CallResults results,
                                const OnConsole& on_console, const std::stop_token& stop);

 private:
  struct Seat;

  void post(base::Job job);

  // These are for the engine's thread.
  void work(const std::stop_token& stop);
  void start(const std::shared_ptr<Seat>& seat, run::Request request);
  void cancel(Seat& seat);
  void carry_out(run::Effect effect);

  run::Engine engine_;
  std::map<run::RunId, std::shared_ptr<Seat>> seats_;
  base::Descriptor doorbell_;
  std::mutex mutex_;
  std::vector<base::Job> jobs_;
  std::jthread thread_;
};

}  // namespace mantlet::api
