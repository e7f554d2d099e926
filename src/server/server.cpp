// Where the server's parts are put together.

#include "server/server.h"

#include <filesystem>
#include <format>

#include "api/configured_webhooks.h"
#include "api/decision_watch.h"
#include "api/guard.h"
#include "api/server_state.h"
#include "api/state.h"
#include "api/tool_warnings.h"
#include "api/upkeep/pruning.h"
#include "api/variables.h"
#include "base/pause.h"
#include "cluster/membership.h"
#include "gateway/code_mode/code_mode.h"
#include "server/acceptor.h"
#include "server/activity.h"
#include "server/dispatcher.h"
#include "server/policy_watch.h"
#include "server/routes.h"
#include "server/target.h"
#include "server/webhook_routes.h"
#include "store/location.h"
#include "store/sqlite/damage.h"
#include "telemetry/telemetry.h"

namespace mantlet::server {
namespace {

constexpr std::size_t kUsualConnections = 2048;
// So that event streams leave most connections to requests.
constexpr std::size_t kConnectionsForStream = 8;
constexpr base::Milliseconds kSideDoorInterval{100};

std::shared_ptr<telemetry::Telemetry> open_telemetry(const api::Config& config,
                                                     const Options& options,
                                                     const run::Guard& guard) {
  const auto section =
      config.telemetry.transform([](const auto& node) { return api::with_variables(node); });
  telemetry::Telemetry::Settings settings{.traces = telemetry::read_trace_settings(section),
                                          .access_log = options.access_log,
                                          .configured_tools = guard.manifest.paths()};
  return std::make_shared<telemetry::Telemetry>(std::move(settings), guard.gate->store());
}

// Null unless the store is one that replicas share.
std::shared_ptr<cluster::Membership> join_replicas(const api::Config& config,
                                                   const std::shared_ptr<const gate::Gate>& gate,
                                                   const std::string& url) {
  if (!store::is_database_url(config.store)) return nullptr;
  const base::Milliseconds life(config.lease_ms.value_or(run::Settings().lease_ms));
  return std::make_shared<cluster::Membership>(std::shared_ptr<store::Store>(gate, &gate->store()),
                                               url, life);
}

// What the routes call.
struct Services {
  Services(const api::Config& config, const Options& options, const std::string& url)
      : toolkit(api::open_toolkit(config)),
        membership(join_replicas(config, guard.gate, url)),
        observer(open_telemetry(config, options, guard)),
        hearing(journal().listen(std::bind_front(&telemetry::Telemetry::hear, observer))),
        hooks(api::read_webhooks(config), journal(), config.secrets,
              {log_line, std::bind_front(&telemetry::Telemetry::count_webhook_attempt, observer)}),
        runs(guard, config, log_warning),
        sandboxes(config, guard, log_warning),
        engines(config, sandboxes, journal().store()),
        decisions(config, guard.gate),
        gateway(toolkit, gateway::code_mode_tools(config, toolkit, runs, sandboxes),
                options.mcp_inbox, log_warning),
        mcp(gateway),
        changes(journal()),
        pruner(journal(), api::Retention::of(config), log_line),
        watch(journal().store(), std::bind_front(&Services::on_decision, this),
              std::bind_front(&api::ServedRuns::stop, &runs)) {
    runs.patrol();
  }

  const gate::Journal& journal() const { return guard.gate->journal(); }

  // It can be called twice for one decision.
  void on_decision(const std::string& run_id) { runs.nudge(run_id); }

  void add_routes(Router& router) {
    add_service_routes(router);
    add_console_routes(router);
    add_metrics_routes(router, *observer);
    add_run_routes(router, runs);
    add_approval_routes(router, journal(), std::bind_front(&Services::on_decision, this));
    add_sandbox_routes(router, sandboxes);
    add_agent_engine_routes(router, engines);
    add_decision_routes(router, decisions);
    add_policy_routes(router, guard);
    add_mcp_routes(router, mcp);
    add_token_routes(router, journal());
    add_webhook_routes(router, journal(), hooks);
    add_audit_routes(router, journal());
  }

  // Whether there is work that no request is waiting for.
  bool is_at_work() {
    const api::Caller anyone = api::environment_administrator(Json::Object{});
    const Json awake = Json::Object{{"state", sandbox::kRunning}, {"pageSize", 1}};
    try {
      return !runs.is_idle() || hooks.is_at_work() ||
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

  api::Toolkit toolkit;
  const run::Guard& guard = toolkit.guard;
  std::shared_ptr<cluster::Membership> membership;
  // It outlives the rest, so that their last spans are exported.
  std::shared_ptr<telemetry::Telemetry> observer;
  std::shared_ptr<const gate::Journal::Listener> hearing;
  webhooks::Service hooks;
  api::ServedRuns runs;
  api::SandboxService sandboxes;
  agent_engine::Service engines;
  api::Decisions decisions;
  gateway::Gateway gateway;
  McpEndpoint mcp;
  api::ChangeFeed changes;
  api::Pruner pruner;
  // It calls those above.
  api::DecisionWatch watch;
};

// A client's token may have been left in MANTLET_TOKEN, and must not become an admin's.
std::optional<std::string> choose_admin_token(const api::Config& config, const Options& options,
                                              const gate::Journal& journal) {
  if (options.admin_token) {
    if (!api::Tokens(journal).knows(*options.admin_token)) return options.admin_token;
    log_line("MANTLET_TOKEN is one of the store's tokens, so it keeps its own role and terms.");
  }
  const auto path = api::provide_admin_token(config, journal);
  if (path) log_line("Made an admin token. It is in " + *path);
  return std::nullopt;
}

DoorRules door_rules(const api::Config& config, const Options& options, const Listener& listener,
                     const gate::Journal& journal) {
  // No browser reaches a Unix socket, and a public address has names that only its operator knows.
  const bool is_on_loopback = listener.is_local() && !listener.is_unix();
  return {.checks_host = is_on_loopback || !options.allowed_hosts.empty(),
          .hosts = options.allowed_hosts,
          .admin_token = choose_admin_token(config, options, journal),
          .context = config.context};
}

// How much each address takes at once.
struct Room {
  std::size_t connections = 0;
  std::uint32_t requests = 0;
};

Room claim_room(std::uint32_t requests) {
  // For a request, for one of relief, and for a client that is to be told 429.
  constexpr std::size_t kConnectionsForEach = 3;
  const std::size_t connections =
      claim_connections(std::max(kUsualConnections, kConnectionsForEach * requests));
  const auto possible = static_cast<std::uint32_t>(connections / kConnectionsForEach);
  if (possible < requests) {
    log_line(std::format("warning: The limit on open files leaves room for {} requests at once.",
                         possible));
  }
  return {connections, std::min(requests, possible)};
}

std::string url_of(const Listener& listener, const Options& options) {
  if (listener.is_unix()) return listener.address();
  return (options.tls ? "https://" : "http://") + listener.address();
}

// One address's share of the server.
struct Entrance {
  Entrance(Listener& listener, Transport transport, Room room, const Router& router,
           DoorRules rules, const Services& services)
      : dispatcher(router, std::move(rules), room.requests, services.journal(), *services.observer),
        acceptor(listener, transport, room.connections, std::bind_front(&Entrance::respond, this)) {
  }

  void respond(Exchange& exchange) {
    // A page that was left open must not keep an on-demand server alive.
    std::optional<Activity::Spell> spell;
    if (path_of(exchange.target()) != kEventsPath) spell.emplace(activity);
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
  telemetry::keep_out_of_log(config.secrets);
  std::optional<Tls> tls;
  if (options.tls) tls.emplace(options.tls->certificate_chain, options.tls->private_key);
  Listener listener(options.listen);
  if (!listener.is_local() && !tls) {
    log_line(
        "warning: Other machines can reach this address, and without --tls-cert tokens cross "
        "the network in the clear.");
  }
  std::optional<SideDoor> side_door;
  if (options.open_side_door) side_door = options.open_side_door();
  const Room room = claim_room(options.max_requests);

  if (!store::is_database_url(config.store)) {
    store::refuse_if_damaged(api::database_location(config));
  }
  Services services(config, options, url_of(listener, options));
  for (const document::Diagnostic& warning : api::tool_warnings(config, services.guard)) {
    log_warning(warning.text());
  }
  std::jthread policy_watch;
  if (config.policy_path) {
    policy_watch =
        std::jthread(watch_policy, *config.policy_path, services.guard.gate->policy().hash());
  }
  const gate::Journal& journal = services.journal();
  Router router;
  services.add_routes(router);
  add_event_routes(router, services.changes, room.connections / kConnectionsForStream);
  Entrance entrance(listener, {tls ? &*tls : nullptr, options.patience}, room, router,
                    door_rules(config, options, listener, journal), services);
  on_ready(url_of(listener, options));

  std::jthread side([&](const std::stop_token& ending) {
    while (!side_door && options.open_side_door && base::pause(kSideDoorInterval, ending)) {
      side_door = options.open_side_door();
    }
    if (!side_door) return;
    const DoorRules rules{
        .checks_host = false, .admin_token = side_door->admin_token, .context = config.context};
    Entrance(*side_door->listener, {.patience = options.patience}, room, router, rules, services)
        .serve(ending, options.drain_time);
  });
  std::stop_source ending = side.get_stop_source();
  const std::stop_callback relay(stop, [&] { ending.request_stop(); });
  // Streams of notifications never finish by themselves, so the drain would wait for them in vain.
  const std::stop_callback end_streams(ending.get_token(), [&] {
    services.gateway.notices().close();
    services.changes.close();
  });
  // The second half of the drain is for the calls in flight, so that none is cut off.
  std::jthread wind_down;
  const std::stop_callback start_wind_down(ending.get_token(), [&] {
    wind_down = std::jthread([&](const std::stop_token& ended) {
      if (!base::pause(options.drain_time / 2, ended)) return;
      services.runs.wind_down();
      log_line("Runs start no more calls here, and are left to the next server.");
    });
  });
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
