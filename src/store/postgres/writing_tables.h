// The tables during a write, with as few round trips as may be, since every other writer is
// waiting.

#pragma once

#include <map>
#include <set>

#include "store/postgres/backlog.h"
#include "store/postgres/recollection.h"
#include "store/sql/tables.h"

namespace mantlet::store::postgres {

// For what goes into an index. The database's own refusal would come late, and fail all who share
// the commit.
void check_length(std::string_view what, std::string_view name);

class WritingTables final : public Tables {
 public:
  WritingTables(Connection& connection, Backlog& backlog, Recollection& recollection)
      : Tables(backlog), connection_(connection), backlog_(backlog), recollection_(recollection) {}

  void read_ahead(const std::vector<std::string>& run_ids) override;
  std::optional<RunRecord> run(std::string_view id) override;
  std::vector<ApprovalRecord> approvals(const Query& query) override;
  std::optional<std::string> cell(std::string_view key, std::int64_t now) override;
  std::optional<AuditRecord> last_audit_record() override;

  void put_cell(std::string_view key, std::string_view value, std::int64_t expires_at) override;
  void erase_cell(std::string_view key) override;
  void append_step(std::string_view run_id, std::string_view body) override;
  void erase_run(std::string_view id) override;
  void append(const AuditRecord& record) override;
  void erase_audit_records(std::int64_t last) override;

  void put(const ApprovalRecord& approval) override;
  void put(const RunRecord& run) override;
  void put(const Resource& resource) override;

  // If `work` throws, only what it did is undone.
  void write_part(const std::function<void()>& work);

 private:
  void fetch(std::vector<std::string> keys);

  Connection& connection_;
  Backlog& backlog_;
  Recollection& recollection_;
  // These two have been read ahead, and not changed since.
  std::map<std::string, std::optional<RunRecord>, std::less<>> runs_;
  std::set<std::string> runs_without_approvals_;
  bool has_fetched_ = false;
  // Until then, every cell in the backlog is known.
  bool has_undone_ = false;
};

}  // namespace mantlet::store::postgres
