#pragma once

#include "store/sql/session.h"
#include "store/store.h"

namespace mantlet::store {

// The records in SQL tables, for the length of one transaction.
class Tables : public Transaction {
 public:
  explicit Tables(Session& session) : session_(session) {}

  std::optional<std::string> cell(std::string_view key, std::int64_t now) override;
  std::optional<ApprovalRecord> approval(std::string_view id) override;
  std::vector<ApprovalRecord> approvals(const Query& query) override;
  std::optional<RunRecord> run(std::string_view id) override;
  std::vector<RunRecord> runs(const Query& query) override;
  std::vector<StepRecord> steps(std::string_view run_id, std::int64_t after,
                                std::size_t limit) override;
  std::int64_t last_step(std::string_view run_id) override;
  std::optional<Resource> resource(std::string_view kind, std::string_view id) override;
  std::vector<Resource> resources(const ResourceQuery& query) override;
  std::int64_t count_approvals(const Query& query) override;
  std::int64_t count_runs(const Query& query) override;
  std::int64_t count_resources(const ResourceQuery& query) override;
  std::optional<AuditRecord> last_audit_record() override;
  std::vector<AuditRecord> audit_records(std::int64_t after, std::size_t limit) override;

  void put_cell(std::string_view key, std::string_view value, std::int64_t expires_at) override;
  void erase_cell(std::string_view key) override;
  void put(const ApprovalRecord& approval) override;
  void erase_approval(std::string_view id) override;
  void put(const RunRecord& run) override;
  void append_step(std::string_view run_id, std::string_view body) override;
  void erase_run(std::string_view id) override;
  void put(const Resource& resource) override;
  void erase_resource(std::string_view kind, std::string_view id) override;
  void append(const AuditRecord& record) override;
  void erase_audit_records(std::int64_t last) override;

  std::int64_t cells_written() const { return cells_written_; }
  void erase_expired_cells(std::int64_t at_most);

 protected:
  // With their state.
  std::vector<RunRecord> runs_where(std::string_view condition, const Parameters& parameters);

  // The sweep of expired cells goes by these.
  void note_cell_read(std::int64_t now) { now_ = now; }
  void note_cell_written() { ++cells_written_; }

 private:
  Session& session_;
  std::int64_t cells_written_ = 0;
  // By the caller's clock, when it last read a cell.
  std::int64_t now_ = 0;
};

}  // namespace mantlet::store
