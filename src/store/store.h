// Durable state. A store only keeps records: what they mean is the gate's and the runs' business,
// so that every kind of database behaves alike. Times are milliseconds since 1970.

#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace mantlet::store {

// The message names the database and the cause, such as a full disk or a lock.
struct Unavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline constexpr std::string_view kInMemory = ":memory:";
inline constexpr std::int64_t kForever = std::numeric_limits<std::int64_t>::max();

struct ApprovalRecord {
  std::string id;
  // Names the exact call.
  std::string call_key;
  // Names the other calls that it covers, if there are any.
  std::string scope_key;
  std::string run_id;
  std::string status;
  std::int64_t created_at = 0;
  std::int64_t expires_at = 0;
  std::string body;
  std::string tenant;
};

struct RunRecord {
  std::string id;
  std::string status;
  // How many times it has been saved.
  std::int64_t attempt = 0;
  std::int64_t created_at = 0;
  std::int64_t expires_at = 0;
  // What people are shown.
  std::string body;
  // What a resume needs. A list leaves it out.
  std::string state;
  std::string tenant;
};

// A part of a run's history. Steps are only ever added, and go with their run.
struct StepRecord {
  // Later steps of a run have greater ones, from 1.
  std::int64_t position = 0;
  std::string body;
};

// A token, a sandbox, a snapshot or the like. Its key is `kind` and `id`.
struct Resource {
  std::string kind;
  std::string id;
  std::string tenant;
  std::string name;
  std::string status;
  std::int64_t created_at = 0;
  std::int64_t expires_at = kForever;
  std::string body;
  // The store sets it: later resources have greater ones, and none is used twice.
  std::int64_t position = 0;
};

struct AuditRecord {
  // From 1.
  std::int64_t sequence = 0;
  std::string entry;
  std::string mac;
};

// Selects records, newest first. An empty text selects all.
struct Query {
  std::string status;
  // These three are for approvals.
  std::string run_id;
  std::string call_key;
  std::string scope_key;
  // Bounds on `expires_at`: above the first, and at most the second. The defaults select all.
  std::int64_t expires_after = 0;
  std::int64_t expires_by = kForever;
  // The id that ended the page before.
  std::string after_id;
  std::size_t limit = 100;
  // The empty text selects the records that have no tenant.
  std::optional<std::string> tenant;
};

// Selects resources of one kind, newest first, as Query does other records.
struct ResourceQuery {
  std::string kind;
  std::optional<std::string> tenant;
  std::string name;
  std::string status;
  std::int64_t expires_after = 0;
  std::int64_t expires_by = kForever;
  // Either names the resource that ended the page before. Only its position outlives an erasure.
  std::string after_id;
  std::size_t limit = 100;
  std::optional<std::int64_t> after_position;
  // For a queue: the first to expire comes first, and then the oldest. It has no later pages.
  bool is_soonest_first = false;
};

class Reader {
 public:
  virtual ~Reader() = default;

  // A cell is a small value that expires: a counter, a history, a breaker or a set of labels.
  virtual std::optional<std::string> cell(std::string_view key, std::int64_t now) = 0;

  virtual std::optional<ApprovalRecord> approval(std::string_view id) = 0;
  virtual std::vector<ApprovalRecord> approvals(const Query& query) = 0;

  virtual std::optional<RunRecord> run(std::string_view id) = 0;
  virtual std::vector<RunRecord> runs(const Query& query) = 0;

  // In order, from the first whose position is above `after`.
  virtual std::vector<StepRecord> steps(std::string_view run_id, std::int64_t after,
                                        std::size_t limit) = 0;
  // Its position, or 0.
  virtual std::int64_t last_step(std::string_view run_id) = 0;

  virtual std::optional<Resource> resource(std::string_view kind, std::string_view id) = 0;
  virtual std::vector<Resource> resources(const ResourceQuery& query) = 0;

  // How many a query selects, on all its pages.
  virtual std::int64_t count_approvals(const Query& query) = 0;
  virtual std::int64_t count_runs(const Query& query) = 0;
  virtual std::int64_t count_resources(const ResourceQuery& query) = 0;

  virtual std::optional<AuditRecord> last_audit_record() = 0;
  // In order, from the first whose sequence is above `after`.
  virtual std::vector<AuditRecord> audit_records(std::int64_t after, std::size_t limit) = 0;
};

// INVARIANT: nobody, in any process, changes what a transaction has read before it ends.
class Transaction : public Reader {
 public:
  // A hint that these runs and their approvals will be read, which can save round trips.
  virtual void read_ahead(const std::vector<std::string>& /*run_ids*/) {}

  virtual void put_cell(std::string_view key, std::string_view value, std::int64_t expires_at) = 0;
  virtual void erase_cell(std::string_view key) = 0;
  virtual void put(const ApprovalRecord& approval) = 0;
  virtual void erase_approval(std::string_view id) = 0;
  virtual void put(const RunRecord& run) = 0;
  virtual void append_step(std::string_view run_id, std::string_view body) = 0;
  // With its steps.
  virtual void erase_run(std::string_view id) = 0;
  virtual void put(const Resource& resource) = 0;
  virtual void erase_resource(std::string_view kind, std::string_view id) = 0;
  virtual void append(const AuditRecord& record) = 0;
  // Those whose sequence is at most `last`.
  virtual void erase_audit_records(std::int64_t last) = 0;
};

enum class Durability {
  // Survives a crash of the process.
  Process,
  // Survives a loss of power too, at the cost of a sync. For what must not be spent twice.
  Power,
};

// A sign of life, which ends with this object or with its process.
class Hold {
 public:
  virtual ~Hold() = default;
};

// Safe to share between threads. Its functions block, and throw Unavailable.
class Store {
 public:
  virtual ~Store() = default;

  // `work` must not read or write through the store again.
  virtual void read(const std::function<void(Reader&)>& work) = 0;

  // Commits all that `work` did, or nothing if it throws. Writers that come together share one
  // commit, so `work` may run on another's thread. A read or write within `work` is part of its
  // transaction, and as durable as that is. Only InDoubt (failures.h) leaves the outcome open.
  virtual void write(Durability durability, const std::function<void(Transaction&)>& work) = 0;

  // `token` is positive, and random. These two may be called within a read or write. PostgreSQL
  // cannot tell a dead process from a broken connection, so there every token counts as held.
  virtual std::unique_ptr<Hold> hold(std::int64_t token) = 0;
  virtual bool is_held(std::int64_t token) = 0;

  // Writes all that is committed to a new SQLite file, for its owner alone. Writers go on
  // meanwhile.
  virtual void back_up(const std::string& path) = 0;
  // Reads the whole database, and returns the damage that it finds.
  virtual std::vector<std::string> check() = 0;

  // "sqlite", "postgresql" or "memory".
  virtual std::string_view kind() const = 0;
};

// `location` is the path of an SQLite file, a PostgreSQL URL or kInMemory. Its tables are created
// or migrated.
std::shared_ptr<Store> open(const std::string& location);

}  // namespace mantlet::store
