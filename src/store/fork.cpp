#include "store/fork.h"

#include <unistd.h>

#include <mutex>
#include <set>

#include "store/sql/sql_store.h"

namespace mantlet::store {
namespace {

struct Registry {
  std::mutex mutex;
  std::set<SqlStore*> stores;
  pid_t forking_process = 0;
};

// Never destroyed, since a store may outlive the statics.
Registry& registry() {
  static auto* const kRegistry = new Registry;
  return *kRegistry;
}

}  // namespace

void enrol_for_forks(SqlStore& store) {
  const std::lock_guard lock(registry().mutex);
  registry().stores.insert(&store);
}

void withdraw_from_forks(SqlStore& store, const std::function<void()>& close) {
  const std::lock_guard lock(registry().mutex);
  close();
  registry().stores.erase(&store);
}

void before_fork() {
  registry().mutex.lock();
  registry().forking_process = ::getpid();
  for (SqlStore* store : registry().stores) {
    store->before_fork();
  }
}

void after_fork() {
  for (SqlStore* store : registry().stores) {
    store->after_fork(::getpid() != registry().forking_process);
  }
  registry().mutex.unlock();
}

}  // namespace mantlet::store
