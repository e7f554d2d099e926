#include "run/continuation/scope.h"

#include <vector>

#include "base/crypto.h"
#include "base/text.h"
#include "policy/conditions.h"
#include "value/canonical.h"

namespace mantlet::run {

// The members and their order are Run SDK's, so that each can resume the other's signed tokens.
std::string scope_hash(const Request& request, value::KeyOrder order) {
  value::Writer writer;
  const value::Ref root = writer.reserve();
  std::vector<value::Writer::Member> members;

  const auto add_text = [&](std::string_view key, std::string_view text) {
    members.push_back({key, writer.string(text)});
  };
  const auto add_paths = [&](std::string_view key, const std::vector<std::string>& paths) {
    members.push_back({key, write_json(writer, Json::Array(paths.begin(), paths.end()))});
  };
  const auto add_value = [&](std::string_view key, std::string_view encoded) {
    const value::Graph graph(encoded.empty() ? value::kEncodedUndefined : encoded);
    members.push_back({key, copy_into(writer, graph, order)});
  };

  add_text("audience", request.settings->audience);
  add_paths("bindingManifest", request.functions.paths());
  add_value("continuationContext", request.context);
  if (const auto paths = request.settings->sync_functions.paths(); !paths.empty()) {
    add_paths("syncBindingManifest", paths);
  }
  if (request.loader_identity) add_text("moduleLoaderIdentity", *request.loader_identity);
  if (request.source_type && request.source_type != request.default_source_type()) {
    add_text("sourceType", request.is_module() ? "module" : "function-body");
  }
  add_text("transformedSourceHash", base::to_hex(base::sha256(request.source)));
  if (!request.input.empty()) add_value("input", request.input);

  writer.fill_object(root, members);
  return base::to_hex(base::sha256(writer.finish(root)));
}

std::string stored_scope_hash(const Request& request) {
  Request without_tools{
      .settings = std::make_shared<Settings>(Settings{.audience = request.settings->audience}),
      .source = request.source,
      .source_type = request.source_type,
      .loader_identity = request.loader_identity,
      .input = request.input,
      .context = request.context};
  Json::Array parts{scope_hash(without_tools)};
  for (const char* path : {"principal.id", "principal.type", "tenant.id"}) {
    parts.push_back(policy::value_at(request.caller, path).value_or(nullptr));
  }
  return value::hash(parts);
}

}  // namespace mantlet::run
