#include "run/background.h"

#include <sys/eventfd.h>

#include <algorithm>

namespace mantlet::run {

Background::Background()
    : signal_(base::checked(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                            "creating an event descriptor")) {}

void Background::queue(RunId run, Errand errand) {
  queue_.post([this, run, errand = std::move(errand)]() mutable { carry_out(run, errand); });
}

void Background::spawn(RunId run, Errand errand) {
  threads_.emplace_back([this, run, errand = std::move(errand)]() mutable {
    carry_out(run, errand);
    const std::lock_guard lock(mutex_);
    ended_threads_.push_back(std::this_thread::get_id());
  });
}

void Background::carry_out(RunId run, Errand& errand) {
  Sequel sequel;
  try {
    sequel = errand();
  } catch (...) {
    sequel = [failure = std::current_exception()] { std::rethrow_exception(failure); };
  }
  if (!sequel) return;
  {
    const std::lock_guard lock(mutex_);
    done_.push_back({run, std::move(sequel)});
  }
  ::eventfd_write(signal_.get(), 1);
}

std::vector<Background::Done> Background::take_done() {
  eventfd_t count = 0;
  ::eventfd_read(signal_.get(), &count);
  const std::lock_guard lock(mutex_);
  threads_.remove_if([this](const std::jthread& thread) {
    return std::ranges::contains(ended_threads_, thread.get_id());
  });
  ended_threads_.clear();
  return std::exchange(done_, {});
}

}  // namespace mantlet::run
