// Where the server's parts are put together.

#include "server/server.h"

#include "api/decision_watch.h"
#include "api/guard.h"
#include "api/server_state.h"
#include "server/acceptor.h"
#include "server/dispatcher.h"
#include "server/routes.h"

namespace mantlet::server {
namespace {

// What the routes call.
struct Services {
  explicit Services(const api::Config& config)
      : guard(api::open_guard(config)),
        runs(guard, config.limits, log_line),
        sandboxes(config, guard, log_line),
        engines(config, sandboxes, journal().store()),
        decisions(config, guard.gate),
        watch(journal().store(), std::bind_front(&Services::on_decision, this),
              std::bind_front(&api::ServedRuns::stop, &runs)),
        presence(config, [this] { recover(); }) {
    runs.nudge_decided();
  }

  const gate::Journal& journal() const { return guard.gate->journal(); }

  // Only when no other server has the store, so that whatever is in progress was left by a crash.
  void recover() { runs.fail_abandoned(); }

  // It can be called twice for one decision.
  void on_decision(const std::string& run_id) { runs.nudge(run_id); }

  void add_routes(Router& router) {
    add_service_routes(router);
    add_run_routes(router, runs);
    add_approval_routes(router, journal(), std::bind_front(&Services::on_decision, this));
    add_sandbox_routes(router, sandboxes);
    add_agent_engine_routes(router, engines);
    add_decision_routes(router, decisions);
    add_token_routes(router, journal());
    add_audit_routes(router, journal());
  }

  // Every handler has returned. `deadline` may have passed.
  void drain(base::Instant deadline) {
    sandboxes.close();
    runs.drain(deadline);
  }

  run::Guard guard;
  api::ServedRuns runs;
  api::SandboxService sandboxes;
  agent_engine::Service engines;
  api::Decisions decisions;
  // These two call those above.
  api::DecisionWatch watch;
  api::ServerPresence presence;
};

DoorRules door_rules(const api::Config& config, const Options& options, const Listener& listener) {
  // No browser reaches a Unix socket, and a public address has names that only its operator knows.
  const bool is_on_loopback = listener.is_local() && !listener.is_unix();
  return {.checks_host = is_on_loopback || !options.allowed_hosts.empty(),
          .hosts = options.allowed_hosts,
          .admin_token = options.admin_token,
          .max_requests = options.max_requests,
          .context = config.context};
}

std::string url_of(const Listener& listener, const Options& options) {
  if (listener.is_unix()) return listener.address();
  return (options.tls ? "https://" : "http://") + listener.address();
}

}  // namespace

void serve(const api::Config& config, const Options& options,
           const std::function<void(const std::string&)>& on_ready, const std::stop_token& stop) {
  std::optional<Tls> tls;
  if (options.tls) tls.emplace(options.tls->certificate_chain, options.tls->private_key);
  Listener listener(options.listen);
  if (!listener.is_local() && !tls) {
    log_line(
        "warning: Other machines can reach this address, and without --tls-cert tokens cross "
        "the network in the clear.");
  }

  Services services(config);
  if (!options.admin_token) {
    const auto path = api::provide_admin_token(config, services.journal());
    if (path) log_line("Made an admin token. It is in " + *path);
  }
  Router router;
  services.add_routes(router);
  Dispatcher dispatcher(router, door_rules(config, options, listener), services.journal());
  Acceptor acceptor(listener, tls ? &*tls : nullptr,
                    std::bind_front(&Dispatcher::respond, &dispatcher));

  on_ready(url_of(listener, options));
  acceptor.serve_until(stop);
  const base::Instant deadline = base::now() + options.drain_time;
  acceptor.drain(deadline);
  services.drain(deadline);
}

}  // namespace mantlet::server
