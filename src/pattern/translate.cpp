#include "pattern/translate.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "pattern/cursor.h"

namespace mantlet::pattern {
namespace {

using Kind = Term::Kind;

// How many paths may be tried, or characters repeated, between two payments.
constexpr std::size_t kMaxUnpaid = 256;
constexpr std::size_t kLastCallout = 255;
// Many references to a name that many groups share would make the text quadratic. PCRE2 compiles
// far fewer than fit in this.
constexpr std::size_t kMaxTranslatedBytes = 4 << 20;

void collect(const Term& term, Kind kind, std::vector<const Term*>& found) {
  if (term.kind == kind) found.push_back(&term);
  for (const Term& part : term.parts)
    collect(part, kind, found);
}

std::vector<const Term*> all_of_kind(const Term& term, Kind kind) {
  std::vector<const Term*> found;
  collect(term, kind, found);
  return found;
}

// Only the groups that something refers to are made to capture.
struct References {
  explicit References(const Term& pattern) {
    std::multimap<std::string, std::size_t> groups;
    for (const Term* group : all_of_kind(pattern, Kind::Capture)) {
      groups.emplace(std::to_string(group->number), group->number);
      groups.emplace(group->text, group->number);
    }
    for (const Term* reference : all_of_kind(pattern, Kind::Reference)) {
      if (targets.contains(reference->text)) continue;
      const auto [first, last] = groups.equal_range(reference->text);
      if (first == last) refuse("there is no group " + reference->text + " to refer to");
      for (auto group = first; group != last; ++group) {
        targets[reference->text].insert(group->second);
        captured.insert(group->second);
      }
    }
  }

  bool reach_into(const Term& term) const {
    const auto is_captured = [&](const Term* group) { return captured.contains(group->number); };
    return !all_of_kind(term, Kind::Reference).empty() ||
           std::ranges::any_of(all_of_kind(term, Kind::Capture), is_captured);
  }

  // Groups in different alternatives may share a name.
  std::map<std::string, std::set<std::size_t>> targets;
  std::set<std::size_t> captured;
};

bool has_fixed_length(const Term& term) {
  switch (term.kind) {
    case Kind::Reference:
      return false;
    case Kind::Choice:
      return term.parts.size() == 1 && has_fixed_length(term.parts[0]);
    case Kind::Repeat:
      return term.least == term.most && has_fixed_length(term.parts[0]);
    default:
      return std::ranges::all_of(term.parts, has_fixed_length);
  }
}

Term mirrored(Term term) {
  switch (term.kind) {
    case Kind::Start:
      term.kind = Kind::End;
      break;
    case Kind::End:
      term.kind = Kind::Start;
      break;
    case Kind::Ahead:
      term.kind = Kind::Behind;
      break;
    case Kind::Behind:
      term.kind = Kind::Ahead;
      break;
    case Kind::Sequence:
      std::ranges::reverse(term.parts);
      break;
    default:
      break;
  }
  for (Term& part : term.parts)
    part = mirrored(std::move(part));
  return term;
}

std::string quantifier(std::size_t least, std::size_t most, bool lazy = false) {
  const std::string upper = most == kUnbounded ? "" : std::to_string(most);
  return "{" + std::to_string(least) + "," + upper + (lazy ? "}?" : "}");
}

class Translator {
 public:
  Translator(const References& references, Case letters)
      : references_(references), letters_(letters) {}

  Translation translate(const Term& choice) && {
    write_alternatives(choice);
    return {std::move(out_), std::move(mirrors_)};
  }

 private:
  void write(const Term& term) {
    switch (term.kind) {
      case Kind::Character:
        out_ += in_its_case(term, term.text);
        break;
      case Kind::Boundary:
        out_ += term.text;
        break;
      case Kind::Start:
        out_ += "\\A";
        break;
      case Kind::End:
        out_ += "\\z";
        break;
      case Kind::Reference:
        write_reference(term);
        break;
      case Kind::Sequence:
        for (const Term& part : term.parts)
          write(part);
        break;
      case Kind::Choice:
        write_group("(?:", term);
        break;
      case Kind::Capture:
        write_capture(term);
        break;
      case Kind::Ahead:
        write_group(term.negated ? "(?!" : "(?=", term.parts[0]);
        break;
      case Kind::Behind:
        write_lookbehind(term);
        break;
      case Kind::Repeat:
        write_repeat(term);
        break;
    }
  }

  std::string in_its_case(const Term& term, const std::string& text) const {
    if (term.letters == letters_) return text;
    return (term.letters == Case::Ignored ? "(?i:" : "(?-i:") + text + ")";
  }

  void call_out(std::size_t number) { out_ += "(?C" + std::to_string(number) + ")"; }

  void pay() {
    call_out(kPayForDistance);
    paths_ = 1;
  }

  // Comes before something that can match in so many ways.
  void prepare_for(std::size_t ways) {
    if (paths_ > 1 && paths_ * ways > kMaxUnpaid) pay();
  }

  void write_group(const std::string& opener, const Term& choice) {
    prepare_for(choice.parts.size());
    out_ += opener;
    write_alternatives(choice);
    out_ += ')';
  }

  void write_alternatives(const Term& choice) {
    const std::size_t entering = paths_;
    std::size_t leaving = 0;
    for (const Term& alternative : choice.parts) {
      if (leaving > 0) out_ += '|';
      paths_ = entering;
      write(alternative);
      leaving += paths_;
    }
    paths_ = leaving;
  }

  void write_capture(const Term& group) {
    const bool captures = references_.captured.contains(group.number);
    write_group(captures ? "(?<g" + std::to_string(group.number) + ">" : "(?:", group.parts[0]);
  }

  void write_reference(const Term& reference) {
    call_out(kPayForReference);
    for (const std::size_t number : references_.targets.at(reference.text)) {
      out_ += in_its_case(reference, "\\k<g" + std::to_string(number) + ">");
    }
    if (out_.size() > kMaxTranslatedBytes) refuse("it is too large");
  }

  void write_lookbehind(const Term& assertion) {
    const Term& body = assertion.parts[0];
    if (std::ranges::all_of(body.parts, has_fixed_length)) {
      write_group(assertion.negated ? "(?<!" : "(?<=", body);
      return;
    }
    if (references_.reach_into(body)) {
      refuse("a lookbehind of varying length cannot take part in a backreference");
    }
    if (kFirstMirror + mirrors_.size() > kLastCallout) refuse("it has too many lookbehinds");
    out_ += assertion.negated ? "(?!" : "(?=";
    call_out(kFirstMirror + mirrors_.size());
    out_ += ')';
    mirrors_.push_back(Translator(references_, letters_).translate(mirrored(body)));
  }

  void write_repeat(const Term& repeat) {
    const Term& part = repeat.parts[0];
    if (part.kind == Kind::Character && part.letters == letters_) {
      write_run(part.text, repeat);
      return;
    }
    prepare_for(2);
    const std::size_t entering = paths_;
    out_ += "(?:";
    if (repeat.most > 1) paths_ = 1;
    write(part);
    if (repeat.most > 1) pay();
    out_ += ")" + quantifier(repeat.least, repeat.most, repeat.lazy);
    paths_ += entering;
  }

  void write_run(const std::string& character, const Term& repeat) {
    if (repeat.most <= kMaxUnpaid) {
      const std::size_t ways = repeat.most - repeat.least + 1;
      prepare_for(ways);
      out_ += character + quantifier(repeat.least, repeat.most, repeat.lazy);
      paths_ *= ways;
      return;
    }
    // Distance is measured from the last payment, which on another path may lie further on.
    prepare_for(kMaxUnpaid);
    // A run that falls short of its least length never reaches the callout after it.
    const std::size_t stages = repeat.least / kMaxUnpaid;
    if (stages > 0) {
      out_ += "(?:" + character + quantifier(kMaxUnpaid, kMaxUnpaid);
      pay();
      out_ += ")" + quantifier(stages, stages);
    }
    const std::size_t staged = stages * kMaxUnpaid;
    const std::size_t most = repeat.most == kUnbounded ? kUnbounded : repeat.most - staged;
    out_ += character + quantifier(repeat.least - staged, most, repeat.lazy);
    pay();
  }

  const References& references_;
  Case letters_;
  std::string out_;
  std::vector<Translation> mirrors_;
  // The ways to get here from the last payment.
  std::size_t paths_ = 1;
};

}  // namespace

Translation translate(const Term& pattern, Case letters) {
  const References references(pattern);
  return Translator(references, letters).translate(pattern);
}

}  // namespace mantlet::pattern
