#include "guest/js/typescript/strip.h"

#include <utility>
#include <variant>

#include "base/text.h"
#include "guest/js/typescript/error_position.h"
#include "guest/js/typescript/run_swc.h"
#include "guest/js/typescript/text.h"

namespace mantlet::guest {
namespace {

// Uses the syntax that most programs do, so that running it touches the pages they will need.
constexpr std::string_view kWarmUpProgram = R"((async () => {
  // A comment.
  interface Row { id: number; tags?: string[] }
  type Totals = Record<string, number | null>;
  function label<T>(row: Row, extra = 1.5): string { return `${row.id * extra}`; }
  const [rows, { size }] = await Promise.all([api.list({ open: true }), api.count("all")]);
  let totals = {} as Totals;
  try {
    for (const row of rows.filter((r: Row) => r.id > 0 && !/x/.test(r.name))) {
      if (row.tags?.length === size) totals[label(row)] = row.id ?? null;
    }
  } catch (error) {
    throw new Error(error ? 'failed' : "");
  }
  return { ...totals, first: rows[0]! };
}))";

std::string describe(Trap trap) {
  switch (trap) {
    case Trap::OutOfStack:
      return "The source is nested too deeply to parse";
    case Trap::OutOfMemory:
      return "The source needs too much memory to parse";
    case Trap::Panic:
      return "The TypeScript parser failed on this source";
  }
  std::unreachable();
}

bool needs_transform(const SwcResult& stripped) {
  if (const auto* error = std::get_if<SwcError>(&stripped)) return error->unsupported;
  // Strip-only mode quotes the whole line for each construct that it refuses, which can exhaust
  // memory on a minified source that transform mode handles with ease.
  const auto* trap = std::get_if<Trap>(&stripped);
  return trap != nullptr && *trap == Trap::OutOfMemory;
}

std::string_view take_character(std::string_view& text) {
  if (text.empty()) return {};
  const std::string_view character = character_at(text, 0);
  text.remove_prefix(character.size());
  return character;
}

// SWC keeps UTF-16 columns, so it blanks a four-byte character with two spaces. QuickJS counts code
// points, and would see one column too many.
std::string drop_utf16_padding(std::string_view source, std::string code) {
  if (base::is_ascii(source)) return code;
  std::string exact;
  std::string_view rest = code;
  while (!source.empty() && !rest.empty()) {
    const std::string_view original = take_character(source);
    const std::string_view first = take_character(rest);
    if (original.size() < 4 || first == original) {
      exact += first;
      continue;
    }
    // Either blank can be punctuation that SWC has moved there.
    const std::string_view second = take_character(rest);
    if (first != " ") exact += first;
    if (first == " " || second != " ") exact += second;
  }
  const bool stayed_in_step = source.empty() && rest.empty();
  return stayed_in_step ? exact : code;
}

SyntaxFault to_fault(std::string_view source, const SwcResult& failure) {
  if (const auto* trap = std::get_if<Trap>(&failure)) return {describe(*trap), std::nullopt};
  const auto& error = std::get<SwcError>(failure);
  if (!error.at) return {error.message, std::nullopt};
  return {error.message, error_position(source, *error.at)};
}

std::expected<Stripped, SyntaxFault> strip_text(std::string_view source, Goal goal) {
  SwcResult result = run_swc(source, goal, SwcMode::StripOnly);
  if (auto* output = std::get_if<SwcOutput>(&result)) {
    return Stripped{drop_utf16_padding(source, std::move(output->code)), SourceMap()};
  }
  if (needs_transform(result)) result = run_swc(source, goal, SwcMode::Transform);
  if (auto* output = std::get_if<SwcOutput>(&result)) {
    SourceMap map(std::string(source), output->code, std::move(output->mappings));
    return Stripped{std::move(output->code), std::move(map)};
  }
  return std::unexpected(to_fault(source, result));
}

}  // namespace

void prepare_stripper() {
  run_swc(kWarmUpProgram, Goal::Script, SwcMode::StripOnly);
}

std::expected<Stripped, SyntaxFault> strip_types(std::string_view source, Goal goal) {
  // Rust takes the encoding on trust.
  if (const auto offset = find_invalid_utf8(source)) {
    return std::unexpected(
        SyntaxFault{"The source is not valid UTF-8", position_at(source, *offset)});
  }
  // SWC would remove the mark, and so shift the first line by a column.
  const std::string_view unmarked = base::without_byte_order_mark(source);
  if (unmarked.size() < source.size()) return strip_text(" " + std::string(unmarked), goal);
  return strip_text(source, goal);
}

}  // namespace mantlet::guest
