// Questions for a modern client, which a server cannot call. The request is answered with
// `input_required`, and its work waits on a thread until the client repeats it with the answers.
//
// The `requestState` is a random name for that work. So it cannot be forged, and serves only once.

#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "gateway/call.h"

namespace mantlet::gateway {

// Safe to share between threads. Its functions block until there is a result or a question, and
// throw what the work throws.
class Rounds {
 public:
  using Work = std::function<Json(const Call&)>;

  Rounds();
  ~Rounds();

  // Before its first use. Each `requestState` then starts with this.
  void set_prefix(std::string prefix) { prefix_ = std::move(prefix); }

  // `subject` names the request. Only the same caller, with the same one, can resume it.
  Json begin(const Call& call, std::string subject, Work work);
  Json resume(const Call& call, const std::string& subject, const std::string& state, Json answers);

 private:
  class Task;
  struct Parked {
    std::string caller_id;
    std::string subject;
    base::Instant expires_at;
    std::unique_ptr<Task> task;
  };

  Json attend(const Call& call, std::string subject, std::unique_ptr<Task> task);
  void make_room(const std::string& caller_id);

  std::string prefix_;
  std::mutex mutex_;
  std::map<std::string, Parked> parked_;
};

}  // namespace mantlet::gateway
