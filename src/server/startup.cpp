#include "server/startup.h"

#include <arpa/inet.h>

#include <format>
#include <mutex>
#include <thread>

#include "base/pause.h"
#include "net/url.h"
#include "server/acceptor.h"
#include "server/failure.h"
#include "server/response.h"
#include "server/target.h"
#include "store/failures.h"

namespace mantlet::server {
namespace {

constexpr base::Milliseconds kRetryPause{500};
constexpr std::size_t kMaxConnections = 128;

bool is_wildcard(const std::string& host) {
  in_addr old{};
  if (::inet_aton(host.c_str(), &old) != 0) return old.s_addr == INADDR_ANY;
  in6_addr address{};
  return ::inet_pton(AF_INET6, host.c_str(), &address) == 1 && IN6_IS_ADDR_UNSPECIFIED(&address);
}

// Answers while the server cannot.
class Lobby {
 public:
  Lobby(Listener& listener, const Transport& transport)
      : acceptor_(listener, transport, kMaxConnections, std::bind_front(&Lobby::respond, this)) {
    acceptor_.stop_keeping_alive();
    thread_ = std::jthread(std::bind_front(&Acceptor::serve_until, &acceptor_));
  }

  // Returns whether it is a new one.
  bool note_cause(const std::string& cause) {
    const std::lock_guard lock(mutex_);
    return std::exchange(cause_, cause) != cause;
  }

 private:
  void respond(Exchange& exchange) {
    Response response(exchange);
    if (path_of(exchange.target()) == "/healthz") {
      response.json(Json::Object{{"status", "ok"}});
    } else {
      const std::lock_guard lock(mutex_);
      const Failure failure = to_failure(std::make_exception_ptr(store_is_unavailable(cause_)));
      response.set_header("Retry-After", "1");
      response.json(error_body(failure), failure.status);
    }
    response.finish();
  }

  std::mutex mutex_;
  std::string cause_ = "the server is still connecting to it";
  Acceptor acceptor_;
  std::jthread thread_;
};

}  // namespace

std::string url_for_replicas(const std::optional<std::string>& advertised,
                             const std::string& listening) {
  const auto url = net::Url::parse(advertised.value_or(listening));
  if (advertised && (!url || url->target != "/")) {
    throw std::invalid_argument(
        "--advertise and MANTLET_ADVERTISE_URL take a URL with no path or line break, such as "
        "http://10.0.0.7:7420. An IPv6 address goes in brackets.");
  }
  // A Unix socket.
  if (!url) return listening;
  if (is_wildcard(url->host)) {
    throw std::invalid_argument(
        "Other replicas cannot reach this one at " + url->origin() +
        ". Give its own address with --advertise or MANTLET_ADVERTISE_URL, such as "
        "http://10.0.0.7:7420.");
  }
  return url->origin();
}

void warn_if_unreachable(const Peers& peers, const std::stop_token& stop) {
  const cluster::Replica& self = peers.membership().self();
  try {
    PeerLinks(peers.marks()).open(self, stop);
  } catch (const std::exception& failure) {
    if (stop.stop_requested()) return;
    log_warning(std::format(
        "This replica cannot reach itself at {}: {}. Check --advertise, or the others cannot "
        "forward to it.",
        self.url, failure.what()));
  }
}

bool await_database(Listener& listener, const Transport& transport,
                    const std::function<void()>& open, const std::stop_token& stop) {
  Lobby lobby(listener, transport);
  while (true) {
    try {
      open();
      return true;
    } catch (const store::Misconfigured&) {
      throw;
    } catch (const store::DatabaseFailure& failure) {
      if (lobby.note_cause(failure.cause)) {
        log_warning(std::string("Waiting for the database. ") + failure.what());
      }
    }
    if (!base::pause(kRetryPause, stop)) return false;
  }
}

}  // namespace mantlet::server
