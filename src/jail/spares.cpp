#include "jail/spares.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ranges>

namespace mantlet::jail {
namespace {

// With two, one is complete by the time that launches in a row come back for it.
constexpr std::size_t kSpares = 2;
// A jail keeps its file systems busy, so none waits for long.
constexpr base::Milliseconds kIdleTime{3000};

// What a child inherits and an application may give up, as when it drops root.
std::string credentials() {
  const base::Descriptor file(
      base::checked(::open("/proc/thread-self/status", O_RDONLY | O_CLOEXEC), "opening /proc"));
  std::array<char, 8192> buffer;
  const ssize_t size =
      base::checked(::read(file.get(), buffer.data(), buffer.size()), "reading /proc");
  std::string lines;
  for (const auto part :
       std::views::split(std::string_view(buffer.data(), static_cast<std::size_t>(size)), '\n')) {
    const std::string_view line(part);
    for (const char* name : {"Umask:", "Uid:", "Gid:", "Groups:", "Seccomp"}) {
      if (line.starts_with(name)) lines += line;
    }
  }
  return lines;
}

// What protects a path inside a root can be undone from outside, by replacing that path. So such a
// jail is always built at the last moment. Without namespaces, there is little to gain.
bool can_be_built_ahead(const Confinement& confinement) {
  const auto is_visible = [&](const std::string& path) {
    return confinement.access_to(path).has_value();
  };
  const auto touches_view = [&](const std::string& path) {
    const Trail trail = follow(path);
    const auto is_covered = [&](const Grant& grant) { return is_within(grant.path, trail.target); };
    return std::ranges::any_of(trail.steps, is_visible) ||
           std::ranges::any_of(confinement.grants, is_covered);
  };
  const auto is_nested = [&](const Grant& grant) { return confinement.can_replace(grant.path); };
  return confinement.tier == Tier::Namespaces &&
         std::ranges::none_of(confinement.hidden, touches_view) &&
         std::ranges::none_of(confinement.grants, is_nested);
}

}  // namespace

bool Spares::Spare::is_sound() const {
  std::array<pollfd, 2> news{{{mount_table.get(), POLLPRI, 0}, {cell->socket(), POLLIN, 0}}};
  return mount_table && ::poll(news.data(), news.size(), 0) == 0;
}

std::unique_ptr<Cell> Spares::take(const Order& plan) {
  if (!can_be_built_ahead(plan.confinement)) return nullptr;
  std::string key = plan.encode() + credentials();
  const std::lock_guard lock(mutex_);
  changed_.notify_one();
  if (key != key_) {
    key_ = std::move(key);
    discard_all();
    return nullptr;
  }
  if (!wanted_) wanted_ = plan;
  if (!thread_.joinable())
    thread_ = std::jthread([this](const std::stop_token& stop) { work(stop); });
  if (ready_.empty()) return nullptr;

  Spare spare = std::move(ready_.front());
  ready_.pop_front();
  if (spare.is_sound()) return std::move(spare.cell);
  retired_.push_back(std::move(spare.cell));
  return nullptr;
}

void Spares::retire(std::unique_ptr<Cell> cell) {
  const std::lock_guard lock(mutex_);
  retired_.push_back(std::move(cell));
  changed_.notify_one();
}

void Spares::discard_all() {
  wanted_.reset();
  for (Spare& spare : ready_) {
    retired_.push_back(std::move(spare.cell));
  }
  ready_.clear();
}

void Spares::build_one(std::unique_lock<std::mutex>& lock) {
  const Order plan = *wanted_;
  lock.unlock();
  Spare spare{base::Descriptor(::open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC))};
  std::string key;
  try {
    key = plan.encode() + credentials();
    spare.cell = std::make_unique<Cell>(jailer_, plan);
  } catch (const std::system_error&) {
    // The next launch builds its own jail, and reports why it cannot.
    key.clear();
  }
  lock.lock();
  if (key == key_) return ready_.push_back(std::move(spare));
  retired_.push_back(std::move(spare.cell));
  wanted_.reset();
}

void Spares::work(const std::stop_token& stop) {
  const auto is_short = [this] { return wanted_ && ready_.size() < kSpares; };
  const auto has_work = [&] { return is_short() || !retired_.empty(); };
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    if (ready_.empty()) {
      changed_.wait(lock, stop, has_work);
    } else if (!changed_.wait_for(lock, stop, kIdleTime, has_work)) {
      discard_all();
    }
    if (is_short()) build_one(lock);
    std::vector<std::unique_ptr<Cell>> ended = std::exchange(retired_, {});
    lock.unlock();
    ended.clear();
    lock.lock();
  }
}

}  // namespace mantlet::jail
