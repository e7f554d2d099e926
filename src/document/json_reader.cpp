#include <stdexcept>

#include "document/tree.h"
#include "value/json_text.h"

namespace mantlet::document {
namespace {

class JsonReader {
 public:
  explicit JsonReader(const Source& source) : source_(source), in_(source.text()) {}

  Json read_all(Place& root) {
    if (next_offset() == source_.text().size()) return nullptr;
    try {
      Json json = read(root, 0);
      in_.expect_end();
      return json;
    } catch (const std::invalid_argument& failure) {
      // The scanner ends its message with a position, which a diagnostic has elsewhere.
      const std::string message = failure.what();
      source_.fail(in_.offset(), "invalid JSON: " + message.substr(0, message.rfind(" at line ")));
    }
  }

 private:
  std::size_t next_offset() {
    in_.peek();
    return in_.offset();
  }

  Json read(Place& place, int depth) {
    place.offset = next_offset();
    if (++values_ > kMaxValues) in_.fail("more than " + std::to_string(kMaxValues) + " values");
    if (in_.peek() == '"') return value::unescape(in_.raw_string());
    if (in_.accept("null")) return nullptr;
    if (in_.accept("true")) return true;
    if (in_.accept("false")) return false;
    if (in_.peek() != '[' && in_.peek() != '{') return value::to_number(in_.raw_number());
    if (depth == value::kMaxDepth) {
      in_.fail("more than " + std::to_string(value::kMaxDepth) + " levels of nesting");
    }
    return in_.peek() == '[' ? read_array(place, depth + 1) : read_object(place, depth + 1);
  }

  Json read_array(Place& place, int depth) {
    Json::Array items;
    in_.expect('[');
    if (in_.accept(']')) return items;
    do {
      items.push_back(read(place.children.emplace_back(), depth));
    } while (has_more(']'));
    return items;
  }

  Json read_object(Place& place, int depth) {
    Json::Object members;
    in_.expect('{');
    if (in_.accept('}')) return members;
    do {
      ++values_;
      Place& member = place.children.emplace_back();
      member.key_offset = next_offset();
      if (in_.peek() != '"') in_.fail("expected a key in double quotes");
      std::string key = value::unescape(in_.raw_string());
      in_.expect(':');
      members.emplace_back(std::move(key), read(member, depth));
    } while (has_more('}'));
    return members;
  }

  bool has_more(char closer) {
    if (in_.accept(closer)) return false;
    if (!in_.accept(',')) in_.fail(std::string("expected ',' or '") + closer + "'");
    if (in_.peek() == closer) in_.fail(std::string("a comma cannot come before '") + closer + "'");
    return true;
  }

  const Source& source_;
  value::JsonScanner in_;
  std::size_t values_ = 0;
};

}  // namespace

void read_json(Tree& tree) {
  tree.json = JsonReader(*tree.source).read_all(tree.root);
}

}  // namespace mantlet::document
