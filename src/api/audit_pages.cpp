#include "api/audit_pages.h"

#include <algorithm>
#include <charconv>

#include "api/guard.h"
#include "api/paging.h"
#include "gate/audit.h"

namespace mantlet::api {
namespace {

using document::Node;

std::int64_t read_sequence(const Node& node) {
  const std::string& text = node.text();
  std::int64_t sequence = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), sequence);
  if (problem != std::errc() || end != text.data() + text.size() || sequence < 0) {
    node.fail("Give the sequence of an entry, or 0.");
  }
  return sequence;
}

// Those with a sequence above `after`, and at most `last`.
Json::Array entries_between(store::Store& store, std::int64_t after, std::int64_t last) {
  Json::Array entries;
  gate::scan_audit_records(store, after, [&](const store::AuditRecord& record) {
    if (record.sequence > last) return false;
    entries.push_back(
        with_defaults(Json::Object{{"sequence", record.sequence}}, Json::parse(record.entry)));
    return true;
  });
  return entries;
}

Json page_of(Json::Array entries, bool has_more, std::int64_t next) {
  Json page = Json::Object{{"items", std::move(entries)}};
  if (has_more) page.set("nextPageToken", std::to_string(next));
  return page;
}

}  // namespace

Json audit_page(store::Store& store, const Node& input) {
  const auto page_size = input.find("pageSize");
  const std::int64_t size = page_size ? page_size->integer(1, kMaxPageSize) : kDefaultPageSize;
  const std::int64_t head = gate::audit_head(store).sequence;
  const auto token = input.find("pageToken").transform(read_sequence);

  if (const auto start = input.find("after").transform(read_sequence)) {
    const std::int64_t after = std::min(token.value_or(*start), head);
    return page_of(entries_between(store, after, after + size), after + size < head, after + size);
  }
  const std::int64_t last = std::min(token.value_or(head), head);
  const std::int64_t after = std::max<std::int64_t>(last - size, 0);
  Json::Array entries = entries_between(store, after, last);
  std::ranges::reverse(entries);
  return page_of(std::move(entries), after > 0, after);
}

}  // namespace mantlet::api
