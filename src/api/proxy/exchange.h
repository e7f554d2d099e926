// Dvar's MCP proxy, without its sockets. Unlike the gateway it is no party to the conversation:
// sessions, versions and questions are the client's and the server's own. An Exchange is one HTTP
// request, whose front end takes these steps:
//
//   read → for each pending message: propose, the gate, settle → forward → relay… → finish
//
// The front end puts the actions to the gate, since it has the approval provider and the sink.
// A Proxy and its exchanges block, and are for one thread at a time.

#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "api/proxy/methods.h"
#include "api/proxy/own_filter.h"
#include "api/proxy/target.h"
#include "base/clock.h"

namespace mantlet::api::proxy {

// Dvar's codes for a blocked call.
inline constexpr int kDenied = -32001;
inline constexpr int kApprovalRequired = -32002;

using Permits = std::vector<std::shared_ptr<const gate::Permit>>;

// A client's message that the server has yet to answer.
struct Request {
  // Loses its params once it is forwarded.
  mcp::Message message;
  std::vector<Call> calls;
  Json context;
  Permits permits;
  std::optional<mcp::Fault> refusal;
  // Equal when one caller repeats one call.
  std::string fingerprint;
  base::Instant forwarded_at;
};

struct Proxy {
  // Takes {serverId, endpoint, trustIdentityHeaders?, inventory?, outputPolicy?}. `defaults` is the
  // guard's context. Throws document::Invalid.
  Proxy(std::shared_ptr<const gate::Gate> guard, Json defaults, const document::Node& options);

  std::shared_ptr<const gate::Gate> gate;
  Json default_context;
  Target target;
  std::optional<OwnFilter> filter;
  bool trusts_headers = false;
  std::string salt;

  // Each holds only the latest few hundred.
  // By session: those whose stream has ended, and may be resumed by a GET.
  std::deque<std::pair<std::string, Request>> parked;
  // Calls that were answered `input_required`. Each may be repeated once, as the same call.
  std::deque<std::string> awaiting_input;
};

struct Step {
  Json facts = Json::Object{};
  std::vector<std::string> messages;
  // For the event sink.
  Json::Array events;
};

class Exchange {
 public:
  enum class Ending { Complete, Failed, Resumable, ClientLeft };

  // `headers` maps lowercase names to texts.
  Exchange(std::shared_ptr<Proxy> proxy, Json headers);

  // Takes a POST's body. Gives either one message, which refuses all of it, or the facts {isBatch,
  // isModern, hasRequests, isStanding, id?, cancels?, pending: [index], listing?}. `listing` holds
  // the `params` of a `tools/list`, and the `names` whose definitions `propose` then needs.
  Step read(std::string_view body);

  // `resolved` is the application's word on the context, or null. Gives the actions as messages,
  // and {wasInterrupted, ignoresHeaders}.
  Step propose(std::size_t index, const Json& resolved, const Json::Array& definitions);

  // `refusal` is the decision that stopped one of the actions, or null.
  Step settle(std::size_t index, Permits permits, const Json& refusal);

  // Gives the messages for the server, and {refusals: [message], status} for the client.
  Step forward();

  // Takes a JSON body, or the data of one event. Gives the messages for the client, and
  // {isUnreadable?, withheld?, bounces?}: the body of Dvar's 502, and messages for the server.
  Step relay(std::string_view text);

  // The same for a body that is no JSON-RPC, as that of a 401 or a 500.
  Step relay_other(std::string_view text);

  // Gives an error for each request that has had no answer and will get none.
  Step finish(Ending ending);

 private:
  // In requests.cpp.
  void read_messages(Json body);
  Json listing() const;
  std::optional<std::string_view> header(std::string_view name) const;
  Json context_with(Json known) const;
  Json action_for(const Call& call, const Json& context, const Json::Array& definitions) const;
  bool would_be_stricter(const Json& claimed_action, const Json& action) const;
  void propose_calls(Request& request, const Json& resolved, const Json::Array& definitions,
                     Step& step);

  // In replies.cpp.
  std::optional<Request> take_request(const Json& id);
  void relay_message(mcp::Message message, Step& step);
  void hide_tools(Json::Array& tools, const Json& context) const;
  std::optional<output::Summary> inspect(mcp::Message& message) const;
  std::optional<output::Summary> deliver(mcp::Message& response, const Request& request,
                                         Step& step) const;
  void conclude(const Request& request, gate::Outcome outcome, Step& step) const;

  std::shared_ptr<Proxy> proxy_;
  Json headers_;
  bool is_batch_ = false;
  bool is_modern_ = false;
  std::vector<Request> requests_;
};

// What a call is remembered by while its client gathers input. `body` holds any `requestState`.
std::string continuation_of(const Request& request, const Json& body);

}  // namespace mantlet::api::proxy
