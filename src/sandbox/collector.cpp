#include "sandbox/collector.h"

#include <algorithm>
#include <cstdlib>
#include <format>
#include <map>
#include <mutex>
#include <sstream>
#include <unordered_map>

#include "base/crypto.h"
#include "base/text.h"
#include "objects/transfers.h"
#include "sandbox/collection.h"
#include "sandbox/object_names.h"
#include "sandbox/references.h"

namespace mantlet::sandbox {
namespace {

using store::Durability;
using Keys = std::vector<std::string>;

// Since when each object has been known to be unreferenced. Every pass writes them anew.
class Notes {
 public:
  Notes(objects::Vault& vault, const std::string& installation, std::stop_token stop)
      : vault_(vault), start_(installation + "/unreferenced/"), stop_(std::move(stop)) {
    const auto read_page = [&](const Keys& keys) {
      for (const std::string& key : keys) {
        read(start_ + key);
      }
    };
    vault_.bucket.list(start_, read_page, stop_);
  }

  std::optional<std::int64_t> time_of(const std::string& object) const {
    const auto found = times_.find(object);
    return found == times_.end() ? std::nullopt : std::optional(found->second);
  }

  void add(const std::string& object, std::int64_t time) {
    pending_ += std::format("{} {}\n", time, object);
    if (pending_.size() > kChunkBytes) flush();
  }

  void replace_earlier_ones() {
    flush();
    for (const std::string& name : earlier_) {
      vault_.bucket.remove(name, stop_);
    }
  }

 private:
  static constexpr std::string_view kFormat = "mantlet-unreferenced 1\n";

  // Without one, its objects only wait anew. It is left alone, since it may not be ours.
  void read(const std::string& name) try {
    const std::string text = vault_.get(name, stop_);
    if (!text.starts_with(kFormat)) return;
    earlier_.push_back(name);
    std::istringstream lines(text.substr(kFormat.size()));
    std::int64_t time = 0;
    for (std::string object; lines >> time >> object;) {
      times_[object] = std::max(times_[object], time);
    }
  } catch (const objects::Unreadable&) {  // NOLINT(bugprone-empty-catch): see above.
  }

  void flush() {
    if (pending_.empty()) return;
    vault_.put(start_ + base::to_hex(base::random_bytes(16)),
               std::string(kFormat) + std::exchange(pending_, {}), stop_);
  }

  objects::Vault& vault_;
  std::string start_;
  std::stop_token stop_;
  std::unordered_map<std::string, std::int64_t> times_;
  Keys earlier_;
  std::string pending_;
};

class Pass {
 public:
  Pass(std::shared_ptr<objects::Vault> vault, std::shared_ptr<store::Store> store,
       base::Milliseconds grace, std::stop_token stop)
      : vault_(std::move(vault)),
        store_(std::move(store)),
        grace_ms_(grace.count()),
        stop_(std::move(stop)) {}

  // Returns false if there is nothing to do.
  bool raise_horizon(Collecting when) {
    std::optional<Collection> found;
    const auto find_if_due = [&](store::Reader& reader) {
      found = Collection::find(reader);
      // A time in the future is that of a wrong clock.
      const bool is_recent = found && std::abs(active_at_ - found->active_at) < grace_ms_;
      if (is_recent && when == Collecting::IfDue) found.reset();
    };
    store_->read(find_if_due);
    if (!found) return false;
    store_->write(Durability::Power, [&](store::Transaction& transaction) {
      find_if_due(transaction);
      if (!found) return;
      found->horizon = std::max(found->horizon, cutoff_);
      found->active_at = active_at_;
      found->write(transaction);
      installation_ = found->installation;
    });
    return found.has_value();
  }

  Collected run() {
    const References references = References::find(vault_, store_, [&] { carry_on(); });
    const std::int64_t found_at = base::wall_time_ms();
    collected_.problems = references.problems;
    Notes notes(*vault_, installation_, stop_);
    const std::string start = objects_of(installation_);
    const auto sweep_page = [&](const Keys& keys) {
      for (const std::string& key : keys) {
        carry_on();
        sweep(start + key, references, notes, found_at);
      }
    };
    vault_->bucket.list(start, sweep_page, stop_);
    deletions_.finish();
    for (const auto& [object, cause] : refused_) {
      notes.add(object, cutoff_);
      --collected_.deleted;
      collected_.problems.push_back(std::format("The object {} is not deleted. {}", object, cause));
    }
    notes.replace_earlier_ones();
    show_activity();
    return collected_;
  }

 private:
  void sweep(const std::string& object, const References& references, Notes& notes,
             std::int64_t found_at) {
    const std::optional<ObjectName> name = ObjectName::parse(object);
    if (!name) return;
    if (references.objects.contains(object)) {
      ++collected_.referenced;
      if (name->key_id != vault_->seal.key_id()) ++collected_.under_previous_keys;
      return;
    }
    const bool is_garbage = name->born_at < cutoff_ && name->born_at > references.unknown_through;
    const std::optional<std::int64_t> noted_at = notes.time_of(object);
    if (is_garbage && noted_at && *noted_at <= cutoff_) {
      deletions_.start([this, object](const std::stop_token& stop) { remove(object, stop); });
      ++collected_.deleted;
      return;
    }
    if (is_garbage) notes.add(object, noted_at.value_or(found_at));
    ++collected_.waiting;
  }

  // A few that are locked must not keep all the rest. With more, the credentials are at fault.
  void remove(const std::string& object, const std::stop_token& stop) try {
    vault_->bucket.remove(object, stop);
  } catch (const objects::Forbidden& refusal) {
    constexpr std::size_t kMostRefusals = 100;
    const std::lock_guard lock(refusing_);
    if (refused_.size() == kMostRefusals) throw;
    refused_.emplace(object, refusal.message);
  }

  void carry_on() {
    constexpr std::int64_t kLeastRestMs = 250;
    if (stop_.stop_requested()) throw objects::Unavailable("the server is stopping");
    if (base::wall_time_ms() - active_at_ > std::max(kLeastRestMs, grace_ms_ / 2)) show_activity();
  }

  // So that the other replicas do not begin too.
  void show_activity() {
    active_at_ = base::wall_time_ms();
    store_->write(Durability::Process, [&](store::Transaction& transaction) {
      std::optional<Collection> collection = Collection::find(transaction);
      if (!collection) return;
      collection->active_at = active_at_;
      collection->write(transaction);
    });
  }

  const std::shared_ptr<objects::Vault> vault_;
  const std::shared_ptr<store::Store> store_;
  const std::int64_t grace_ms_;
  const std::stop_token stop_;
  std::int64_t active_at_ = base::wall_time_ms();
  // INVARIANT: the store's horizon is no earlier.
  const std::int64_t cutoff_ = active_at_ - grace_ms_;
  std::string installation_;
  Collected collected_;
  std::mutex refusing_;
  std::map<std::string, std::string> refused_;
  objects::Transfers<void> deletions_;
};

}  // namespace

Collected collect(const std::shared_ptr<objects::Vault>& vault,
                  const std::shared_ptr<store::Store>& store, base::Milliseconds grace,
                  Collecting when, const std::stop_token& stop) {
  Pass pass(vault, store, grace, stop);
  return pass.raise_horizon(when) ? pass.run() : Collected();
}

}  // namespace mantlet::sandbox
