#pragma once

#include <cstddef>
#include <deque>
#include <future>
#include <memory>
#include <semaphore>
#include <stop_token>
#include <utility>

namespace mantlet::objects {

// Each holder of Transfers may always have one. Further ones, with their memory, are shared by the
// whole process, and nobody waits for them.
inline std::counting_semaphore<> spare_transfers{24};

// A few transfers side by side, whose results are taken in order. Dropping it abandons them. For
// one thread at a time.
template <typename Result>
class Transfers {
 public:
  Transfers() = default;
  Transfers(const Transfers&) = delete;
  ~Transfers() { stop_.request_stop(); }

  bool is_empty() const { return running_.empty(); }

  // `work` takes a stop token. Without room for it, this leaves it as it is and returns false.
  template <typename Work>
  bool try_to_start(Work& work) {
    Place place;
    if (!running_.empty()) {
      if (running_.size() == kMostAtOnce || !spare_transfers.try_acquire()) return false;
      place = Place(nullptr, [](void*) { spare_transfers.release(); });
    }
    running_.emplace_back(std::move(place),
                          std::async(std::launch::async, std::move(work), stop_.get_token()));
    return true;
  }

  // For work whose result is only whether it throws.
  template <typename Work>
  void start(Work work) {
    while (!try_to_start(work)) {
      take();
    }
  }

  // Waits for the oldest, and throws what that has.
  Result take() {
    auto [place, result] = std::move(running_.front());
    running_.pop_front();
    return result.get();
  }

  void finish() {
    while (!is_empty()) {
      take();
    }
  }

 private:
  using Place = std::shared_ptr<void>;
  static constexpr std::size_t kMostAtOnce = 8;

  std::stop_source stop_;
  std::deque<std::pair<Place, std::future<Result>>> running_;
};

}  // namespace mantlet::objects
