#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "document/document.h"
#include "tools/command.h"

namespace mantlet::tools {

// One of the `commands:` of mantlet.yaml. Cheap to copy, and safe to share between threads.
struct CommandTool {
  // Blocks, and returns {exitCode, stdout, stderr} for the permit's `arguments`. Throws Error,
  // whose message is fit for the guest to see. A request to stop ends the whole process tree.
  Json call(const gate::Permit& permit, const std::stop_token& stop) const;

  // Guest code calls it as `group.name`.
  std::string group;
  std::string name;
  std::optional<schema::Schema> input_schema;
  // From that schema. The gate fills them in, before it decides.
  Json::Object defaults;

  struct Recipe;
  std::shared_ptr<const Recipe> recipe;
};

// Throws document::Invalid, also for a rule that this host cannot enforce.
std::vector<CommandTool> read_command_tools(const document::Node& commands,
                                            const Surroundings& surroundings);

}  // namespace mantlet::tools
