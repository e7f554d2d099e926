#include "document/yaml_input.h"

#include <algorithm>

namespace mantlet::document {
namespace {

constexpr std::ptrdiff_t kBlockBytes = 2048;
// Far above the limit on nesting, because brackets within texts count too.
constexpr std::size_t kMaxHeldDepth = 50'000;
constexpr std::size_t kMaxHeldValues = 500'000;
// No UTF-8 text has this byte.
constexpr char kDisguisedQuestionMark = '\xFF';

bool is_forbidden(char byte) {
  return static_cast<unsigned char>(byte) < ' ' && byte != '\n' && byte != '\t';
}

}  // namespace

YamlInput::YamlInput(const Source& source) : source_(source), text_(source.text()) {
  // yaml-cpp takes some of these for the end of the text, or for a sign of UTF-16.
  if (const auto found = std::ranges::find_if(text_, is_forbidden); found != text_.end()) {
    source.fail(static_cast<std::size_t>(found - text_.begin()),
                "invalid YAML: a control character must be written as an escape");
  }
  // Between brackets yaml-cpp ends plain text at any question mark, which would refuse a URL.
  for (std::size_t at = text_.find('?', 1); at < text_.size(); at = text_.find('?', at + 1)) {
    if (!std::string_view(" \t\n[{,").contains(text_[at - 1])) text_[at] = kDisguisedQuestionMark;
  }
  // yaml-cpp overlooks a missing closing quote if the text ends with a line break.
  text_ += text_.ends_with('\n') ? "#" : "\n#";
  setg(text_.data(), text_.data(), text_.data());
}

void YamlInput::note_event(std::size_t offset) {
  last_event_ = offset;
  held_depth_ = 0;
  held_values_ = 0;
}

YamlInput::int_type YamlInput::underflow() {
  char* const begin = egptr();
  char* const end = begin + std::min(kBlockBytes, text_.data() + text_.size() - begin);
  if (begin == end) return traits_type::eof();

  for (const char byte : std::string_view(begin, end)) {
    const bool opens = byte == '[' || byte == '{';
    if (opens) ++held_depth_;
    if ((byte == ']' || byte == '}') && held_depth_ > 0) --held_depth_;
    if (opens || byte == ',') ++held_values_;
  }
  if (held_depth_ > kMaxHeldDepth) refuse_nesting(source_, last_event_);
  if (held_values_ > kMaxHeldValues) {
    source_.fail(last_event_, "more than " + std::to_string(kMaxHeldValues) +
                                  " values between two brackets; use indented YAML or JSON");
  }
  setg(text_.data(), begin, end);
  return traits_type::to_int_type(*begin);
}

std::string as_written(std::string scalar) {
  std::ranges::replace(scalar, kDisguisedQuestionMark, '?');
  return scalar;
}

void refuse_nesting(const Source& source, std::size_t offset) {
  source.fail(offset, "more than " + std::to_string(kMaxYamlDepth) + " levels of nesting");
}

}  // namespace mantlet::document
