#include <format>
#include <ranges>

#include "gateway/code_mode/catalogue.h"
#include "gateway/code_mode/ranking.h"
#include "gateway/code_mode/tools.h"
#include "schema/typescript.h"
#include "schema/typescript_text.h"

namespace mantlet::gateway::code_mode {
namespace {

constexpr std::size_t kUsualLimit = 5;
// The first signature is shown whatever its size, which has a bound of its own.
constexpr std::size_t kMaxReplyBytes = 24'000;
constexpr std::size_t kBytesPerSchema = 12'000;

constexpr const char* kSearchDefinition = R"({
  "name": "search_tools",
  "title": "Search tools",
  "inputSchema": {
    "type": "object",
    "properties": {
      "query": {"type": "string", "maxLength": 1000, "description": "Keywords, or a tool's name"},
      "limit": {"type": "integer", "minimum": 1, "maximum": 50, "description": "5 by default"},
      "offset": {"type": "integer", "minimum": 0, "maximum": 1000000}
    },
    "additionalProperties": false
  },
  "annotations": {"readOnlyHint": true, "openWorldHint": false}
})";

std::size_t count_in(const Json& arguments, std::string_view key, std::size_t usual) {
  const Json* given = arguments.find(key);
  return given != nullptr ? static_cast<std::size_t>(given->as_number()) : usual;
}

std::string to_comment(std::string_view text) {
  return schema::doc_comment(Json::Object{{"description", text}}, "");
}

std::string note_on_rest(std::size_t shown_up_to, std::size_t total) {
  if (shown_up_to >= total) return "";
  return to_comment(std::format("{} more, from offset {}.", total - shown_up_to, shown_up_to));
}

std::string list_names(const std::vector<Entry>& entries, std::size_t offset) {
  std::string text = to_comment(std::format(
      "There are {} tools. Search by keyword or by name for their signatures.", entries.size()));
  std::size_t at = offset;
  for (; at < entries.size() && text.size() < kMaxReplyBytes; ++at) {
    const bool starts_group = at == offset || entries[at].group != entries[at - 1].group;
    if (starts_group && at != offset) text += '\n';
    text += starts_group ? entries[at].group + ": " : ", ";
    text += schema::member_name(entries[at].name);
  }
  if (at != offset) text += '\n';
  return text + note_on_rest(at, entries.size());
}

Json describable(const Entry& entry) {
  Json tool = Json::Object{
      {"namespace", entry.group}, {"name", entry.name}, {"description", entry.description}};
  if (!entry.input_schema.is_null()) tool.set("inputSchema", entry.input_schema);
  if (!entry.output_schema.is_null()) tool.set("outputSchema", entry.output_schema);
  return tool;
}

std::string declare(const std::vector<const Entry*>& found, std::size_t offset, std::size_t limit) {
  Json::Array shown;
  std::size_t bytes = 0;
  for (const Entry* entry : found | std::views::drop(offset) | std::views::take(limit)) {
    Json tool = describable(*entry);
    bytes += schema::describe_namespaces(Json::Array{tool}, kBytesPerSchema).size();
    if (bytes > kMaxReplyBytes && !shown.empty()) break;
    shown.push_back(std::move(tool));
  }
  if (shown.empty()) {
    return to_comment(
        std::format("{} tools match. Try other words, or no query for every name.", found.size()));
  }
  return schema::describe_namespaces(shown, kBytesPerSchema) +
         note_on_rest(offset + shown.size(), found.size());
}

Json search(const Services& services, const Call& call, const Json& arguments) {
  const Catalogue catalogue = read_catalogue(services.toolkit, call);
  const std::string_view query = mcp::text_member(arguments, "query");
  const std::size_t offset = count_in(arguments, "offset", 0);
  const bool wants_all = query.find_first_not_of(" \t\r\n*") == std::string_view::npos;
  std::string text = wants_all ? list_names(catalogue.entries, offset)
                               : declare(rank(catalogue.entries, query), offset,
                                         count_in(arguments, "limit", kUsualLimit));
  for (const std::string& gap : catalogue.gaps) {
    text += to_comment(gap);
  }
  return text_result(std::move(text));
}

}  // namespace

OwnTool search_tool(std::shared_ptr<const Services> services) {
  std::string description =
      "Finds the tools that run_program and execute_python can call, and gives their TypeScript "
      "signatures, best match first. With no query, it lists all their names.";
  const char* separator = " Namespaces: ";
  for (const std::string& name : services->toolkit.guard.manifest.namespaces()) {
    description += std::exchange(separator, ", ") + name;
  }
  Json definition = Json::parse(kSearchDefinition);
  definition.set("description", std::move(description));
  return {std::move(definition),
          [services = std::move(services)](const Call& call, const Json& arguments) {
            return search(*services, call, arguments);
          }};
}

}  // namespace mantlet::gateway::code_mode
