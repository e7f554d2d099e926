#include "guest/js/compiler.h"

#include <algorithm>
#include <charconv>
#include <ranges>
#include <tuple>

#include "base/text.h"
#include "guest/js/realm.h"

namespace mantlet::guest {
namespace {

constexpr std::string_view kBodyOpening = "(async()=>{";
constexpr std::string_view kBodyClosing = "\n})";
constexpr std::string_view kFramePrefix = "    at ";
constexpr int kMaxFrames = 10;

// Makes a file as editors save it into text that both parsers read alike. No position moves.
std::string normalize(std::string_view source) {
  std::string text(base::without_byte_order_mark(source));
  if (text.starts_with("#!")) text.replace(0, 2, "//");
  for (std::size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1)) {
    if (text[at + 1] != '\n') text[at] = '\n';
  }
  return text;
}

int count_lines(std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  return static_cast<int>(std::ranges::count(text, '\n')) + 1;
}

// `f<T>(x)` is also valid JavaScript, as two comparisons. Any other TypeScript fails to parse as
// JavaScript, so only a text with this shape has to go to the slower parser first.
bool may_have_type_arguments(std::string_view text) {
  std::size_t at = text.find('<');
  while ((at = text.find('>', at)) != std::string_view::npos) {
    const bool is_arrow = text[at - 1] == '=';
    at = text.find_first_not_of(" \t", at + 1);
    if (at == std::string_view::npos) return false;
    if (!is_arrow && std::string_view("(`\r\n").contains(text[at])) return true;
  }
  return false;
}

// A line of a stack: `    at f (file:2:26)`, or `    at file:2:26` for a syntax error.
struct Frame {
  // All that precedes the position.
  std::string_view head;
  Position at;
  bool in_function;

  static std::optional<Frame> parse(std::string_view line) {
    Frame frame{.head = line, .in_function = line.ends_with(')')};
    if (!line.starts_with(kFramePrefix)) return std::nullopt;
    if (frame.in_function) frame.head.remove_suffix(1);
    for (int* number : {&frame.at.column, &frame.at.line}) {
      const std::size_t colon = frame.head.rfind(':');
      if (colon == std::string_view::npos) return std::nullopt;
      const auto [end, failure] =
          std::from_chars(&frame.head[colon] + 1, frame.head.end(), *number);
      if (failure != std::errc{} || end != frame.head.end()) return std::nullopt;
      frame.head = frame.head.substr(0, colon);
    }
    return frame;
  }

  std::string_view file() const {
    return head.substr(in_function ? head.find(" (") + 2 : kFramePrefix.size());
  }
};

std::string position_text(Position at) {
  return ':' + std::to_string(at.line) + ':' + std::to_string(at.column);
}

// When neither parser accepts a text, the one that read further has understood its language.
bool read_further(const SyntaxFault& fault, const Value& engine_error) {
  if (!JS_IsError(context, engine_error.raw())) return false;
  if (!fault.at) return true;
  const std::string stack = engine_error.get("stack").to_string();
  const auto frame = Frame::parse(std::string_view(stack).substr(0, stack.find('\n')));
  return frame &&
         std::tie(fault.at->line, fault.at->column) > std::tie(frame->at.line, frame->at.column);
}

Value compile_javascript(const std::string& name, const std::string& text, Goal goal) {
  const int type = goal == Goal::Module ? JS_EVAL_TYPE_MODULE : JS_EVAL_TYPE_GLOBAL;
  return Value(
      JS_Eval(context, text.c_str(), text.size(), name.c_str(), type | JS_EVAL_FLAG_COMPILE_ONLY));
}

}  // namespace

Value Compiler::compile_function_body(const std::string& name, std::string_view source) {
  std::string text = normalize(source);
  sources_[name] = {.added_columns = kBodyOpening.size(), .lines = count_lines(text)};
  text.insert(0, kBodyOpening).append(kBodyClosing);
  return compile(name, text, Goal::Script);
}

Value Compiler::compile_module(const std::string& name, std::string_view source) {
  const std::string text = normalize(source);
  sources_[name] = {.lines = count_lines(text)};
  return compile(name, text, Goal::Module);
}

Value Compiler::compile(const std::string& name, const std::string& text, Goal goal) {
  std::optional<std::expected<Stripped, SyntaxFault>> typescript;
  if (may_have_type_arguments(text)) typescript = strip_types(text, goal);

  if (!typescript || !typescript->has_value()) {
    const unsigned imports_before = imports_;
    try {
      return compile_javascript(name, text, goal);
    } catch (const JsException&) {
      if (imports_ != imports_before) throw;
    }
    const Value engine_error = Value::caught();
    if (!typescript) typescript = strip_types(text, goal);
    if (!typescript->has_value()) {
      const SyntaxFault& fault = typescript->error();
      if (!read_further(fault, engine_error)) engine_error.raise();
      const std::string frame =
          fault.at ? std::string(kFramePrefix) + name + position_text(*fault.at) : "";
      prelude().syntax_error.call({Value::string(fault.message), Value::string(frame)}).raise();
    }
  }
  sources_[name].map = std::move(typescript->value().map);
  return compile_javascript(name, typescript->value().code, goal);
}

std::optional<std::string> Compiler::program_frame(std::string_view line) const {
  const std::optional<Frame> frame = Frame::parse(line);
  const auto found = frame ? sources_.find(frame->file()) : sources_.end();
  if (found == sources_.end()) return std::nullopt;

  const Source& source = found->second;
  Position at = source.map.original(frame->at);
  if (at.line == 1) at.column = std::max(1, at.column - source.added_columns);
  // An unclosed bracket is noticed only in what was put after the last line.
  if (at.line > source.lines) at = {source.lines, 1};
  return std::string(frame->head) + position_text(at) + (frame->in_function ? ")" : "");
}

std::string Compiler::program_frames(std::string_view stack) const {
  std::string frames;
  int count = 0;
  for (const auto line : std::views::split(stack, '\n')) {
    const std::optional<std::string> frame = program_frame(std::string_view(line));
    if (!frame) continue;
    frames += (count == 0 ? "" : "\n") + *frame;
    if (++count == kMaxFrames) break;
  }
  return frames;
}

}  // namespace mantlet::guest
