// The index is named in every statement. A planner cannot know that nearly all records have
// expired, and would often read them all.

#include "store/sql/listing.h"

#include <algorithm>
#include <array>
#include <format>
#include <utility>

namespace mantlet::store {
namespace {

// Sorting this many rows takes less than a millisecond.
constexpr std::int64_t kFewRows = 1000;

struct Filter {
  void require(std::string_view condition, Parameters::value_type parameter) {
    sql.append(" AND ").append(condition);
    parameters.push_back(parameter);
  }

  void require_common(const auto& query) {
    if (query.tenant) require("tenant = ?", *query.tenant);
    if (query.expires_after != 0) require("expires_at > ?", query.expires_after);
    if (query.expires_by != kForever) require("expires_at <= ?", query.expires_by);
  }

  std::string sql = "true";
  Parameters parameters;
};

// The most selective comes first.
std::array<std::pair<std::string_view, std::string_view>, 4> text_columns(const Query& query) {
  return {{{"call_key", query.call_key},
           {"run_id", query.run_id},
           {"scope_key", query.scope_key},
           {"status", query.status}}};
}

Filter filter_of(const Query& query) {
  Filter filter;
  for (const auto& [column, wanted] : text_columns(query)) {
    if (!wanted.empty()) filter.require(std::string(column) + " = ?", wanted);
  }
  filter.require_common(query);
  return filter;
}

Filter filter_of(const ResourceQuery& query) {
  Filter filter;
  filter.require("kind = ?", query.kind);
  filter.require_common(query);
  if (!query.name.empty()) filter.require("name = ?", query.name);
  if (!query.status.empty()) filter.require("status = ?", query.status);
  return filter;
}

std::int64_t count_rows(Session& session, std::string_view table, std::string_view index,
                        const Filter& filter) {
  const std::string select =
      std::format("SELECT count(*) FROM {} {}", session.through(table, index), filter.sql);
  return session.integer(select, filter.parameters);
}

std::string best_index(Session& session, std::string_view table, const Query& query,
                       const Filter& filter) {
  for (const auto& [column, wanted] : text_columns(query)) {
    if (column != "status" && !wanted.empty()) return std::string(column);
  }
  const std::string stem = query.status.empty() ? "" : "status_";
  if (query.tenant) return "tenant_" + stem + "age";
  if (query.expires_after == 0 && query.expires_by == kForever) return stem + "age";

  // A few rows are best found by their expiry and sorted. Many are soon met in order of age.
  const std::string count =
      std::format("SELECT count(*) FROM (SELECT 1 FROM {} {} LIMIT {}) AS few",
                  session.through(table, stem + "expiry"), filter.sql, kFewRows);
  return stem + (session.integer(count, filter.parameters) < kFewRows ? "expiry" : "age");
}

std::string_view best_index(const ResourceQuery& query) {
  if (query.is_soonest_first) return "expiry";
  if (!query.name.empty()) return "name";
  if (query.expires_by != kForever) return "expiry";
  if (query.tenant) return query.status.empty() ? "tenant" : "tenant_status";
  return query.status.empty() ? "age" : "status";
}

}  // namespace

std::int64_t as_limit(std::size_t limit) {
  return static_cast<std::int64_t>(std::min<std::size_t>(limit, kForever));
}

void list(Session& session, std::string_view table, std::string_view columns, const Query& query,
          const Visit& visit) {
  Filter filter = filter_of(query);
  const std::string index = best_index(session, table, query, filter);
  if (!query.after_id.empty()) {
    filter.require(
        std::format("(created_at, position) < (SELECT created_at, position FROM {} WHERE id = ?)",
                    table),
        query.after_id);
  }
  filter.parameters.emplace_back(as_limit(query.limit));
  const std::string select =
      std::format("SELECT {} FROM {} {} ORDER BY created_at DESC, position DESC LIMIT +?", columns,
                  session.through(table, index), filter.sql);
  session.query(select, filter.parameters, visit);
}

void list_resources(Session& session, std::string_view columns, const ResourceQuery& query,
                    const Visit& visit) {
  Filter filter = filter_of(query);
  if (query.after_position) filter.require("position < ?", *query.after_position);
  if (!query.after_id.empty()) {
    filter.require("position < (SELECT position FROM resources WHERE kind = ?1 AND id = ?)",
                   query.after_id);
  }
  filter.parameters.emplace_back(as_limit(query.limit));
  const std::string_view order = query.is_soonest_first ? "expires_at, position" : "position DESC";
  const std::string select =
      std::format("SELECT {} FROM {} {} ORDER BY {} LIMIT +?", columns,
                  session.through("resources", best_index(query)), filter.sql, order);
  session.query(select, filter.parameters, visit);
}

// Each of these indexes ends with the expiry, so no row is read.
std::int64_t count(Session& session, std::string_view table, const Query& query) {
  const auto columns = text_columns(query);
  const auto* first =
      std::ranges::find_if(columns, [](const auto& each) { return !each.second.empty(); });
  const std::string_view column = first == columns.end() ? "expiry" : first->first;
  return count_rows(session, table, column == "status" ? "status_expiry" : column,
                    filter_of(query));
}

std::int64_t count(Session& session, const ResourceQuery& query) {
  return count_rows(session, "resources", best_index(query), filter_of(query));
}

}  // namespace mantlet::store
