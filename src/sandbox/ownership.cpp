// How a sandbox is claimed, released, lost and handed over among replicas. With no replicas, these
// functions do nothing.

#include <format>

#include "base/pause.h"
#include "sandbox/errors.h"
#include "sandbox/sandbox.h"
#include "store/failures.h"

namespace mantlet::sandbox {
namespace {

using namespace std::chrono_literals;
using store::Durability;

constexpr auto kClaimAgainAfter = 500ms;
constexpr auto kOwnerInterval = 250ms;
// Long enough for a database to restart.
constexpr auto kConfirmationPatience = 10s;

bool is_outage(const std::exception& failure) {
  return dynamic_cast<const objects::Unavailable*>(&failure) != nullptr ||
         dynamic_cast<const store::Unavailable*>(&failure) != nullptr;
}

}  // namespace

void Sandbox::refresh() {
  if (!grounds_->owners) return;
  const std::lock_guard lock(mutex_);
  settle_doubt();
  std::optional<Record> stored;
  grounds_->store->read(
      [&](store::Reader& reader) { stored = stored_record(reader, record_.kind, record_.id); });
  adopt(std::move(stored));
}

void Sandbox::adopt(std::optional<Record> stored) {
  if (ending_.stop_requested()) return;
  if (stored && !claim_) {
    record_ = std::move(*stored);
    return;
  }
  if (stored && stored->owner == claim_) return;

  is_lost_ = stored.has_value();
  if (is_lost_) {
    grounds_->report("The sandbox " + record_.id +
                     " is no longer this replica's, so its processes here are ended.");
  }
  // This interrupts its execution, and then the steward winds it up.
  ending_.request_stop();
  changed_.notify_all();
}

void Sandbox::refuse_if_lost() const {
  if (!is_lost_) return;
  throw Error(
      "This replica was out of touch with the store for longer than its lease, and has lost the "
      "sandbox. What happened in it since its last save is undone, though tool calls that were "
      "made stand. The next execution goes on from that save.",
      kOwnershipLost);
}

void Sandbox::refuse_if_elsewhere() const {
  if (!grounds_->owners) return;
  const Record seen = record();
  if (!seen.owner || grounds_->owners->is_self(seen.owner)) return;
  // A replica that has just started cannot take over yet, and the owner may come back meanwhile.
  do {
    grounds_->store->read(
        [&](store::Reader& reader) { grounds_->owners->refuse_if_elsewhere(reader, seen); });
  } while (grounds_->owners->is_settling_in() && base::pause(kOwnerInterval, ending_.get_token()));
}

bool Sandbox::has_claim() const {
  const std::lock_guard lock(mutex_);
  return claim_ && !ending_.stop_requested();
}

std::optional<Fence> Sandbox::fence() const {
  if (!grounds_->owners) return std::nullopt;
  const std::lock_guard lock(mutex_);
  return Fence{record_.id, claim_};
}

void Sandbox::claim() {
  if (!grounds_->owners) return;
  // Most requests that are to be forwarded end here, and so take no lock in the store.
  refuse_if_elsewhere();
  const Claim claim = grounds_->owners->new_claim();
  write_record(Durability::Process, [&](Record& next) {
    refuse_if_saved_elsewhere(next);
    next.is_awake = true;
    next.owner = claim;
  });
}

void Sandbox::refuse_if_saved_elsewhere(const Record& record) const {
  if (!grounds_->owners || !shelf_->lacks(record.manifest)) return;
  throw Error(std::format("The saved state of the {} {} is not in this replica's state folder. "
                          "Replicas need a bucket in the `snapshots` setting, or else one shared "
                          "state folder. Nothing has been changed.",
                          record.kind, record.id),
              kUnavailable);
}

void Sandbox::release() {
  if (!grounds_->owners || !has_claim()) return;
  try {
    write_record(Durability::Process, &Record::set_hibernated);
  } catch (const std::exception&) {
    // The record may still name this replica, whose sweep will see to it.
    const std::lock_guard lock(mutex_);
    claim_ = {};
    is_in_doubt_ = false;
  }
}

void Sandbox::end_dead_claim() {
  if (!grounds_->owners || has_claim() || !record().is_awake) return;
  refuse_if_elsewhere();
  write_record(Durability::Process, [](Record&) {});
}

// A result must not be given out if another replica has gone on without it.
void Sandbox::confirm_claim(std::int64_t execution, const std::stop_token& stop) {
  const base::Instant deadline = base::now() + kConfirmationPatience;
  while (true) {
    try {
      refresh();
      return refuse_if_lost();
    } catch (const store::Unavailable&) {
      if (base::now() < deadline && base::pause(kClaimAgainAfter, stop)) continue;
      // The sweep may have reached the store first, and so ended the pause.
      refuse_if_lost();
      throw Error(std::format("Execution {} has run, but the store is unavailable, so this replica "
                              "cannot tell whether it still has the sandbox. If the execution is "
                              "undone, the next one will say so.",
                              execution),
                  kUnavailable);
    }
  }
}

void Sandbox::await_handover(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!is_leaving_) return;
  lock.unlock();
  const Turn turn(*this, stop, Turn::Purpose::NewWork);
}

void Sandbox::hand_over(base::Instant patience, base::Instant deadline) {
  std::unique_lock lock(mutex_);
  is_leaving_ = true;
  const auto is_idle = [&] { return !is_in_use_ && uploads_ == 0; };
  changed_.wait_until(lock, patience, is_idle);
  changed_.wait_until(lock, deadline, [&] { return is_idle() || is_waiting_; });
  is_cut_short_ = true;
  interruption_.request_stop();
  lock.unlock();

  hibernate_by(deadline);
  lock.lock();
  is_leaving_ = is_cut_short_ = false;
  changed_.notify_all();
}

void Sandbox::hibernate_by(base::Instant deadline) {
  bool has_reported = false;
  while (true) {
    try {
      const base::Instant asked = base::now();
      const std::lock_guard saving(saving_);
      if (outage_ && outage_->ended > asked) throw objects::Unavailable(outage_->failure);
      const Turn turn(*this, {});
      if (interpreter_) save_and_sleep();
      return;
    } catch (const std::exception& failure) {
      if (ending_.stop_requested()) return;
      if (base::now() >= deadline) {
        if (!is_outage(failure)) return;
        is_given_up_ = true;
        return grounds_->report("The sandbox " + record().id + " is not saved: " + failure.what());
      }
      if (!std::exchange(has_reported, true)) {
        grounds_->report(std::format(
            "The sandbox {} cannot be handed over yet, and is tried until the drain ends: {}",
            record().id, failure.what()));
      }
    }
    base::pause(kClaimAgainAfter, ending_.get_token());
  }
}

}  // namespace mantlet::sandbox
