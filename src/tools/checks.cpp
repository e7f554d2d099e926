#include "tools/checks.h"

#include <algorithm>
#include <filesystem>

#include "mantlet/error.h"

namespace mantlet::tools {
namespace {

namespace fs = std::filesystem;
using document::Node;
using Status = pattern::Match::Status;

// The kernel takes no more than this, and checking them would take long.
constexpr std::size_t kMaxArgumentBytes = 6 * 1024 * 1024;

[[noreturn]] void refuse(const char* code, const std::string& message) {
  throw Error(message, std::string("stdio.") + code);
}

// Several names may lead to one file, and a program such as BusyBox is another under each.
bool names_command(const std::string& listed, const std::string& asked,
                   const std::string& real_path) {
  const bool is_same_name = fs::path(listed).filename() == fs::path(asked).filename();
  return (is_same_name || asked == real_path) && jail::follow(listed).target == real_path;
}

bool package_has(const Executable& executable, const char* key,
                 const std::optional<std::string>& wanted) {
  const Json* found = executable.package.find(key);
  return !wanted || (found != nullptr && *found == Json(*wanted));
}

bool has_place(const Entry& entry, const std::string& path, const Executable& executable) {
  return (!entry.command || names_command(*entry.command, path, executable.real_path)) &&
         (!entry.real_path || jail::follow(*entry.real_path).target == executable.real_path) &&
         package_has(executable, "packageName", entry.package_name) &&
         package_has(executable, "packageVersion", entry.package_version);
}

const Entry& entry_for(const Rules& rules, const std::string& path, const Executable& executable) {
  std::string reason = " is not one of the allowed executables.";
  for (const Entry& entry : rules.entries) {
    if (!has_place(entry, path, executable)) continue;
    if (!entry.sha256 || entry.sha256 == executable.sha256) return entry;
    reason = " has the SHA-256 " + executable.sha256 + ", which is not an allowed one.";
  }
  refuse("executable_not_allowed", path + reason);
}

void check_working_folder(const Rules& rules, const Entry& entry, const std::string& folder) {
  if (!entry.working_roots.empty() && !is_within_any(folder, entry.working_roots)) {
    refuse("cwd_outside_roots", "The working folder " + folder + " is outside cwdRoots.");
  }
  if (is_within_any(folder, rules.denied_roots)) {
    refuse("cwd_denied", "The working folder " + folder + " is one that commands may not see.");
  }
}

void check_variable(const Entry& entry, const std::string& name, const std::string& value) {
  const std::string subject = "The environment variable \"" + name + '"';
  if (name.empty() || name.contains('=') || name.contains('\0') || value.contains('\0')) {
    refuse("env_invalid", subject + " holds NUL, or is not a name.");
  }
  if (std::ranges::contains(entry.denied_variables, name)) {
    refuse("env_denied", subject + " is in envDenylist.");
  }
  if (!allows_variable(entry, name))
    refuse("env_not_allowed", subject + " is not in envAllowlist.");
}

// Messages give an argument's position and not its text, which could be a secret.
void check_text(const ArgumentRules& rules, const std::string& argument, const std::string& subject,
                pattern::Budget& budget) {
  if (argument.contains('\0')) refuse("arg_invalid", subject + " holds NUL.");
  const auto status = [&](const pattern::Pattern& pattern) {
    return pattern.search(argument, budget).status;
  };
  const auto is_absent = [](Status found) { return found == Status::Absent; };
  if (!std::ranges::all_of(rules.denied, is_absent, status)) {
    refuse("arg_denied", subject + " matches a pattern of args.deny.");
  }
  if (!rules.allowed.empty() && !std::ranges::contains(rules.allowed, Status::Found, status)) {
    refuse("arg_not_allowed", subject + " matches no pattern of args.allow.");
  }
}

void check_path(const Rules& rules, const Entry& entry, const std::string& path,
                const std::string& subject) {
  const std::string real_path = jail::follow(path).target;
  if (is_within_any(real_path, rules.denied_roots)) {
    refuse("path_argument_denied", subject + " is a path that commands may not see.");
  }
  if (!entry.argument_roots.empty() && !is_within_any(real_path, entry.argument_roots) &&
      !is_within_any(real_path, rules.read_roots)) {
    refuse("path_argument_outside_roots", subject + " is a path outside the allowed roots.");
  }
}

void check_arguments(const Rules& rules, const Entry& entry, const Request& request,
                     const std::string& folder) {
  const ArgumentRules& limits = entry.arguments;
  if (limits.max_count && request.args.size() > *limits.max_count) {
    refuse("args_too_many",
           "At most " + std::to_string(*limits.max_count) + " arguments are allowed.");
  }
  pattern::Budget budget;
  std::size_t position = 0;
  std::size_t bytes = 0;
  for (const std::string& argument : request.args) {
    bytes += argument.size() + sizeof(char*);
    if (bytes > kMaxArgumentBytes) refuse("args_too_many", "The arguments exceed 6 MiB.");
    const std::string subject = "Argument " + std::to_string(++position);
    check_text(limits, argument, subject, budget);
    if (limits.checks_paths && argument.contains('/')) {
      check_path(rules, entry, argument.starts_with('/') ? argument : folder + '/' += argument,
                 subject);
    }
  }
}

}  // namespace

Request Request::read(const Node& node) {
  node.allow_keys({"command", "args", "cwd", "env", "timeoutMs", "maxOutputBytes"});
  Request request{.command = node.at("command").text()};
  if (const auto args = node.find("args")) request.args = args->texts();
  if (const auto cwd = node.find("cwd")) request.cwd = cwd->text();
  if (const auto env = node.find("env")) {
    for (const auto& [name, value] : env->members()) {
      request.environment.emplace_back(name, value.text());
    }
  }
  // What is too high is lowered later, and so is no mistake.
  constexpr std::int64_t kLargest = (1LL << 53) - 1;
  if (const auto time = node.find("timeoutMs")) request.time.emplace(time->integer(1, kLargest));
  if (const auto bytes = node.find("maxOutputBytes"))
    request.output_bytes = bytes->integer(0, kLargest);
  return request;
}

std::string working_folder_of(const Rules& rules, const Request& request) {
  if (request.cwd.contains('\0')) refuse("cwd_invalid", "The working folder holds NUL.");
  return jail::follow(fs::path(rules.directory) / request.cwd).target;
}

std::optional<std::string> listed_command(const Rules& rules, const std::string& name) {
  for (const Entry& entry : rules.entries) {
    const auto& path = entry.command ? entry.command : entry.real_path;
    if (path && fs::path(*path).filename() == name) return path;
  }
  return std::nullopt;
}

std::string path_of(const Rules& rules, const Request& request) {
  if (rules.asks_for_shell) {
    refuse("shell_not_supported", "Commands never run in a shell. Remove allowShell.");
  }
  if (request.command.starts_with('/')) return request.command;
  if (rules.requires_absolute_command) {
    refuse(
        "command_not_absolute",
        "The command \"" + request.command + "\" is not an absolute path" +
            (listed_command(rules, request.command) ? "." : ", and none of that name is listed."));
  }
  if (auto listed = listed_command(rules, request.command)) return *listed;
  return locate(request.command, working_folder_of(rules, request), rules.search_path);
}

bool allows_variable(const Entry& entry, const std::string& name) {
  if (std::ranges::contains(entry.denied_variables, name)) return false;
  if (entry.allowed_variables) return std::ranges::contains(*entry.allowed_variables, name);
  // These have the loader run other code in place of the pinned executable's.
  return !name.starts_with("LD_") && name != "GCONV_PATH";
}

const Entry& check(const Rules& rules, const Request& request, const Executable& executable) {
  const std::string path = path_of(rules, request);
  const Entry& entry = entry_for(rules, path, executable);
  const std::string folder = working_folder_of(rules, request);
  check_working_folder(rules, entry, folder);
  for (const auto& [name, value] : request.environment) {
    check_variable(entry, name, value);
  }
  check_arguments(rules, entry, request, folder);
  return entry;
}

}  // namespace mantlet::tools
