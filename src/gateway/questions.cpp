#include "gateway/questions.h"

#include <algorithm>
#include <array>
#include <format>

#include "base/crypto.h"

namespace mantlet::gateway {
namespace {

struct QuestionKind {
  std::string_view method;
  std::string_view capability;
};

constexpr std::array<QuestionKind, 3> kKinds{{{"elicitation/create", "elicitation"},
                                              {"sampling/createMessage", "sampling"},
                                              {"roots/list", "roots"}}};

// The part of its capability that a request needs beyond the basics, or empty.
std::string_view feature_needed(const QuestionKind& kind, const Json& params,
                                const Json& declared) {
  if (kind.capability == "sampling") return mcp::member(params, "tools").is_null() ? "" : "tools";
  if (kind.capability != "elicitation") return "";
  if (mcp::text_member(params, "mode") == "url") return "url";
  // A client that names no mode has forms.
  return mcp::member(declared, "url").is_null() ? "" : "form";
}

void check_request(const Json& capabilities, const Json& request) {
  const std::string_view method = mcp::text_member(request, "method");
  const auto* kind = std::ranges::find(kKinds, method, &QuestionKind::method);
  if (kind == kKinds.end()) {
    throw mcp::Fault(mcp::kMethodNotFound, "A server can ask for elicitation, sampling or roots.");
  }
  const Json& declared = mcp::member(capabilities, kind->capability);
  const std::string_view feature = feature_needed(*kind, mcp::member(request, "params"), declared);
  if (declared.is_object() && (feature.empty() || declared.find(feature) != nullptr)) return;

  Json needed = Json::Object{};
  if (!feature.empty()) needed.set(feature, Json::Object{});
  const Json::Object required{{std::string(kind->capability), std::move(needed)}};
  throw mcp::Fault(mcp::kMissingCapability,
                   std::format("The client lacks the capability {}.", Json(required).dump()),
                   Json::Object{{"requiredCapabilities", required}});
}

}  // namespace

bool takes_questions(const Json& capabilities) {
  return std::ranges::any_of(kKinds, [&](const QuestionKind& kind) {
    return mcp::member(capabilities, kind.capability).is_object();
  });
}

void check_can_answer(const Json& capabilities, const Json& requests) {
  for (const auto& [key, request] : requests.as_object()) {
    check_request(capabilities, request);
  }
}

Json Questions::ask(const Channel& channel, Json requests, const std::stop_token& stop) {
  const EitherStop end(stop, channel.hung_up);
  for (auto& [key, request] : requests.members()) {
    request = ask_one(channel, std::move(request), end.token());
  }
  return requests;
}

Json Questions::ask_one(const Channel& channel, Json request, const std::stop_token& stop) {
  Json params =
      mcp::member(request, "params").is_object() ? request.take("params") : Json::Object{};
  // A modern server sends none, and a legacy client needs one.
  if (mcp::text_member(params, "mode") == "url" && params.find("elicitationId") == nullptr) {
    params.set("elicitationId", base::random_uuid());
  }
  std::unique_lock lock(mutex_);
  const Json id = ++last_id_;
  const auto slot = open_.try_emplace(id.dump()).first;
  lock.unlock();

  channel.send(mcp::Message::request(id, request.at("method").as_string(), std::move(params)));
  lock.lock();
  answered_.wait_for(lock, stop, kTimeToAnswer, [&] { return slot->second.has_value(); });
  std::optional<mcp::Message> response = std::move(open_.extract(slot).mapped());
  lock.unlock();
  if (response) return response->take_result();
  channel.send(
      mcp::Message::notification("notifications/cancelled", Json::Object{{"requestId", id}}));
  throw Unanswered();
}

void Questions::take_response(mcp::Message response) {
  const std::lock_guard lock(mutex_);
  const auto slot = open_.find(response.id.dump());
  if (slot == open_.end() || slot->second) return;
  slot->second = std::move(response);
  answered_.notify_all();
}

}  // namespace mantlet::gateway
