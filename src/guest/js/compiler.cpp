#include "guest/js/compiler.h"

#include <algorithm>
#include <charconv>
#include <climits>
#include <ranges>
#include <tuple>

#include "base/text.h"
#include "guest/js/engine/frames.h"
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
    if (!is_arrow && std::string_view("(`/\r\n").contains(text[at])) return true;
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

std::optional<Position> position_of(const Value& error) {
  if (!JS_IsError(context, error.raw())) return std::nullopt;
  const std::string stack = error.get("stack").to_string();
  const auto frame = Frame::parse(std::string_view(stack).substr(0, stack.find('\n')));
  return frame ? std::optional(frame->at) : std::nullopt;
}

// When neither parser accepts a text, the one that read further has understood its language.
bool read_further(const SyntaxFault& fault, const Value& engine_error) {
  const std::optional<Position> engine = position_of(engine_error);
  if (!engine || !fault.at) return engine.has_value();
  return std::tie(fault.at->line, fault.at->column) > std::tie(engine->line, engine->column);
}

[[noreturn]] void raise_syntax_error(std::string_view message, const std::string& file,
                                     std::optional<Position> at) {
  const std::string frame = at ? std::string(kFramePrefix) + file + position_text(*at) : "";
  prelude().syntax_error.call({Value::string(message), Value::string(frame)}).raise();
}

// The parser's words for these two faults are about the function that the source was put in.
const char* explain_fault(std::string_view source, int line) {
  if (line > count_lines(source)) return "unexpected end of input: a bracket may be left open";
  for (; line > 1; --line) {
    source.remove_prefix(source.find('\n') + 1);
  }
  if (!source.starts_with("import ") && !source.starts_with("export ")) return nullptr;
  return "import and export declarations need a module, and this source is a function body";
}

Value compile_javascript(const std::string& name, const std::string& text, int kind) {
  return Value(
      JS_Eval(context, text.c_str(), text.size(), name.c_str(), kind | JS_EVAL_FLAG_COMPILE_ONLY));
}

// It would parse, as a template that is called, and then fail obscurely.
void refuse_code_fence(const std::string& name, std::string_view text) {
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  if (start != std::string::npos && text.substr(start, 3) == "```") {
    raise_syntax_error("The source is inside a Markdown code fence.", name, {});
  }
}

}  // namespace

Value Compiler::compile_function_body(const std::string& name, std::string_view source) {
  std::string text = normalize(source);
  sources_[name] = {.added_columns = kBodyOpening.size(), .lines = count_lines(text)};
  refuse_code_fence(name, text);
  const std::string wrapped = std::string(kBodyOpening).append(text).append(kBodyClosing);
  try {
    return compile(name, wrapped, JS_EVAL_TYPE_GLOBAL).bytecode;
  } catch (const JsException&) {
    const Value error = Value::caught();
    if (const auto at = position_of(error)) {
      const int line = sources_[name].map.original(*at).line;
      if (const char* hint = explain_fault(text, line)) error.set("message", Value::string(hint));
    }
    error.raise();
  }
}

Value Compiler::compile_module(const std::string& name, std::string_view source) {
  const std::string text = normalize(source);
  sources_[name] = {.lines = count_lines(text)};
  return compile(name, text, JS_EVAL_TYPE_MODULE).bytecode;
}

std::string Compiler::translate_cell(const std::string& name, std::string_view source) {
  const std::string text = normalize(source);
  sources_[name] = {.lines = count_lines(text)};
  refuse_code_fence(name, text);
  return compile(name, text, JS_EVAL_FLAG_ASYNC).stripped.value_or(text);
}

void Compiler::note_source(const std::string& name) {
  sources_.try_emplace(name, Source{.lines = INT_MAX});
}

Compiler::Compiled Compiler::compile(const std::string& name, const std::string& text, int kind) {
  // SWC allows a top-level `await` only in a module.
  const Goal goal = kind == JS_EVAL_TYPE_GLOBAL ? Goal::Script : Goal::Module;
  std::optional<std::expected<Stripped, SyntaxFault>> typescript;
  if (may_have_type_arguments(text)) typescript = strip_types(text, goal);

  if (!typescript || !typescript->has_value()) {
    const unsigned imports_before = imports_;
    try {
      return {compile_javascript(name, text, kind)};
    } catch (const JsException&) {
      if (imports_ != imports_before) throw;
    }
    const Value engine_error = Value::caught();
    if (!typescript) typescript = strip_types(text, goal);
    if (!typescript->has_value()) {
      const SyntaxFault& fault = typescript->error();
      if (!read_further(fault, engine_error)) engine_error.raise();
      raise_syntax_error(fault.message, name, fault.at);
    }
  }
  sources_[name].map = std::move(typescript->value().map);
  std::string& code = typescript->value().code;
  return {compile_javascript(name, code, kind), std::move(code)};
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

std::uint32_t Compiler::current_line(std::string_view name) {
  const auto found = sources_.find(name);
  if (found == sources_.end()) return 0;
  const std::optional<Position> at = innermost_position_in(name);
  if (!at) return 0;

  Source& source = found->second;
  const auto [known, is_new] = source.known_lines.try_emplace({at->line, at->column});
  if (is_new) known->second = std::min(source.map.original(*at).line, source.lines);
  return static_cast<std::uint32_t>(known->second);
}

}  // namespace mantlet::guest
