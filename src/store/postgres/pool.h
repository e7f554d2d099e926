// A bounded set of connections, made when they are needed. While the database is away, one caller
// at a time tries to reach it, and the rest get the last failure in place of a wait of their own.

#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "store/postgres/connection.h"

namespace mantlet::store::postgres {

// Safe to share between threads.
class Pool {
 public:
  // `prepare` is given each new connection.
  Pool(std::string url, std::size_t size, std::function<void(Connection&)> prepare = {});

  // `work` must leave no transaction open. Throws Unavailable.
  void lend(const std::function<void(Connection&)>& work);

  // The first waits for all to come back, and closes them.
  void before_fork();
  void after_fork(bool is_child);

 private:
  // Null if the caller is to connect.
  std::unique_ptr<Connection> take_place();
  std::unique_ptr<Connection> connect();
  void give_back(std::unique_ptr<Connection> connection);

  const std::string url_;
  const std::size_t size_;
  const std::function<void(Connection&)> prepare_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::unique_ptr<Connection>> idle_;
  std::size_t lent_ = 0;
  bool is_forking_ = false;
  // Of the last try to connect, if it failed.
  std::exception_ptr outage_;
  bool is_probing_ = false;
};

}  // namespace mantlet::store::postgres
