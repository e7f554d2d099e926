#include "output/redactor.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <stdexcept>

#include "base/text.h"

namespace mantlet::output {
namespace {

constexpr std::string_view kBuiltIn = "built_in_secret";
constexpr std::string_view kConfigured = "configured_secret";
constexpr std::size_t kMaxListedPlaces = 100;
constexpr std::size_t kMaxShownPathBytes = 200;
// A long replacement for a short match multiplies the size.
constexpr std::size_t kMaxGrowthBytes = 256 << 20;

void count(std::vector<Hit>& hits, std::string_view rule_id, std::string_view source) {
  const auto same = [&](const Hit& hit) { return hit.rule_id == rule_id && hit.source == source; };
  if (const auto hit = std::ranges::find_if(hits, same); hit != hits.end()) {
    ++hit->count;
  } else {
    hits.push_back({rule_id, source});
  }
}

// Overwrites each finding, so that everything else keeps its place.
void cover(std::optional<Rewritten>& masked, std::string_view original,
           const std::vector<Finding>& findings, std::string_view source, char filler) {
  for (const auto& [begin, end, rule_id] : findings) {
    if (!masked) masked = Rewritten{std::string(original)};
    masked->text.replace(begin, end - begin, end - begin, filler);
    count(masked->hits, rule_id, source);
  }
}

// A text that several rules change in turn.
class Draft {
 public:
  explicit Draft(std::string_view original) : original_(original) {}

  std::string_view text() const { return changed_ ? changed_->text : original_; }
  std::optional<Rewritten> finish() && { return std::move(changed_); }

  void replace(const std::vector<Finding>& findings, std::string_view source,
               std::string_view replacement) {
    if (findings.empty()) return;
    const std::string_view before = text();
    const std::size_t most = before.size() + findings.size() * replacement.size();
    if (most > original_.size() + kMaxGrowthBytes) {
      throw std::runtime_error("The output is too large once it is redacted.");
    }
    if (!changed_) changed_.emplace();
    std::string after;
    after.reserve(most);
    std::size_t copied = 0;
    for (const Finding& finding : findings) {
      after.append(before, copied, finding.begin - copied).append(replacement);
      copied = finding.end;
      count(changed_->hits, finding.rule_id, source);
    }
    after.append(before, copied);
    changed_->text = std::move(after);
  }

 private:
  std::string_view original_;
  std::optional<Rewritten> changed_;
};

}  // namespace

Redactor::Step::Step(Redactor& redactor, std::string_view key, std::string_view shown_key)
    : redactor_(redactor) {
  redactor.path_.push_back({key, shown_key});
}

Redactor::Step::Step(Redactor& redactor, std::size_t index) : redactor_(redactor) {
  redactor.path_.push_back({.index = index});
}

bool Redactor::Place::is(const std::string& name) const {
  return index ? std::to_string(*index) == name : key == name;
}

std::vector<Finding> Redactor::find_known_secrets(std::string_view text) const {
  std::vector<Finding> found;
  for (const std::string& secret : options_.secrets) {
    for (std::size_t at = 0; at + secret.size() <= text.size();) {
      // Unlike string_view::find, memmem is linear.
      const void* match = memmem(&text[at], text.size() - at, secret.data(), secret.size());
      if (match == nullptr) break;
      const auto begin = static_cast<std::size_t>(static_cast<const char*>(match) - text.data());
      at = begin + secret.size();
      found.push_back({begin, at, "configured-secret"});
    }
  }
  return merge_overlaps(std::move(found));
}

std::optional<Rewritten> Redactor::rewrite(std::string_view text) {
  Draft draft(text);
  if (!options_.secrets.empty()) draft.replace(find_known_secrets(text), kConfigured, kRedacted);
  for (const auto& rule : options_.patterns) {
    const auto matches = rule.target.find_all(draft.text(), budget_);
    if (!matches) throw_undecided(rule.id);
    std::vector<Finding> findings;
    findings.reserve(matches->size());
    for (const pattern::Match& match : *matches)
      findings.push_back({match.begin, match.end, rule.id});
    draft.replace(findings, "pattern", rule.replacement);
  }
  if (options_.redact_built_in_secrets)
    draft.replace(find_secrets(draft.text()), kBuiltIn, kRedacted);
  return std::move(draft).finish();
}

std::optional<Rewritten> Redactor::mask(std::string_view bytes) const {
  std::optional<Rewritten> masked;
  cover(masked, bytes, find_known_secrets(bytes), kConfigured, '*');
  if (options_.redact_built_in_secrets) cover(masked, bytes, find_secrets(bytes), kBuiltIn, '*');
  return masked;
}

std::optional<Rewritten> Redactor::mask_in_base64(std::string_view encoded) const {
  // A shorter one turns up in large images by chance.
  constexpr std::size_t kShortestWithin = 8;
  const std::size_t shortest = std::min({kShortestWithin, encoded.find('='), encoded.size()});
  std::vector<Finding> findings = find_known_secrets(encoded);
  std::erase_if(findings, [&](const Finding& found) { return found.end - found.begin < shortest; });
  std::optional<Rewritten> masked;
  cover(masked, encoded, findings, kConfigured, 'A');
  return masked;
}

std::optional<Rewritten> Redactor::replacement_here(std::optional<std::string_view> string) const {
  if (path_.empty()) return std::nullopt;
  for (const auto& rule : options_.paths) {
    if (rule.target.size() == path_.size() && leads_here(rule.target)) {
      return Rewritten{rule.replacement, {{rule.id, "path"}}};
    }
  }
  const Place& here = path_.back();
  if (here.index) return std::nullopt;
  for (const auto& rule : options_.fields) {
    if (rule.target == here.key) return Rewritten{rule.replacement, {{rule.id, "field"}}};
  }
  if (options_.redact_built_in_secrets && string && is_secret_member(here.key, *string)) {
    return Rewritten{std::string(kRedacted), {{kAssignmentRule, kBuiltIn}}};
  }
  return std::nullopt;
}

bool Redactor::leads_here(const std::vector<std::string>& path) const {
  return path.size() >= path_.size() &&
         std::equal(path_.begin(), path_.end(), path.begin(), std::mem_fn(&Place::is));
}

bool Redactor::is_on_a_path() const {
  return std::ranges::any_of(options_.paths,
                             [&](const auto& rule) { return leads_here(rule.target); });
}

std::string Redactor::shown_path() const {
  std::string path;
  for (const Place& place : path_) {
    if (&place != path_.data()) path += '.';
    path +=
        place.index ? std::to_string(*place.index) : place.shown_key.substr(0, kMaxShownPathBytes);
    if (path.size() > kMaxShownPathBytes)
      return base::to_bounded_utf8(path, kMaxShownPathBytes) + "…";
  }
  return path;
}

void Redactor::record(const Rewritten& rewritten) {
  for (const Hit& hit : rewritten.hits) {
    if (redactions_.size() < kMaxListedPlaces) {
      redactions_.push_back({std::string(hit.rule_id), hit.source, shown_path(), hit.count});
      continue;
    }
    const auto totals = std::span(redactions_).subspan(kMaxListedPlaces);
    const auto total = std::ranges::find_if(totals, [&](const Redaction& redaction) {
      return redaction.rule_id == hit.rule_id && redaction.source == hit.source;
    });
    if (total == totals.end()) {
      redactions_.push_back({std::string(hit.rule_id), hit.source, "", hit.count});
    } else {
      total->count += hit.count;
    }
  }
}

void make_distinct(std::span<std::string* const> changed, std::span<const std::string> unchanged) {
  std::set<std::string> taken(unchanged.begin(), unchanged.end());
  // Assigning to this key would set an object's prototype.
  taken.insert("__proto__");
  std::map<std::string, std::size_t> repeats;
  for (std::string* key : changed) {
    const std::string plain = *key;
    while (!taken.insert(*key).second)
      *key = plain + " (" + std::to_string(++repeats[plain] + 1) + ")";
  }
}

}  // namespace mantlet::output
