// The Unicode Collation Algorithm with as much of ICU's root table as keys commonly need. Texts
// are compared by their letters, then by their accents, then by case. docs/policy.md says where
// this stops agreeing with ICU.

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "base/text.h"
#include "value/canonical.h"

namespace mantlet::value {
namespace {

using Weight = std::uint32_t;

// Characters that are not listed follow the mark of their kind, in the order of their codes.
constexpr char32_t kOtherPunctuation = U'\uE000';
constexpr char32_t kOtherSymbols = U'\uE001';
constexpr char32_t kOtherCurrencies = U'\uE002';
constexpr char32_t kOtherLetters = U'\uE003';

constexpr std::u32string_view kOrder =
    U"\t\n\v\f\r\x85\u2028\u2029 "
    U"_‗-‐‒–—―・,、;:!¡?¿.。·'‹›\"«»()[]{}〈〉《》「」『』【】‖§¶@*/\\&#%‰†‡•"
    U"\uE000`´^¯¨¸°©®←→↑↓+±÷×<=>¬|¦~\uE001ー¤¢$£¥\uE0020123456789"
    U"abcdeǝəɛfƒghiıjklmnŋoɔpqĸrstŧuvwxyzʒþ"
    U"αβγδεζηθικλμνξοπρστυφχψω"
    U"абвгдђеєжзѕиійјклљмнњопрстћуфхцчџшщъыьэюя\uE003";

constexpr std::u32string_view kAccentOrder =
    U"\u0332\u0313\u0314\u0301\u0300\u0306\u0302\u030C\u030A\u0308\u030B\u0303\u0307\u0338\u0327"
    U"\u0328\u0304\u0335\u0305\u0309\u030F\u0310\u0311\u031B";

// Letters that sort as others do, though Unicode does not decompose them so. U+036F stands for an
// accent that follows all the usual ones.
constexpr std::pair<char32_t, std::u32string_view> kSpellings[] = {
    {U'æ', U"a\u036Fe"}, {U'œ', U"o\u036Fe"}, {U'ß', U"s\u036Fs"}, {U'ð', U"d\u036F"},
    {U'ø', U"o\u0338"},  {U'đ', U"d\u0335"},  {U'ħ', U"h\u0335"},  {U'ł', U"l\u0335"},
    {U'ŀ', U"l\u036F"},  {U'ſ', U"s\u036F"},  {U'ґ', U"г\u036F"},  {U'‘', U"'"},
    {U'’', U"'"},        {U'‚', U"'"},        {U'“', U"\""},       {U'”', U"\""},
    {U'„', U"\""}};

constexpr std::u32string_view kSmallKana = U"ぁぃぅぇぉっゃゅょゎ";

// From 1, or 0 for a character that the fast comparison leaves to the full one.
constexpr auto kAsciiRanks = [] {
  std::array<std::uint8_t, 256> ranks{};
  std::uint8_t rank = 0;
  for (const char32_t code : kOrder) {
    if (code >= 0x80) continue;
    ranks[code] = ++rank;
    if (code >= 'a' && code <= 'z') ranks[code - 'a' + 'A'] = rank;
  }
  return ranks;
}();

std::optional<bool> ascii_collates_before(std::string_view a, std::string_view b) {
  const auto rank = [](char byte) { return kAsciiRanks[static_cast<unsigned char>(byte)]; };
  const std::size_t common = std::min(a.size(), b.size());
  std::optional<bool> has_lowercase_first;
  for (std::size_t at = 0; at < common; ++at) {
    if (rank(a[at]) == 0 || rank(b[at]) == 0) return std::nullopt;
    if (a[at] == b[at]) continue;
    if (rank(a[at]) != rank(b[at])) return rank(a[at]) < rank(b[at]);
    if (!has_lowercase_first) has_lowercase_first = a[at] > b[at];
  }
  if (a.size() == b.size()) return has_lowercase_first.value_or(false);
  if (rank(a.size() > common ? a[common] : b[common]) == 0) return std::nullopt;
  return a.size() < b.size();
}

const utf8proc_property_t& properties(char32_t code) {
  return *utf8proc_get_property(static_cast<utf8proc_int32_t>(code));
}

char32_t to_lowercase(char32_t code) {
  // Its lowercase is a plain i, which would lose the dot.
  if (code == U'İ') return code;
  return static_cast<char32_t>(utf8proc_tolower(static_cast<utf8proc_int32_t>(code)));
}

// The place in kOrder, or 0.
Weight listed_rank(char32_t code) {
  static const auto ranks = [] {
    std::unordered_map<char32_t, Weight> places;
    for (const char32_t listed : kOrder) {
      places.emplace(listed, places.size() + 1);
    }
    return places;
  }();
  const auto found = ranks.find(code);
  return found == ranks.end() ? 0 : found->second;
}

char32_t mark_of_kind(char32_t code) {
  const int category = properties(code).category;
  if (category == UTF8PROC_CATEGORY_SC) return kOtherCurrencies;
  if (category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_PO)
    return kOtherPunctuation;
  if (category >= UTF8PROC_CATEGORY_SM && category <= UTF8PROC_CATEGORY_SO) return kOtherSymbols;
  return kOtherLetters;
}

Weight letter_weight(char32_t code) {
  constexpr int kBitsOfCode = 21;
  if (const Weight rank = listed_rank(code)) return rank << kBitsOfCode;
  return listed_rank(mark_of_kind(code)) << kBitsOfCode | code;
}

bool is_ignored(char32_t code) {
  const int category = properties(code).category;
  const bool is_variation_selector = code >= 0xFE00 && code <= 0xFE0F;
  const bool is_invisible = category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CF;
  return is_variation_selector || (is_invisible && listed_rank(code) == 0);
}

bool is_accent(char32_t code) {
  // The classes between these are the vowels and viramas of South and South-East Asia.
  const int combining_class = properties(code).combining_class;
  return combining_class != 0 && combining_class != 9 &&
         (combining_class < 84 || combining_class > 132);
}

class SortKey {
 public:
  explicit SortKey(std::string_view text) {
    while (!text.empty()) {
      const base::CodePoint point = base::first_code_point(text);
      add(point.code, 0);
      text.remove_prefix(point.size);
    }
  }

  // Weights are written from 1, so that the zero after a level sorts it before a longer one.
  std::string bytes() const {
    std::string out;
    for (const auto* level : {&letters_, &accents_, &forms_}) {
      for (const Weight weight : *level) {
        const auto big_endian = std::bit_cast<std::array<char, 4>>(std::byteswap(weight + 1));
        out.append(big_endian.data(), big_endian.size());
      }
      out.append(sizeof(Weight), '\0');
    }
    return out;
  }

 private:
  // The bits of a form, which is compared last.
  static constexpr Weight kVariant = 1;
  static constexpr Weight kFullSize = 2;
  static constexpr Weight kUppercase = 4;
  static constexpr Weight kFinal = 8;

  void add(char32_t code, Weight form) {
    if (is_ignored(code)) return;
    if (is_accent(code)) {
      const std::size_t place = kAccentOrder.find(code);
      accents_.push_back(place == kAccentOrder.npos ? code : static_cast<Weight>(place) + 1);
      forms_.push_back(0);
      return;
    }
    if (const char32_t lower = to_lowercase(code); lower != code) {
      code = lower;
      form |= kUppercase;
    }
    if (code == U'ς') return add(U'σ', form | kFinal);
    if (listed_rank(code) == 0 && add_parts(code, form)) return;

    if (code >= U'ァ' && code <= U'ヶ') {
      code -= U'ァ' - U'ぁ';
      form |= kUppercase;
    }
    if (kSmallKana.contains(code)) {
      ++code;
    } else {
      form |= kFullSize;
    }
    letters_.push_back(letter_weight(code));
    accents_.push_back(0);
    forms_.push_back(form);
  }

  // False if the character has no parts.
  bool add_parts(char32_t code, Weight form) {
    for (const auto& [letter, spelling] : kSpellings) {
      if (letter != code) continue;
      for (const char32_t part : spelling) {
        add(part, spelling.size() == 1 ? form | kVariant : form);
      }
      return true;
    }

    // The longest decomposition in Unicode has 18 characters.
    std::array<utf8proc_int32_t, 18> parts{};
    const auto whole = static_cast<utf8proc_int32_t>(code);
    const auto options = static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT);
    const auto count = utf8proc_decompose_char(whole, parts.data(), parts.size(), options, nullptr);
    if (count < 1 || count > std::ssize(parts) || parts[0] == whole) return false;
    if (properties(code).decomp_type != 0) form |= kVariant;
    for (const auto part : std::span(parts).first(static_cast<std::size_t>(count))) {
      add(static_cast<char32_t>(part), form);
    }
    return true;
  }

  std::vector<Weight> letters_;
  std::vector<Weight> accents_;
  std::vector<Weight> forms_;
};

}  // namespace

bool collates_before(std::string_view a, std::string_view b) {
  if (const std::optional<bool> answer = ascii_collates_before(a, b)) return *answer;
  return collation_key(a) < collation_key(b);
}

std::string collation_key(std::string_view text) {
  return SortKey(text).bytes().append(text);
}

}  // namespace mantlet::value
