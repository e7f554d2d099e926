#include "server/agent_engine/chunks.h"

#include <array>
#include <format>

#include "base/base64.h"
#include "base/text.h"
#include "server/agent_engine/errors.h"
#include "server/agent_engine/message.h"
#include "value/count.h"

namespace mantlet::server::agent_engine {
namespace {

using document::Node;

// What Google reports for an uncaught exception.
constexpr int kFailureStatus = 106;
// Parsing multiplies the size of a text with many values, and the code's chunk needs only one.
constexpr std::size_t kMaxValuesBesideCode = 100;

constexpr std::array<std::pair<std::string_view, std::string_view>, 2> kPictureExtensions{
    {{"image/png", "png"}, {"image/jpeg", "jpg"}}};

std::string encoded(std::string_view bytes) {
  return base::to_base64(bytes, base::Base64::Standard);
}

// The clients' `execute_bash` is a request to a server in a container, wrapped in chunks.
void refuse_container_request(const Message& chunk) {
  const std::optional<Node> type = chunk.find("mimeType");
  if (!type || !type->text().starts_with("application/x.sandbox-request-")) return;
  throw Error("Mantlet has no shell containers. Python code can run commands through subprocess.",
              kUnimplemented);
}

// A file's type tells nothing, since ADK leaves it empty.
std::optional<std::string> file_name_of(const Message& chunk) {
  const std::optional<Node> metadata = chunk.find("metadata");
  const auto attributes =
      metadata ? Message(*metadata, {"attributes"}).find("attributes") : metadata;
  const auto name = attributes ? Message(*attributes, {"fileName"}).find("fileName") : attributes;
  if (!name) return std::nullopt;
  std::string path = read_bytes(*name);
  if (!base::is_utf8(path)) name->fail("Give the base64 of a path in UTF-8.");
  return path;
}

std::string read_code(const Node& chunk, const std::optional<Node>& data) {
  const std::string text = data ? read_bytes(*data) : "";
  try {
    if (!base::is_utf8(text)) throw std::invalid_argument("it is not UTF-8");
    if (value::count_values(text) > kMaxValuesBesideCode) {
      throw std::invalid_argument("it holds much else");
    }
    const Node content = Node::of(Json::parse(base::without_byte_order_mark(text)), "");
    content.allow_keys({"code"});
    return content.at("code").text();
  } catch (const std::invalid_argument& problem) {
    chunk.fail(
        std::format(R"(With no file_name, its data must be the base64 of {{"code": "…"}}: {})",
                    problem.what()));
  }
}

Json file_chunk(std::string_view path, Json base64) {
  const Json attributes = Json::Object{{"file_name", encoded(path)}};
  Json chunk = Json::Object{{"metadata", Json::Object{{"attributes", attributes}}}};
  chunk.set("data", std::move(base64));
  return chunk;
}

// The protocol has no rich output, so pictures leave their bundles and become files.
class Pictures {
 public:
  explicit Pictures(const Json& execution) : number_(execution.at("number").dump()) {}

  // Returns the rest of the bundle.
  Json take_from(const Json& bundle) {
    Json::Object rest;
    for (const auto& [type, content] : bundle.as_object()) {
      if (!take(type, content)) rest.emplace_back(type, content);
    }
    return rest;
  }

  Json::Array chunks;

 private:
  bool take(std::string_view type, const Json& content) {
    const auto* known =
        std::ranges::find(kPictureExtensions, type, [](auto& pair) { return pair.first; });
    if (known == kPictureExtensions.end()) return false;
    // The guest wrote it, and a client rejects a whole reply for one chunk that is not base64.
    if (!content.is_string() || !base::from_base64(content.as_string(), base::Base64::Standard)) {
      return false;
    }
    const std::string name =
        std::format("figure-{}-{}.{}", number_, chunks.size() + 1, known->second);
    chunks.emplace_back(file_chunk(name, content)).set("mimeType", type);
    return true;
  }

  std::string number_;
};

// ADK takes any of this for a failure, so notices join it only when there is one.
std::string error_text_of(const Json& execution) {
  std::string text = execution.at("stderr").as_string();
  const Json* error = execution.find("error");
  if (error == nullptr) return text;
  const auto add_lines = [&](const std::string& lines) {
    if (!text.empty() && !text.ends_with('\n')) text += '\n';
    text += lines;
  };
  add_lines(error->at("traceback").as_string());
  for (const Json& notice : execution.at("notices").as_array()) {
    add_lines(notice.at("message").as_string() + '\n');
  }
  return text;
}

Json result_chunk(const Json& execution, Pictures& pictures) {
  const bool has_completed = execution.at("status") == "completed";
  const std::string errors = error_text_of(execution);
  Json result = Json::Object{{"exit_status_int", has_completed ? 0 : kFailureStatus},
                             {"msg_out", execution.at("stdout")},
                             {"msg_err", errors},
                             // Older releases of ADK read these two.
                             {"stdout", execution.at("stdout")},
                             {"stderr", errors},
                             {"status", execution.at("status")},
                             {"notices", execution.at("notices")}};
  Json::Array displays;
  for (const Json& bundle : execution.at("displays").as_array()) {
    displays.push_back(pictures.take_from(bundle));
  }
  result.set("displays", std::move(displays));
  if (const Json* last = execution.find("result")) result.set("result", pictures.take_from(*last));
  return Json::Object{{"mimeType", "application/json"}, {"data", encoded(result.dump())}};
}

}  // namespace

Json cell_of(Json body) {
  const Node root = Node::of(std::move(body), "body");
  const std::optional<Node> inputs = Message(root, {"inputs"}).find("inputs");
  if (!inputs || inputs->json() == Json::Array{})
    root.fail("Give inputs: the code, files or both.");

  std::optional<std::string> code;
  Json::Array files;
  for (const Node& input : inputs->items()) {
    const Message chunk(input, {"mimeType", "data", "metadata"});
    const std::optional<Node> data = chunk.find("data");
    if (const std::optional<std::string> path = file_name_of(chunk)) {
      Json& file = files.emplace_back(Json::Object{{"path", *path}});
      file.set("base64", data ? read_as_standard_base64(*data) : "");
    } else {
      refuse_container_request(chunk);
      if (code) input.fail("It has no file_name, and an earlier chunk is the code.");
      code = read_code(input, data);
    }
  }
  Json cell = Json::Object{{"code", code.value_or("")}};
  cell.set("files", std::move(files));
  return cell;
}

Json outputs_of(Json execution) {
  Pictures pictures(execution);
  Json::Array outputs(1, result_chunk(execution, pictures));
  const Json files = execution.take("files");
  for (const Json& file : files.as_array()) {
    outputs.push_back(file_chunk(file.at("path").as_string(), file.at("base64")));
  }
  std::ranges::move(pictures.chunks, std::back_inserter(outputs));
  Json reply = Json::Object{};
  reply.set("outputs", std::move(outputs));
  return reply;
}

}  // namespace mantlet::server::agent_engine
