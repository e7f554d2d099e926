#include "cli/unknown_word.h"

#include <algorithm>
#include <format>

#include "base/spelling.h"
#include "cli/commands.h"

namespace mantlet::cli {
namespace {

// Empty if nothing is near. Half of the word competes too, so a name wins only if it is nearer.
std::string near_name(std::string_view word, const std::vector<std::string_view>& names) {
  const std::size_t dashes = std::min(word.find_first_not_of('-'), word.size());
  std::vector<std::string_view> rivals{word.substr(0, (dashes + word.size()) / 2)};
  rivals.append_range(names);
  const std::string_view nearest = base::nearest_word(word, rivals);
  return std::ranges::contains(names, nearest) ? std::string(nearest) : "";
}

// For `init`, that is "policy init".
std::string commands_beneath(std::string_view word, const Command& command) {
  std::string found;
  for (const Command& group : command.subcommands) {
    if (group.find(word) == nullptr) continue;
    found += std::format("{}{} {}", found.empty() ? "" : " or ", group.name, word);
  }
  return found;
}

std::string guess_meaning(const std::string& word, const Command& command, const Command& root) {
  const std::vector<Option> options = offered_options(command, root);
  std::vector<std::string_view> names;
  std::ranges::transform(options, std::back_inserter(names), &Option::long_name);
  if (word.starts_with('-')) return near_name(word, names);
  if (std::ranges::contains(names, "--" + word)) return "--" + word;
  if (std::string deeper = commands_beneath(word, command); !deeper.empty()) return deeper;
  names.clear();
  std::ranges::transform(command.subcommands, std::back_inserter(names), &Command::name);
  return near_name(word, names);
}

}  // namespace

std::string explain_unknown_word(const std::string& word, const Command& command,
                                 const Command& root) {
  const bool is_option = word.starts_with('-');
  if (!is_option && command.subcommands.empty()) return "Unexpected argument \"" + word + "\".";
  // The value after `=` could be a secret.
  const std::string name = is_option ? word.substr(0, word.find('=')) : word;
  const std::string meant = guess_meaning(name, command, root);
  return std::format("There is no {} \"{}\".{}", is_option ? "option" : "command", name,
                     meant.empty() ? "" : " Did you mean " + meant + '?');
}

}  // namespace mantlet::cli
