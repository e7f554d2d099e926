// Erases what has outlived its retention.

#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>
#include <thread>

#include "api/upkeep/retention.h"
#include "gate/journal.h"

namespace mantlet::api {

struct Pruned {
  std::int64_t runs = 0;
  std::int64_t approvals = 0;
  std::int64_t audit_entries = 0;
};

enum class Pruning { Erase, OnlyCount };

// It writes in short transactions, and rests between them. Throws store::Unavailable.
Pruned prune(const gate::Journal& journal, const Retention& retention, Pruning mode,
             const std::stop_token& stop = {});

// Whether the store lacks the run `id` and retention may be why, given that it began after `time`.
bool may_have_been_pruned(store::Reader& reader, const std::string& id, std::int64_t time);

// Prunes on a thread of its own, for as long as it lives.
class Pruner {
 public:
  using Log = std::function<void(const std::string&)>;

  Pruner(const gate::Journal& journal, const Retention& retention, Log log);

 private:
  std::jthread thread_;
};

}  // namespace mantlet::api
