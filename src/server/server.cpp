// Where the server's parts are put together.

#include "server/server.h"

#include <filesystem>

#include "api/decision_watch.h"
#include "api/guard.h"
#include "api/server_state.h"
#include "base/pause.h"
#include "server/acceptor.h"
#include "server/activity.h"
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

  // Whether there is work that no request is waiting for.
  bool is_at_work() {
    const api::Caller anyone = api::environment_administrator(Json::Object{});
    const Json awake = Json::Object{{"state", sandbox::kRunning}, {"pageSize", 1}};
    try {
      return !runs.is_idle() ||
             !sandboxes.list(anyone, sandbox::kSandboxKind, awake).at("items").as_array().empty();
    } catch (const std::exception&) {
      // Another server has the sandboxes, or the store has failed.
      return false;
    }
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

DoorRules side_door_rules(const api::Config& config, const Options& options) {
  return {.checks_host = false,
          .admin_token = options.side_door->admin_token,
          .max_requests = options.max_requests,
          .context = config.context};
}

std::string url_of(const Listener& listener, const Options& options) {
  if (listener.is_unix()) return listener.address();
  return (options.tls ? "https://" : "http://") + listener.address();
}

// One address's share of the server.
struct Entrance {
  Entrance(Listener& listener, const Tls* tls, const Router& router, DoorRules rules,
           const gate::Journal& journal)
      : dispatcher(router, std::move(rules), journal),
        acceptor(listener, tls, std::bind_front(&Entrance::respond, this)) {}

  void respond(Exchange& exchange) {
    const Activity::Spell spell(activity);
    dispatcher.respond(exchange);
  }

  // Returns when the time for draining ends, which may have passed.
  base::Instant serve(const std::stop_token& stop, base::Milliseconds drain_time) {
    acceptor.serve_until(stop);
    const base::Instant deadline = base::now() + drain_time;
    acceptor.drain(deadline);
    return deadline;
  }

  Activity activity;
  Dispatcher dispatcher;
  Acceptor acceptor;
};

// Returns when `stop` fires, too.
void await_idleness(Services& services, Activity& activity, const std::string& socket,
                    base::Milliseconds idle_time, const std::stop_token& stop) {
  const base::Milliseconds interval = std::min(idle_time, base::Milliseconds(1000));
  std::error_code ignored;
  while (base::pause(interval, stop) && std::filesystem::exists(socket, ignored)) {
    if (activity.has_rested_for(idle_time) && !services.is_at_work()) return;
  }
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
  std::optional<Listener> side_listener;
  if (options.side_door) side_listener.emplace(options.side_door->listen);

  Services services(config);
  if (!options.admin_token) {
    const auto path = api::provide_admin_token(config, services.journal());
    if (path) log_line("Made an admin token. It is in " + *path);
  }
  Router router;
  services.add_routes(router);
  Entrance entrance(listener, tls ? &*tls : nullptr, router, door_rules(config, options, listener),
                    services.journal());
  std::optional<Entrance> side_entrance;
  if (side_listener) {
    side_entrance.emplace(*side_listener, nullptr, router, side_door_rules(config, options),
                          services.journal());
  }
  on_ready(url_of(listener, options));

  std::jthread side([&](const std::stop_token& ending) {
    if (side_entrance) side_entrance->serve(ending, options.drain_time);
  });
  std::stop_source ending = side.get_stop_source();
  const std::stop_callback relay(stop, [&] { ending.request_stop(); });
  std::jthread idleness([&](const std::stop_token& ended) {
    if (!options.idle_time) return;
    await_idleness(services, entrance.activity, listener.socket_path(), *options.idle_time, ended);
    ending.request_stop();
  });
  const base::Instant deadline = entrance.serve(ending.get_token(), options.drain_time);
  idleness = {};
  side.join();
  services.drain(deadline);
}

}  // namespace mantlet::server
