#include "run/durable/renewer.h"

#include <algorithm>
#include <functional>
#include <ranges>

#include "base/pause.h"

namespace mantlet::run {
namespace {

using Leases = std::vector<std::shared_ptr<const Lease>>;

constexpr base::Milliseconds kInterval{200};

// So that one renewal may fail.
base::Instant next_renewal(const Lease& lease) {
  return base::now() + base::Milliseconds(lease.life_ms() / 4);
}

void renew(Leases leases) {
  const auto store_of = [](const auto& lease) { return &lease->journal().store(); };
  const auto share_a_store = [&](const auto& a, const auto& b) {
    return store_of(a) == store_of(b);
  };
  std::ranges::sort(leases, {}, store_of);
  for (const auto group : leases | std::views::chunk_by(share_a_store)) {
    try {
      std::vector<std::int64_t> ends;
      store_of(group.front())->write(store::Durability::Process, [&](auto& transaction) {
        for (const auto& lease : group) {
          ends.push_back(lease->renew(transaction));
        }
      });
      for (const auto& [lease, until] : std::views::zip(group, ends)) {
        lease->note_renewal(until);
      }
    } catch (const store::Unavailable&) {  // NOLINT(bugprone-empty-catch): the next one may work.
    }
  }
}

}  // namespace

void Renewer::add(const std::shared_ptr<const Lease>& lease) {
  const std::lock_guard lock(mutex_);
  entries_.push_back({lease, next_renewal(*lease)});
  if (!thread_.joinable()) thread_ = std::jthread(std::bind_front(&Renewer::work, this));
  added_.notify_one();
}

void Renewer::work(const std::stop_token& stop) {
  while (base::pause(kInterval, stop)) {
    renew(take_due());
    std::unique_lock lock(mutex_);
    added_.wait(lock, stop, [this] { return !entries_.empty(); });
  }
}

Leases Renewer::take_due() {
  const std::lock_guard lock(mutex_);
  std::erase_if(entries_, [](const Entry& entry) { return entry.lease.expired(); });
  Leases due;
  for (Entry& entry : entries_) {
    auto lease = entry.due <= base::now() ? entry.lease.lock() : nullptr;
    if (!lease) continue;
    entry.due = next_renewal(*lease);
    due.push_back(std::move(lease));
  }
  return due;
}

}  // namespace mantlet::run
