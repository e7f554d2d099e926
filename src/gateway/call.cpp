#include "gateway/call.h"

namespace mantlet::gateway {

Json text_result(std::string text) {
  const Json block = Json::Object{{"type", "text"}, {"text", std::move(text)}};
  return Json::Object{{"content", Json::Array{block}}};
}

Json error_result(std::string text) {
  Json result = text_result(std::move(text));
  result.set("isError", true);
  return result;
}

}  // namespace mantlet::gateway
