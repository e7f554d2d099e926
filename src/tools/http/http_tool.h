#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "document/document.h"
#include "gate/gate.h"

namespace mantlet::tools {

// One of the `http:` tools of mantlet.yaml. Cheap to copy, and safe to share between threads.
struct HttpTool {
  // Blocks, and returns the body of the reply for the permit's `arguments`. Throws Error, whose
  // message is fit for the guest to see, unless the status is 2xx.
  Json call(const gate::Permit& permit, const std::stop_token& stop) const;

  // What its placeholders say of its arguments, for a model to read if it has no schema.
  Json implied_schema() const;
  // Whether its service would take a retry for a new call, and act again.
  bool acts_without_key() const;

  // Guest code calls it as `group.name`.
  std::string group;
  std::string name;
  std::optional<schema::Schema> input_schema;
  // From that schema. The gate fills them in, before it decides.
  Json::Object defaults;
  // Only then is a request that failed sent again.
  bool is_idempotent = false;

  struct Recipe;
  std::shared_ptr<const Recipe> recipe;
};

// `secrets` are the values that came from the environment. Throws document::Invalid.
std::vector<HttpTool> read_http_tools(const document::Node& http,
                                      const std::vector<std::string>& secrets);

}  // namespace mantlet::tools
