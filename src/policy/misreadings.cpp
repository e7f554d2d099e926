#include "policy/misreadings.h"

#include <algorithm>

namespace mantlet::policy {
namespace {

using Advice = std::optional<std::string>;

bool names_a_file(const Path& path) {
  if (path.steps().empty()) return false;
  constexpr std::string_view kWords[] = {"path", "Path", "file",   "File",  "dir",
                                         "Dir",  "cwd",  "folder", "Folder"};
  const std::string& name = path.steps().back();
  return std::ranges::any_of(kWords,
                             [&name](std::string_view word) { return name.contains(word); });
}

bool looks_like_a_file(const Path& path, std::string_view prefix) {
  if (prefix.starts_with('/') || prefix.starts_with("./") || prefix.starts_with("../")) return true;
  return prefix.contains('/') && !prefix.contains("://") && names_a_file(path);
}

bool ends_within_a_host(std::string_view prefix) {
  const std::size_t scheme_end = prefix.find("://");
  if (scheme_end == prefix.npos) return false;
  const std::string_view rest = prefix.substr(scheme_end + 3);
  return !rest.empty() && !rest.contains('/');
}

Advice of_whole_value(const Path& path, std::string_view text) {
  const bool is_tool_name = path.text() == "tool.name";
  if (text.contains('*') && (is_tool_name || names_a_file(path) || text.contains("**/"))) {
    return "this is compared as it stands, and * is no wildcard; use glob";
  }
  if (is_tool_name && text.contains(',')) return "this is one name; put a list in [ and ]";
  return std::nullopt;
}

Advice of_prefix(const Path& path, std::string_view prefix) {
  if (looks_like_a_file(path, prefix)) {
    return "prefix compares text, so a path with .. gets past it; use pathWithin";
  }
  if (ends_within_a_host(prefix)) {
    return "prefix compares text, so a longer host name gets past it; use hostIn";
  }
  return std::nullopt;
}

Advice of_file_path(const Usage& usage) {
  const std::string_view text = usage.text;
  if (text.contains("${")) return "a policy has no variables; write the path out";
  if (usage.op == Operator::PathWithin && text.contains('*')) {
    return "* is no wildcard here; name the folder alone, or use glob";
  }
  const bool is_bare = usage.op == Operator::Glob && !text.contains('/') && text != "**";
  if (is_bare && usage.restricts && names_a_file(usage.path)) {
    return "this matches no path that has a folder in it; start it with **/";
  }
  return std::nullopt;
}

}  // namespace

Advice misreading_of(const Usage& usage) {
  switch (usage.op) {
    case Operator::Equals:
    case Operator::NotEquals:
    case Operator::In:
    case Operator::NotIn:
      return of_whole_value(usage.path, usage.text);
    case Operator::Prefix:
      return usage.is_parsed ? std::nullopt : of_prefix(usage.path, usage.text);
    case Operator::PathWithin:
    case Operator::Glob:
      return of_file_path(usage);
    default:
      return std::nullopt;
  }
}

}  // namespace mantlet::policy
