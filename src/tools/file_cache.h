#pragma once

#include <map>
#include <mutex>
#include <string>

#include "jail/paths.h"

namespace mantlet::tools {

// Remembers what was computed from a file, until that file changes. Safe to share between threads.
template <typename Value>
class FileCache {
 public:
  Value get(const std::string& key, const jail::FileIdentity& identity, const auto& compute) {
    std::unique_lock lock(mutex_);
    const auto found = entries_.find(key);
    if (found != entries_.end() && found->second.first == identity) return found->second.second;
    lock.unlock();
    Value value = compute();
    lock.lock();
    if (entries_.size() >= kMaxEntries) entries_.clear();
    entries_.insert_or_assign(key, std::pair(identity, value));
    return value;
  }

 private:
  static constexpr std::size_t kMaxEntries = 1024;

  std::mutex mutex_;
  std::map<std::string, std::pair<jail::FileIdentity, Value>> entries_;
};

}  // namespace mantlet::tools
