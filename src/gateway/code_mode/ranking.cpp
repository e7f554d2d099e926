// BM25, in which a word of a tool's name counts for more than one of its description.

#include "gateway/code_mode/ranking.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include "base/text.h"

namespace mantlet::gateway::code_mode {
namespace {

constexpr double kNameWeight = 4;
constexpr double kGroupWeight = 2;
constexpr double kArgumentWeight = 0.5;
// For a word that only starts like the one that was asked for, as `repository` does like `repo`.
constexpr double kPrefixWeight = 0.4;
constexpr std::size_t kLeastPrefixBytes = 3;
// BM25's k1 and b.
constexpr double kSaturation = 1.5;
constexpr double kLengthPenalty = 0.5;
// Above any sum of words' scores.
constexpr double kNamedScore = 1e6;
constexpr std::size_t kMaxIndexedBytes = 4000;

constexpr auto kStopWords = std::to_array<std::string_view>(
    {"a", "an", "and", "for", "i", "in", "is", "it", "me", "my", "of", "on", "or", "the", "to"});

bool is_upper(char c) {
  return c >= 'A' && c <= 'Z';
}

bool is_lower(char c) {
  return c >= 'a' && c <= 'z';
}

bool is_word_part(char c) {
  return is_upper(c) || is_lower(c) || (c >= '0' && c <= '9') || (c & 0x80) != 0;
}

// Enough for `create`, `creates`, `created` and `creating` to meet, or `query` and `queries`.
std::string stem_of(std::string word) {
  constexpr std::size_t kLeastStemBytes = 3;
  const auto strip = [&](std::string_view suffix) {
    const bool fits = word.ends_with(suffix) && word.size() >= suffix.size() + kLeastStemBytes;
    if (fits) word.resize(word.size() - suffix.size());
    return fits;
  };
  if (strip("ies")) return word + 'y';
  if (!word.ends_with("ss")) strip("s");
  if (!strip("ing") && !strip("ed")) strip("e");
  return word;
}

// Chinese and Japanese put no spaces between words, so each of their characters stands alone.
bool is_ideographic(char32_t code) {
  return code >= 0x2E80 && code <= 0x9FFF;
}

std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words;
  std::string word;
  const auto end_word = [&] {
    std::string lowercase = base::to_lowercase(std::exchange(word, {}));
    if (lowercase.empty() || std::ranges::contains(kStopWords, lowercase)) return;
    words.push_back(stem_of(std::move(lowercase)));
  };
  for (text = text.substr(0, kMaxIndexedBytes); !text.empty();) {
    const base::CodePoint point = base::first_code_point(text);
    const bool starts_hump = is_upper(text.front()) && !word.empty() && is_lower(word.back());
    if (starts_hump || !is_word_part(text.front()) || is_ideographic(point.code)) end_word();
    if (is_word_part(text.front())) word += text.substr(0, point.size);
    if (is_ideographic(point.code)) end_word();
    text.remove_prefix(point.size);
  }
  end_word();
  return words;
}

class Document {
 public:
  explicit Document(const Entry& entry) {
    add(entry.name, kNameWeight);
    add(entry.group, kGroupWeight);
    add(entry.description, 1);
    const Json& arguments = mcp::member(entry.input_schema, "properties");
    if (!arguments.is_object()) return;
    for (const auto& [name, schema] : arguments.as_object()) {
      add(name, kArgumentWeight);
      add(mcp::text_member(schema, "description"), kArgumentWeight);
    }
  }

  double length() const { return length_; }

  double frequency_of(const std::string& word) const {
    double frequency = 0;
    for (auto at = weights_.lower_bound(word); at != weights_.end(); ++at) {
      const bool is_same = at->first == word;
      if (!is_same && (word.size() < kLeastPrefixBytes || !at->first.starts_with(word))) break;
      frequency += is_same ? at->second : kPrefixWeight * at->second;
    }
    return frequency;
  }

 private:
  void add(std::string_view text, double weight) {
    for (std::string& word : words_of(text)) {
      weights_[std::move(word)] += weight;
      length_ += weight;
    }
  }

  std::map<std::string, double> weights_;
  double length_ = 0;
};

void add_scores(const std::vector<Document>& documents, const std::string& word,
                std::vector<double>& scores) {
  std::vector<double> frequencies;
  double total_length = 0;
  for (const Document& document : documents) {
    frequencies.push_back(document.frequency_of(word));
    total_length += document.length();
  }
  const auto all = static_cast<double>(documents.size());
  const double having = all - static_cast<double>(std::ranges::count(frequencies, 0.0));
  const double rarity = std::log(1 + (all - having + 0.5) / (having + 0.5));
  for (std::size_t at = 0; at < documents.size(); ++at) {
    if (frequencies[at] == 0) continue;
    const double relative_length = documents[at].length() * all / total_length;
    const double damping = kSaturation * (1 - kLengthPenalty + kLengthPenalty * relative_length);
    scores[at] += rarity * frequencies[at] / (frequencies[at] + damping);
  }
}

}  // namespace

std::vector<const Entry*> rank(const std::vector<Entry>& entries, std::string_view query) {
  const std::vector<Document> documents(entries.begin(), entries.end());
  const std::vector<std::string> words = words_of(query);
  std::vector<double> scores(entries.size());
  for (const std::string& word : std::set(words.begin(), words.end())) {
    add_scores(documents, word, scores);
  }

  // Equal scores stay in the catalogue's order.
  std::multimap<double, const Entry*, std::greater<>> ranked;
  for (std::size_t at = 0; at < entries.size(); ++at) {
    const Entry& entry = entries[at];
    const bool has_same_words =
        words == words_of(entry.name) || words == words_of(entry.group + ' ' + entry.name);
    const bool is_named = words.empty() ? query == entry.name : has_same_words;
    const double score = scores[at] + (is_named ? kNamedScore : 0);
    if (score > 0) ranked.emplace(score, &entry);
  }
  return std::ranges::to<std::vector>(std::views::values(ranked));
}

}  // namespace mantlet::gateway::code_mode
