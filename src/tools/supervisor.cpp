#include "tools/supervisor.h"

#include <algorithm>
#include <filesystem>

#include "mantlet/error.h"

namespace mantlet::tools {
namespace {

Variables environment_for(const Rules& rules, const Surroundings& surroundings, const Entry& entry,
                          Request& request) {
  Variables environment = std::move(request.environment);
  if (!rules.inherits_environment) return environment;
  for (auto& variable : request.inheritable) {
    const std::string& name = variable.first;
    const bool is_set = std::ranges::contains(environment, name, &Variables::value_type::first);
    // Mantlet's own variables hold its keys.
    const auto begins_name = [&](const std::string& start) { return name.starts_with(start); };
    const bool is_ours =
        begins_name("MANTLET_") || std::ranges::any_of(surroundings.hidden_variables, begins_name);
    if (!is_set && !is_ours && allows_variable(entry, name))
      environment.push_back(std::move(variable));
  }
  return environment;
}

jail::Bounds bounds_for(const Entry& entry, const Request& request) {
  const std::size_t bytes = request.output_bytes.value_or(SIZE_MAX);
  return {std::min(request.time.value_or(entry.bounds.time), entry.max_time),
          std::min(bytes, entry.bounds.stdout_bytes), std::min(bytes, entry.bounds.stderr_bytes)};
}

}  // namespace

Supervisor::Supervisor(const document::Node& options, Surroundings surroundings)
    : surroundings_(std::move(surroundings)),
      rules_(Rules::read(options, surroundings_.directory)) {
  rules_.denied_roots.append_range(surroundings_.hidden_paths);
  for (const Entry& entry : rules_.entries) {
    if (entry.command || entry.real_path)
      pinned_.push_back(entry.command ? *entry.command : *entry.real_path);
  }
  const jail::Tier tier = strongest_tier(surroundings_, options);
  for (const Entry& entry : rules_.entries) {
    Roots roots{
        .read = rules_.read_roots, .write = entry.working_roots, .hidden = rules_.denied_roots};
    roots.write.append_range(entry.argument_roots);
    try {
      confinements_.push_back(
          confine(jail::Confinement::of_system(tier, entry.has_network), roots, pinned_));
    } catch (const Error& error) {
      options.fail(error.message);
    }
  }
  rules_.resolve_roots();
}

Command Supervisor::prepare(Request request) const {
  Command command{.executable = inspect(path_of(rules_, request), FileKind::Runnable)};
  command.executable.command = request.command;
  const Entry& entry = check(rules_, request, command.executable);
  command.name = entry.command.value_or(command.executable.real_path);
  command.working_folder = working_folder_of(rules_, request);
  if (std::error_code ignored; !std::filesystem::is_directory(command.working_folder, ignored)) {
    throw Error("There is no folder " + command.working_folder + ".", "stdio.cwd_invalid");
  }
  command.confinement = confinement_for(entry, command);
  command.bounds = bounds_for(entry, request);
  command.environment = environment_for(rules_, surroundings_, entry, request);
  command.args = std::move(request.args);
  command.input = std::move(request.input);
  command.input_continuation = request.input_continuation;
  return command;
}

jail::Confinement Supervisor::confinement_for(const Entry& entry, const Command& command) const {
  jail::Confinement confinement =
      confinements_.at(static_cast<std::size_t>(&entry - rules_.entries.data()));
  // An entry that states only a hash or a package has no path until now.
  Paths pinned = pinned_;
  pinned.push_back(command.name);
  const bool names_roots = !entry.working_roots.empty() || !entry.argument_roots.empty();
  if (names_roots || is_within_any(command.working_folder, rules_.read_roots)) {
    verify(confinement, pinned);
  } else {
    grant_working_folder(confinement, command.working_folder, pinned);
  }
  return confinement;
}

}  // namespace mantlet::tools
