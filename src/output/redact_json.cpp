// Redacts JSON in one pass and builds no tree. All that no rule touches stays byte for byte.

#include <algorithm>

#include "output/json_string.h"
#include "output/redactor.h"
#include "value/graph.h"

namespace mantlet::output {
namespace {

class JsonWalk {
 public:
  JsonWalk(std::string_view json, Redactor& redactor)
      : json_(json), in_(json), redactor_(redactor) {}

  std::optional<std::string> run() {
    read_value(0);
    in_.expect_end();
    if (edits_.empty()) return std::nullopt;
    std::string out;
    out.reserve(json_.size());
    std::size_t copied = 0;
    for (const Edit& edit : edits_) {
      out.append(json_, copied, edit.begin - copied);
      value::append_string(out, edit.string);
      copied = edit.end;
    }
    return out.append(json_, copied);
  }

 private:
  // Puts a string in the place of a key or a value.
  struct Edit {
    std::size_t begin;
    std::size_t end;
    std::string string;
  };

  void read_value(int depth) {
    const char first = in_.peek();
    const std::size_t begin = in_.offset();
    if (first == '"') return read_string(begin);
    const std::optional<Rewritten> replacement =
        is_skipping_ ? std::nullopt : redactor_.replacement_here(std::nullopt);
    if (replacement) is_skipping_ = true;
    if (first == '{') {
      read_object(depth);
    } else if (first == '[') {
      read_array(depth);
    } else if (first < 'a' || !(in_.accept("true") || in_.accept("false") || in_.accept("null"))) {
      in_.raw_number();
    }
    if (!replacement) return;
    is_skipping_ = false;
    edit_from(begin, *replacement);
  }

  [[gnu::noinline]] void read_string(std::size_t begin) {
    const JsonString string(in_.raw_string());
    if (is_skipping_) return;
    if (const auto whole = redactor_.replacement_here(string.text()))
      return edit_from(begin, *whole);
    if (const auto parts = redactor_.rewrite(string.text())) edit_from(begin, *parts);
  }

  void read_array(int depth) {
    in_.expect('[');
    if (in_.accept(']')) return;
    value::check_depth(depth);
    std::size_t index = 0;
    do {
      const Redactor::Step step(redactor_, index++);
      read_value(depth + 1);
    } while (in_.accept(','));
    in_.expect(']');
  }

  void read_object(int depth) {
    in_.expect('{');
    if (in_.accept('}')) return;
    value::check_depth(depth);
    const std::size_t first_key = kept_keys_.size();
    std::vector<std::size_t> key_edits;
    do {
      in_.peek();
      const std::size_t begin = in_.offset();
      const std::string_view raw_key = in_.raw_string();
      const JsonString key(raw_key);
      const auto renamed = is_skipping_ ? std::nullopt : redactor_.rewrite(key.text());
      const Redactor::Step step(redactor_, key.text(), renamed ? renamed->text : key.text());
      if (renamed) {
        key_edits.push_back(edits_.size());
        edit_from(begin, *renamed);
      } else {
        kept_keys_.push_back(raw_key);
      }
      in_.expect(':');
      read_value(depth + 1);
    } while (in_.accept(','));
    in_.expect('}');
    if (!key_edits.empty()) separate_keys(key_edits, first_key);
    kept_keys_.resize(first_key);
  }

  [[gnu::noinline]] void separate_keys(const std::vector<std::size_t>& key_edits,
                                       std::size_t first_key) {
    std::vector<std::string*> changed;
    changed.reserve(key_edits.size());
    for (const std::size_t edit : key_edits)
      changed.push_back(&edits_[edit].string);
    std::vector<std::string> unchanged;
    for (const auto raw : std::span(kept_keys_).subspan(first_key))
      unchanged.push_back(value::unescape(raw));
    make_distinct(changed, unchanged);
  }

  void edit_from(std::size_t begin, const Rewritten& rewritten) {
    redactor_.record(rewritten);
    edits_.push_back({begin, in_.offset(), rewritten.text});
  }

  std::string_view json_;
  value::JsonScanner in_;
  Redactor& redactor_;
  std::vector<Edit> edits_;
  // Of every object that is open.
  std::vector<std::string_view> kept_keys_;
  // Inside a value that is being replaced.
  bool is_skipping_ = false;
};

}  // namespace

std::optional<std::string> redact_json(std::string_view json, Redactor& redactor) {
  return JsonWalk(json, redactor).run();
}

}  // namespace mantlet::output
