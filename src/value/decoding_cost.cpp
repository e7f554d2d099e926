#include "value/decoding_cost.h"

#include <stdexcept>
#include <string>
#include <vector>

#include "value/json_text.h"

namespace mantlet::value {
namespace {

// An engine expands each \p{…} as it parses a pattern, and the sets of emoji are by far the
// largest.
constexpr std::size_t kMaxPropertyCost = 1024;
constexpr std::size_t kEmojiCost = 100;

std::size_t occurrences(std::string_view text, std::string_view word) {
  std::size_t count = 0;
  for (std::size_t at = text.find(word); at < text.size(); at = text.find(word, at + 1)) {
    ++count;
  }
  return count;
}

std::size_t property_cost(const std::string& pattern) {
  const std::size_t emoji = occurrences(pattern, "{RGI_") + occurrences(pattern, "{Basic_Emoji");
  return occurrences(pattern, "\\p{") + occurrences(pattern, "\\P{") + emoji * kEmojiCost;
}

// A decoder converts each key to a string, and reads the entries again for each object that has
// them. So the keys must be strings already, and the entries must be this object's alone.
void check_entries(const Graph& graph, const Slot& object, std::vector<bool>& taken) {
  const auto is_pair = [&](Ref ref, Kind first) {
    return graph.is(ref, Kind::Array) && graph[ref].link_count == 2 &&
           graph.is(graph.links(graph[ref])[0].target, first);
  };
  const auto require = [](bool condition) {
    if (!condition) throw std::invalid_argument("an object's entries are malformed");
  };
  const Ref contents = graph.links(object)[0].target;
  require(is_pair(contents, Kind::Boolean));
  const Ref entries = graph.links(graph[contents])[1].target;
  require(graph.is(entries, Kind::Array) && !taken[static_cast<std::size_t>(entries)]);
  taken[static_cast<std::size_t>(entries)] = true;
  for (const Link& entry : graph.links(graph[entries])) {
    require(is_pair(entry.target, Kind::String));
  }
}

}  // namespace

void check_decoding_cost(const Graph& graph) {
  std::vector<bool> taken(graph.size());
  std::size_t properties = 0;
  for (Ref ref = 0; static_cast<std::size_t>(ref) < graph.size(); ++ref) {
    const Slot& slot = graph[ref];
    if (slot.kind == Kind::OwnProtoObject) check_entries(graph, slot, taken);
    if (slot.kind == Kind::RegExp) properties += property_cost(unescape(graph.raw_string(slot)));
  }
  if (properties > kMaxPropertyCost) {
    throw std::invalid_argument("the value's patterns have too many Unicode properties");
  }
}

}  // namespace mantlet::value
