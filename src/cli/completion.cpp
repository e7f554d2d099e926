#include "cli/completion.h"

#include <algorithm>
#include <format>
#include <optional>
#include <set>

#include "cli/commands.h"

namespace mantlet::cli {
namespace {

constexpr const char* kWordsFollow = "words\n";

std::string values_of(const Option& option, std::string_view prefix = {}) {
  if (option.value_name == "FILE") return "files\n";
  if (option.value_name == "DIR") return "folders\n";
  std::string answer = kWordsFollow;
  for (const std::string_view choice : option.choices) {
    answer += std::format("{}{}\n", prefix, choice);
  }
  return answer;
}

// Follows the words that are finished, as the parser would.
class PartialLine {
 public:
  explicit PartialLine(const Command& root) : root_(root), command_(&root) {}

  void pass(const std::string& word) {
    if (awaited_) {
      awaited_.reset();
    } else if (word == "--" && !is_past_options_) {
      is_past_options_ = true;
    } else if (word.starts_with('-') && word != "-" && !is_past_options_) {
      pass_option(word);
    } else if (command_ == &root_ && word == kHelpCommand) {
      wants_help_ = true;
    } else if (const Command* subcommand = command_->find(word)) {
      command_ = subcommand;
    } else {
      ++arguments_;
    }
  }

  std::string answer(const std::string& typed) const {
    if (wants_help_) return subcommands();
    if (awaited_) return values_of(*awaited_);
    if (typed.starts_with('-') && !is_past_options_) {
      const std::size_t equals = typed.find('=');
      if (equals == std::string::npos) return options();
      const std::optional<Option> option = find_option(typed);
      return option ? values_of(*option, typed.substr(0, equals + 1)) : kWordsFollow;
    }
    if (!command_->subcommands.empty()) return subcommands();
    const Option* argument = next_argument();
    if (argument == nullptr) return is_past_options_ ? kWordsFollow : options();
    if (argument->kind == Option::Kind::Verbatim && !is_past_options_) {
      return std::format("{}--\t{}\n", options(), argument->help);
    }
    return values_of(*argument);
  }

 private:
  std::optional<Option> find_option(const std::string& word) const {
    const std::string name = word.substr(0, word.find('='));
    for (const Option& option : offered_options(*command_, root_)) {
      if (option.long_name() == name || option.name.starts_with(name + ',')) return option;
    }
    return std::nullopt;
  }

  void pass_option(const std::string& word) {
    const std::optional<Option> option = find_option(word);
    if (!option) return;
    if (!option->repeats()) spent_.insert(option->name);
    if (option->takes_value() && !word.contains('=')) awaited_ = option;
  }

  const Option* next_argument() const {
    std::size_t position = 0;
    for (const Option& option : command_->options) {
      if (!option.is_positional()) continue;
      if (position++ == arguments_ || option.repeats()) return &option;
    }
    return nullptr;
  }

  std::string subcommands() const {
    std::string answer = kWordsFollow;
    if (arguments_ > 0) return answer;
    for (const Command& subcommand : command_->subcommands) {
      answer += std::format("{}\t{}\n", subcommand.name, subcommand.summary);
    }
    return answer;
  }

  std::string options() const {
    std::string answer = kWordsFollow;
    for (const Option& option : offered_options(*command_, root_)) {
      if (spent_.contains(option.name)) continue;
      answer += std::format("{}\t{}\n", option.long_name(), option.help);
    }
    return answer;
  }

  const Command& root_;
  const Command* command_;
  // The option whose value comes next.
  std::optional<Option> awaited_;
  std::set<std::string> spent_;
  std::size_t arguments_ = 0;
  bool is_past_options_ = false;
  bool wants_help_ = false;
};

}  // namespace

std::string complete(const Command& root, std::span<const std::string> words) {
  PartialLine line(root);
  if (words.empty()) return line.answer("");
  for (const std::string& word : words.first(words.size() - 1)) {
    line.pass(word);
  }
  return line.answer(words.back());
}

}  // namespace mantlet::cli
