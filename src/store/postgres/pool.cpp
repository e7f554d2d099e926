#include "store/postgres/pool.h"

namespace mantlet::store::postgres {
namespace {

using namespace std::chrono_literals;

// Long enough for a connection that succeeds.
constexpr auto kWaitForProbe = 500ms;

}  // namespace

Pool::Pool(std::string url, std::size_t size, std::function<void(Connection&)> prepare)
    : url_(std::move(url)), size_(size), prepare_(std::move(prepare)) {}

void Pool::lend(const std::function<void(Connection&)>& work) {
  std::unique_ptr<Connection> connection = take_place();
  try {
    if (!connection) connection = connect();
    work(*connection);
  } catch (...) {
    give_back(std::move(connection));
    throw;
  }
  give_back(std::move(connection));
}

std::unique_ptr<Connection> Pool::take_place() {
  std::unique_lock lock(mutex_);
  while (is_forking_ || is_probing_ || lent_ == size_) {
    if (!is_probing_) {
      changed_.wait(lock);
    } else if (!changed_.wait_for(lock, kWaitForProbe, [this] { return !is_probing_; })) {
      std::rethrow_exception(outage_);
    }
  }
  ++lent_;
  while (!idle_.empty()) {
    std::unique_ptr<Connection> connection = std::move(idle_.back());
    idle_.pop_back();
    if (!connection->was_closed()) return connection;
  }
  if (outage_) {
    is_probing_ = true;
    changed_.notify_all();
  }
  return nullptr;
}

std::unique_ptr<Connection> Pool::connect() {
  std::unique_ptr<Connection> connection;
  std::exception_ptr failure;
  try {
    connection = std::make_unique<Connection>(url_);
    if (prepare_) prepare_(*connection);
  } catch (...) {
    failure = std::current_exception();
  }
  const std::lock_guard lock(mutex_);
  outage_ = failure;
  is_probing_ = false;
  changed_.notify_all();
  if (failure) std::rethrow_exception(failure);
  return connection;
}

void Pool::give_back(std::unique_ptr<Connection> connection) {
  const std::lock_guard lock(mutex_);
  if (connection && !connection->has_failed()) {
    idle_.push_back(std::move(connection));
  } else if (connection) {
    // The others have probably met the same fate, and each would cost a caller a wait.
    idle_.clear();
  }
  --lent_;
  changed_.notify_all();
}

void Pool::before_fork() {
  std::unique_lock lock(mutex_);
  is_forking_ = true;
  changed_.wait(lock, [this] { return lent_ == 0; });
  idle_.clear();
  lock.release();
}

void Pool::after_fork(bool is_child) {
  // It counts waiters that the child does not have.
  if (is_child) std::construct_at(&changed_);
  is_forking_ = false;
  mutex_.unlock();
  changed_.notify_all();
}

}  // namespace mantlet::store::postgres
