#include <utility>

#include "output/filter.h"
#include "output/options.h"

namespace mantlet::output {
namespace {

Json json_of(const Redaction& redaction) {
  Json json = Json::Object{{"ruleId", redaction.rule_id}, {"source", redaction.source}};
  if (!redaction.path.empty()) json.set("path", redaction.path);
  json.set("count", redaction.count);
  return json;
}

}  // namespace

Json Summary::to_json() const {
  constexpr std::array kStatusNames{"allowed", "redacted", "denied"};
  Json json = Json::Object{
      {"status", kStatusNames.at(static_cast<std::size_t>(status))},
      {"contentType", kContentTypeNames.at(static_cast<std::size_t>(content_type))},
      {"bytes", bytes},
  };
  if (max_bytes) json.set("maxBytes", *max_bytes);
  Json::Array list;
  for (const Redaction& redaction : redactions)
    list.push_back(json_of(redaction));
  json.set("redactions", std::move(list));
  if (!denied_rule_id.empty()) json.set("deniedRuleId", denied_rule_id);
  if (!reason_code.empty()) json.set("reasonCode", reason_code);
  if (!message.empty()) json.set("message", message);
  if (untrusted) json.set("untrusted", true);
  return json;
}

}  // namespace mantlet::output
