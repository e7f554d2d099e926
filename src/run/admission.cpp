#include "run/admission.h"

#include "run/errors.h"

namespace mantlet::run {
namespace {

constexpr std::uint32_t kDefaultCap = 64;
constexpr std::size_t kMaxQueued = 1024;

}  // namespace

void Admission::enter(RunId run, std::uint32_t memory_bytes) {
  if (cap_ && active_.size() + queue_.size() >= *cap_) throw concurrency_error(*cap_);
  if (queue_.size() >= kMaxQueued) {
    throw queue_full_error(static_cast<std::uint32_t>(active_.size()), queue_.size());
  }
  queue_.push_back({run, memory_bytes});
}

void Admission::leave(RunId run) {
  if (const auto claim = active_.extract(run)) {
    reserved_bytes_ -= claim.mapped();
  } else {
    std::erase_if(queue_, [run](const Claim& queued) { return queued.run == run; });
  }
}

std::optional<RunId> Admission::admit() {
  if (queue_.empty() || active_.size() >= cap_.value_or(kDefaultCap)) return std::nullopt;
  const Claim next = queue_.front();
  const bool fits = reserved_bytes_ + next.memory_bytes <= memory_budget_;
  if (!fits && !cap_ && !active_.empty()) return std::nullopt;
  queue_.pop_front();
  active_[next.run] = next.memory_bytes;
  reserved_bytes_ += next.memory_bytes;
  return next.run;
}

}  // namespace mantlet::run
