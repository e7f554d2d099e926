#include "guest/js/typescript/run_swc.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>

#include "guest/js/typescript/host_value.h"
#include "guest/js/typescript/imports.h"

namespace mantlet::guest {
namespace {

constexpr std::uint64_t kMiB = 1024 * 1024;

// Linear memory never shrinks. An instance that outgrows this is freed, to give the memory back.
constexpr std::uint64_t kRetainedBytes = 4 * kMiB;

// 96 MiB for a source of 256 KiB, and never so much that a size overflows Rust's 32-bit isize.
std::uint64_t memory_limit(std::size_t source_size) {
  return std::min(32 * kMiB + 256 * source_size, 2048 * kMiB);
}

HostValue make_options(Goal goal, SwcMode mode) {
  HostValue::Members options = {{"module", {goal == Goal::Module}}};
  if (mode == SwcMode::StripOnly) {
    options.push_back({"mode", {"strip-only"}});
    return HostValue::object(std::move(options));
  }
  // With these SWC changes only TypeScript's own syntax, and adds no helper or `export {}`.
  const HostValue transform = HostValue::object({
      {"verbatimModuleSyntax", {true}},
      {"nativeClassProperties", {true}},
      {"noEmptyExport", {true}},
  });
  options.push_back({"mode", {"transform"}});
  options.push_back({"sourceMap", {true}});
  options.emplace_back("transform", transform);
  return HostValue::object(std::move(options));
}

// A quote inside a JSON string is escaped, so the source that the map embeds cannot imitate the
// key. The value needs no unescaping.
std::string_view find_mappings(std::string_view map_json) {
  constexpr std::string_view kKey = R"("mappings":")";
  const std::size_t key = map_json.rfind(kKey);
  if (key == std::string_view::npos) return {};
  const std::string_view rest = map_json.substr(key + kKey.size());
  return rest.substr(0, rest.find('"'));
}

SwcOutput read_output(const HostValue& output) {
  return {.code = std::string(output.member("code").text()),
          .mappings = std::string(find_mappings(output.member("map").text()))};
}

SwcError read_error(const HostValue& thrown) {
  SwcError error;
  error.message = thrown.is<std::string>() ? thrown.text() : thrown.member("message").text();
  error.unsupported = thrown.member("code").text() == "UnsupportedSyntax";
  const auto* line = std::get_if<double>(&thrown.member("startLine").data);
  const auto* cell = std::get_if<double>(&thrown.member("startColumn").data);
  if (line != nullptr && cell != nullptr) {
    error.at = {.line = static_cast<int>(*line) - 1, .cell = static_cast<int>(*cell)};
  }
  return error;
}

class Instance {
 public:
  Instance() = default;
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance() { wasm2c_swc_free(&host_.instance); }

  SwcResult transform(std::string_view source, HostValue options) {
    const Handle source_handle = host_.handles.add({std::string(source)});
    const Handle options_handle = host_.handles.add(std::move(options));
    Reply reply{};
    const auto finished = catch_trap([&] {
      if (reply_address_ == 0) instantiate();
      host_.instance.w2c_memory.max_pages = memory_limit(source.size()) / WASM_DEFAULT_PAGE_SIZE;
      swc_transform(&host_.instance, reply_address_, source_handle, options_handle);
      std::memcpy(&reply, host_.bytes(reply_address_, sizeof reply).data(), sizeof reply);
    });
    if (!finished) return finished.error();
    if (reply.failed != 0) return read_error(host_.handles.take(reply.error));
    return read_output(host_.handles.take(reply.output));
  }

  std::uint64_t memory_size() const { return host_.instance.w2c_memory.size; }

 private:
  // How wasm-bindgen lays out a Rust `Result` in linear memory.
  struct Reply {
    Handle output;
    Handle error;
    std::uint32_t failed;
  };

  void instantiate() {
    wasm2c_swc_instantiate(&host_.instance, &host_);
    reply_address_ = swc_malloc(&host_.instance, sizeof(Reply), alignof(Reply));
  }

  SwcHost host_;
  std::uint32_t reply_address_ = 0;
};

}  // namespace

SwcResult run_swc(std::string_view source, Goal goal, SwcMode mode) {
  static std::unique_ptr<Instance> instance;
  if (!instance) instance = std::make_unique<Instance>();

  SwcResult result = instance->transform(source, make_options(goal, mode));
  if (std::holds_alternative<Trap>(result) || instance->memory_size() > kRetainedBytes) {
    instance.reset();
  }
  return result;
}

}  // namespace mantlet::guest
