#pragma once

#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <string>

#include "gate/gate.h"
#include "run/manifest.h"

namespace mantlet::run {

// A tool that the core calls by itself, on a thread of its own. The program sees an Error that it
// throws.
struct ConfiguredTool {
  std::string transport;
  std::function<Json(const gate::Permit&, const std::stop_token&)> call;
  // For a model to read. The schema is null if there is none.
  std::string description;
  Json input_schema;
};

// What a guarded runner has.
struct Guard {
  // Throws std::invalid_argument for a name that a program could not call.
  void add_tool(const std::string& path, ConfiguredTool tool) {
    manifest.add_path(path);
    tools[path] = std::move(tool);
  }

  std::shared_ptr<const gate::Gate> gate;
  Manifest manifest;
  std::map<std::string, ConfiguredTool> tools;
  // Whether its runs emit GateEvents.
  bool reports_events = false;
};

}  // namespace mantlet::run
