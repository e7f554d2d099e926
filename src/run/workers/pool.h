#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "run/workers/poller.h"
#include "run/workers/worker.h"

namespace mantlet::run {

// Gets workers from the zygote, a few ahead of demand. It starts the zygote when one is first
// wanted, and again if that has died.
class Pool {
 public:
  // `program` is the path of mantlet-worker. The zygote's socket is watched under `key`.
  Pool(std::string program, const Poller& poller, std::uint64_t key);

  std::optional<Worker> take();

  // Asks for enough workers to serve this many runs, and for the spares.
  void order(std::size_t waiting_runs);

  // Takes in what the zygote has sent.
  void receive();

  // Why a worker that was ordered has not come, if that has happened since the last call.
  std::optional<std::string> take_problem() { return std::exchange(problem_, std::nullopt); }

 private:
  struct Zygote {
    Zygote(const std::string& program, const Poller& poller, std::uint64_t key,
           std::pair<base::Descriptor, base::Descriptor> sockets);

    base::Descriptor socket;
    base::Child process;
    Poller::Watch watch;
    std::size_t ordered = 0;
    bool has_delivered = false;
  };

  std::string program_;
  const Poller& poller_;
  std::uint64_t key_;
  std::unique_ptr<Zygote> zygote_;
  std::deque<Worker> spares_;
  std::optional<std::string> problem_;
};

}  // namespace mantlet::run
