// The kinds of Unavailable whose message has the database's path, which clients are not shown.

#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "store/store.h"

namespace mantlet::store {

// How many this process has met. Many callers carry on without a word, so they are counted here.
inline std::atomic<std::uint64_t> failures = 0;

struct DatabaseFailure : Unavailable {
  DatabaseFailure(const std::string& message, std::string without_path)
      : Unavailable(message), cause(std::move(without_path)) {
    ++failures;
  }

  // Such as "the disk is full".
  std::string cause;
};

// Of a database server. The message has its address and the role.
struct ServerFailure : DatabaseFailure {
  using DatabaseFailure::DatabaseFailure;
};

// For a decision or a run's error, which a program and its model may read.
inline std::string told_to_guests(const std::exception& failure) {
  const auto* of_server = dynamic_cast<const ServerFailure*>(&failure);
  if (of_server == nullptr) return failure.what();
  return "The store is unavailable: " + of_server->cause + ".";
}

// The connection broke during a commit, and the database could not be asked how that ended.
struct InDoubt : ServerFailure {
  using ServerFailure::ServerFailure;
};

// Waiting will not help: the database refuses the password, say, or is a later Mantlet's.
struct Misconfigured : ServerFailure {
  using ServerFailure::ServerFailure;
};

struct Damaged : DatabaseFailure {
  Damaged(const std::string& path, const std::string& what_was_found)
      : DatabaseFailure("The database " + path + " is damaged: " + what_was_found +
                            ". Mantlet leaves it as it is. Stop what uses it and run `mantlet "
                            "store restore BACKUP`, or see docs/upkeep.md if you have no backup.",
                        "its database is damaged"),
        finding(what_was_found) {}

  std::string finding;
};

}  // namespace mantlet::store
