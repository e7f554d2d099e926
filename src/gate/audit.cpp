#include "gate/audit.h"

#include <algorithm>
#include <charconv>
#include <sstream>
#include <stdexcept>

#include "base/crypto.h"
#include "base/text.h"

namespace mantlet::gate {
namespace {

// A mac is `v1.<key id>.<seal>`.
constexpr std::string_view kFormat = "v1.";
constexpr std::size_t kKeyIdBytes = 4;
constexpr std::size_t kMacLength = kFormat.size() + 2 * kKeyIdBytes + 1 + 64;
constexpr std::size_t kPageRecords = 512;

AuditHead head_of(store::Reader& reader) {
  auto last = reader.last_audit_record();
  return last ? AuditHead{last->sequence, std::move(last->mac)} : AuditHead{};
}

// The sequence is in the text too, so that a record which has been moved says where it belongs.
std::string to_entry_text(std::int64_t sequence, const Json& event) {
  if (event.find("type") == nullptr || event.find("sequence") != nullptr) {
    throw std::logic_error("an event has a type, and no sequence");
  }
  return "{\"sequence\":" + std::to_string(sequence) + ',' + event.dump().substr(1);
}

// A damaged record must not hide the ones after it.
Json to_entry(const store::AuditRecord& record) {
  try {
    Json entry = Json::parse(record.entry);
    entry.set("sequence", record.sequence);
    return entry;
  } catch (const std::invalid_argument&) {
    return Json::Object{{"sequence", record.sequence}, {"type", "unreadable"}};
  }
}

// Gives `SEQUENCE:MAC`, or "" if `text` is neither of a head's spellings.
std::string to_head_text(std::string_view text) {
  try {
    const Json json = Json::parse(text);
    return json.at("sequence").dump() + ':' + json.at("mac").as_string();
  } catch (const std::invalid_argument&) {
    std::istringstream words{std::string(text)};
    std::string first;
    std::string second;
    words >> first >> second;
    return second.empty() ? first : "";
  }
}

}  // namespace

AuditLog::AuditLog(std::string_view secret_key)
    : key_(base::hmac_sha256(secret_key, "mantlet audit v1")),
      label_(std::string(kFormat) +
             base::to_hex(base::hmac_sha256(key_, "key id").substr(0, kKeyIdBytes)) + '.') {}

void AuditLog::append(store::Transaction& transaction, const Json::Array& events) const {
  if (events.empty()) return;
  store::AuditRecord record = transaction.last_audit_record().value_or(store::AuditRecord{});
  for (const Json& event : events) {
    record.entry = to_entry_text(++record.sequence, event);
    record.mac = seal(record.sequence, record.entry, record.mac);
    transaction.append(record);
  }
}

std::string AuditLog::seal(std::int64_t sequence, std::string_view entry,
                           std::string_view previous_mac) const {
  std::string message = std::to_string(sequence);
  message.append("\n").append(previous_mac).append("\n").append(entry);
  return label_ + base::to_hex(base::hmac_sha256(key_, message));
}

bool AuditLog::is_of_another_format(std::string_view mac) const {
  return mac.starts_with('v') && mac.contains('.') && !mac.starts_with(kFormat);
}

bool AuditLog::is_of_another_key(std::string_view mac) const {
  return mac.starts_with(kFormat) && mac.size() == kMacLength && !mac.starts_with(label_);
}

AuditHead AuditHead::parse(std::string_view text) {
  const std::string spelled = to_head_text(text);
  AuditHead head;
  const auto [rest, error] =
      std::from_chars(spelled.data(), spelled.data() + spelled.size(), head.sequence);
  if (error == std::errc{} && *rest == ':') {
    head.mac = rest + 1;
    if (head.sequence == 0 ? head.mac.empty()
                           : head.sequence > 0 && head.mac.size() == kMacLength) {
      return head;
    }
  }
  throw std::invalid_argument("The head is not one that `mantlet audit head` has printed.");
}

std::string AuditHead::text() const {
  return std::to_string(sequence) + ':' + mac;
}

Json AuditHead::to_json() const {
  return Json::Object{{"sequence", sequence}, {"mac", mac}};
}

AuditHead audit_head(store::Store& store) {
  AuditHead head;
  store.read([&](store::Reader& reader) { head = head_of(reader); });
  return head;
}

void scan_audit_records(store::Store& store, std::int64_t after,
                        const std::function<bool(const store::AuditRecord&)>& visit) {
  while (true) {
    std::vector<store::AuditRecord> page;
    store.read([&](store::Reader& reader) { page = reader.audit_records(after, kPageRecords); });
    if (!std::ranges::all_of(page, visit) || page.size() < kPageRecords) return;
    after = page.back().sequence;
  }
}

void read_audit_log(store::Store& store, std::int64_t after,
                    const std::function<void(const Json&)>& visit) {
  scan_audit_records(store, after, [&](const store::AuditRecord& record) {
    visit(to_entry(record));
    return true;
  });
}

std::int64_t start_of_audit_tail(store::Store& store, std::int64_t count) {
  return std::max(audit_head(store).sequence, count) - count;
}

}  // namespace mantlet::gate
