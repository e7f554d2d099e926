#include <format>

#include "base/pause.h"
#include "cluster/membership.h"
#include "gateway/code_mode/execution_report.h"
#include "gateway/code_mode/session.h"
#include "gateway/code_mode/tools.h"
#include "sandbox/errors.h"

namespace mantlet::gateway::code_mode {
namespace {

constexpr const char* kPythonDefinition = R"({
  "name": "execute_python",
  "title": "Execute Python",
  "inputSchema": {
    "type": "object",
    "properties": {
      "code": {"type": "string"},
      "sandboxId": {"type": "string", "maxLength": 100, "description": "From an earlier result. Without it, a new sandbox starts"},
      "execution": {"type": "integer", "minimum": 0, "description": "In place of code: a paused execution to go on with"},
      "cancel": {"type": "boolean", "description": "Ends that execution instead"}
    },
    "additionalProperties": false
  }
})";

constexpr const char* kPythonDescription =
    "Executes Python in a sandbox with no network, as a notebook cell: its output, its last "
    "expression and its figures come back. Variables and files last, so pass the result's "
    "sandboxId next time. The tools that search_tools finds are plain functions, as in "
    "`namespace.tool(name=value)`, and raise ToolError if they fail or are denied.";

// One call of the tool, which takes an execution as far as it can go.
class CellTurn {
 public:
  // With an empty `id`, it makes a sandbox.
  CellTurn(const Services& services, const Call& call, std::string id)
      : services_(services),
        call_(call),
        sandboxes_(services.sandboxes()),
        caller_(caller_in_context(call)),
        id_(std::move(id)) {
    if (id_.empty()) {
      const Json::Object terms{{"metadata", owner_mark(services, call)}};
      id_ = sandboxes_.create(caller_, terms, call.stop).at("id").as_string();
    }
    find_own_sandbox();
  }

  Json execute(std::string_view code) {
    try {
      return follow(sandboxes_.execute(caller_, id_, Json::Object{{"code", code}}, {}, call_.stop));
    } catch (const Error& refusal) {
      if (refusal.code != sandbox::kBusy || call_.stop.stop_requested()) throw;
      return error_result("The sandbox's last execution is paused, or still running. " +
                          describe_retry(sandbox_->record().executions));
    }
  }

  Json take_up(const Json& number) { return follow(resume(number, call_.stop)); }
  Json cancel(const Json& number) {
    return report_execution(services_.gate(), call_.context, id_,
                            resume(number, base::fired_token()));
  }

 private:
  void find_own_sandbox() {
    try {
      sandbox_ = sandboxes_.find(caller_, sandbox::kSandboxKind, id_);
    } catch (const Error& refusal) {
      if (refusal.code != sandbox::kNotFound) throw;
    }
    if (sandbox_ && is_own(services_, call_, sandbox_->record().metadata)) return;
    throw Error("You have no sandbox " + id_ +
                    ". It may have ended. Leave sandboxId out to start a new one.",
                sandbox::kNotFound);
  }

  std::string describe_retry(const Json& number) const {
    const Json arguments = Json::Object{{"sandboxId", id_}, {"execution", number}};
    return std::format(
        "To go on from there, call execute_python with {}, and not with the code. "
        "To give it up, add \"cancel\": true.",
        arguments.dump());
  }

  Json resume(const Json& number, const std::stop_token& stop) {
    const Json::Object body{{"resolutions", Json::Array{}}};
    return sandboxes_.resume(caller_, id_, number.dump(), body, {}, stop);
  }

  Json follow(Json execution) try {
    int approvals = 0;
    while (execution.at("status") == "interrupted") {
      const Json number = execution.at("number");
      std::optional<std::string> notice;
      try {
        notice = await_person(services_.gate(), call_, execution.at("interruptions").as_array(),
                              describe_retry(number), approvals);
      } catch (const std::exception&) {
        if (!call_.stop.stop_requested()) throw;
      }
      if (notice && !call_.stop.stop_requested()) return error_result(std::move(*notice));
      // After a cancellation, this ends it and withdraws its approval.
      execution = resume(number, call_.stop);
    }
    return report_execution(services_.gate(), call_.context, id_, execution);
  } catch (const cluster::Elsewhere&) {
    // If the call were forwarded now, its code would run twice.
    return error_result(
        "The sandbox has moved to another server, and this execution is lost. Its calls of tools "
        "are not undone.");
  }

  const Services& services_;
  const Call& call_;
  api::SandboxService& sandboxes_;
  const api::Caller caller_;
  std::string id_;
  std::shared_ptr<sandbox::Sandbox> sandbox_;
};

Json execute_python(const Services& services, const Call& call, const Json& arguments) {
  // Some models send every member, with those that they do not mean left empty.
  const std::string_view code = mcp::text_member(arguments, "code");
  const std::string id(mcp::text_member(arguments, "sandboxId"));
  const Json& number = mcp::member(arguments, "execution");
  const bool goes_on = number.is_number() && number != 0;
  if (goes_on ? !code.empty() || id.empty() : code.empty()) {
    throw std::invalid_argument("Give either code, or sandboxId and execution.");
  }
  CellTurn turn(services, call, id);
  if (!goes_on) return turn.execute(code);
  return mcp::member(arguments, "cancel") == true ? turn.cancel(number) : turn.take_up(number);
}

}  // namespace

OwnTool python_tool(std::shared_ptr<const Services> services) {
  Json definition = Json::parse(kPythonDefinition);
  definition.set("description", kPythonDescription);
  return {std::move(definition),
          [services = std::move(services)](const Call& call, const Json& arguments) {
            return execute_python(*services, call, arguments);
          }};
}

}  // namespace mantlet::gateway::code_mode
