#include "cli/browser_return.h"

#include <httplib.h>

#include <mutex>
#include <thread>

#include "base/crypto.h"
#include "mantlet/error.h"

namespace mantlet::cli {
namespace {

using namespace std::chrono_literals;
using tools::oauth::Invitation;
using tools::oauth::SignIn;

// On a socket that listens already, since its port had to be known first.
struct Server : httplib::Server {
  explicit Server(const base::Descriptor& listener) {
    svr_sock_ = base::checked(::fcntl(listener.get(), F_DUPFD_CLOEXEC, 0), "duplicating a socket");
    set_keep_alive_max_count(1);
    set_payload_max_length(1024);
    // Plain text, so that nothing which an authorisation server wrote can become markup.
    set_default_headers({{"X-Content-Type-Options", "nosniff"},
                         {"Cache-Control", "no-store"},
                         {"Referrer-Policy", "no-referrer"}});
  }
};

void say(httplib::Response& response, int status, const std::string& text) {
  response.status = status;
  response.set_content(text + '\n', "text/plain; charset=utf-8");
}

bool is_open(const SignIn& sign_in, const Invitation& invitation) {
  try {
    const auto current = sign_in.vault().load().invitation;
    return current && current->state == invitation.state &&
           base::wall_time_ms() < invitation.expires_at;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

void await_browser(const SignIn& sign_in, const Invitation& invitation,
                   const base::Descriptor& listener, const std::stop_token& stop) {
  const std::string link = net::Url::parse(invitation.link)->target;
  std::mutex mutex;
  std::optional<Error> failure;
  Server server(listener);
  server.set_pre_routing_handler([&](const httplib::Request& request, httplib::Response& response) {
    try {
      if (base::equal_secrets(request.path, link)) {
        response.set_redirect(invitation.authorization_url);
      } else if (request.has_param("state") &&
                 sign_in.finish({request.params.begin(), request.params.end()})) {
        say(response, 200,
            "Mantlet is signed in to " + sign_in.settings().server_id +
                ". You can close this page.");
      } else {
        say(response, 400, "This is not the sign-in that Mantlet is waiting for.");
      }
    } catch (const Error& error) {
      say(response, 400, error.message);
      const std::lock_guard lock(mutex);
      failure = error;
    }
    return httplib::Server::HandlerResponse::Handled;
  });

  std::jthread serving([&] { server.listen_after_bind(); });
  server.wait_until_ready();
  while (!stop.stop_requested() && is_open(sign_in, invitation))
    std::this_thread::sleep_for(100ms);
  // Requests in progress are answered first.
  server.stop();
  serving.join();
  if (failure) throw Error(*failure);
}

bool finish_with_address(const SignIn& sign_in, const std::string& address) {
  const std::string whole = address.substr(0, address.find('#'));
  httplib::Params query;
  httplib::detail::parse_query_text(whole.substr(whole.find('?') + 1), query);
  return sign_in.finish({query.begin(), query.end()});
}

}  // namespace mantlet::cli
