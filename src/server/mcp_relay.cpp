#include "server/mcp_relay.h"

#include <format>

#include "mcp/headers.h"
#include "mcp/revisions.h"
#include "server/forwarding.h"

namespace mantlet::server {
namespace {

class Relay {
 public:
  Relay(Peers& peers, const cluster::Replica& owner, const Request& request,
        const gateway::Call& call)
      : peers_(peers), owner_(owner), request_(request), call_(call) {}

  Json answer(mcp::Message message) {
    // With no token for progress, the reply is one message.
    message.body.erase("_meta");
    mcp::set_meta(message.body, mcp::kVersionKey, mcp::kModernRevision);
    mcp::set_meta(message.body, mcp::kCapabilitiesKey, call_.peer.capabilities);
    Json result = send(message);
    while (result.find("requestState") != nullptr) {
      message.body.set("inputResponses", ask(result.take("inputRequests")));
      message.body.set("requestState", result.take("requestState"));
      result = send_again(message);
    }
    result.erase("resultType");
    result.erase("_meta");
    return result;
  }

 private:
  Json send(const mcp::Message& message) {
    Headers headers = mcp::mirror(message, {});
    headers.emplace_back(mcp::kVersionHeader, mcp::kModernRevision);
    for (const char* name : {"Authorization", "traceparent", "tracestate"}) {
      if (const auto value = request_.header(name)) headers.emplace_back(name, *value);
    }
    const std::string body = message.dump();
    const Parcel parcel{.sender = sender_for(request_.caller()),
                        .method = "POST",
                        .target = call_.is_in_code_mode ? "/mcp?codeMode=true" : "/mcp",
                        .headers = std::move(headers),
                        .body = body};
    std::string reply;
    const auto collect = [&](const net::Reply&, std::string_view piece) { reply += piece; };
    peers_.send(owner_, parcel, collect, call_.stop);
    return mcp::Message::parse(reply).take_result();
  }

  // The call has begun by now, and must not begin again anywhere else.
  Json send_again(const mcp::Message& message) try {
    return send(message);
  } catch (const Undelivered& failure) {
    throw mcp::Fault(
        mcp::kInternalError,
        std::format("The replica that began this call cannot be reached: {}.", failure.what()));
  }

  // With no answer, an approval is left to the inbox.
  Json ask(Json questions) const try {
    return call_.peer.ask(std::move(questions), call_.stop);
  } catch (const mcp::Fault&) {
    return Json::Object{};
  }

  Peers& peers_;
  const cluster::Replica& owner_;
  const Request& request_;
  const gateway::Call& call_;
};

}  // namespace

Json answer_anywhere(Peers& peers, const Request& request, const gateway::Call& call,
                     const mcp::Message& message, const std::function<Json()>& here) {
  Json result;
  const auto there = [&](const cluster::Replica& owner) {
    result = Relay(peers, owner, request, call).answer(message);
  };
  peers.route([&] { result = here(); }, there, call.stop);
  return result;
}

}  // namespace mantlet::server
