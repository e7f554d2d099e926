#include "tools/mcp/oauth/handover.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <system_error>

#include "base/authorities.h"
#include "base/base64.h"
#include "base/process.h"
#include "tools/mcp/oauth/answers.h"

namespace mantlet::tools::oauth {
namespace {

constexpr int kPatienceMs = 20'000;

// Through a socket, since other users can read a command line.
Json terms_of(const SignIn& sign_in) {
  const Settings& settings = sign_in.settings();
  return Json::Object{{"id", settings.server_id},
                      {"url", settings.server.text()},
                      {"clientId", settings.client_id},
                      {"clientSecret", settings.client_secret},
                      {"folder", sign_in.home().folder},
                      {"database", sign_in.home().database},
                      {"key", base::to_base64(sign_in.home().key(), base::Base64::Url)}};
}

std::unique_ptr<SignIn> sign_in_of(const Json& terms) {
  const auto text = [&](const char* key) { return terms.at(key).as_string(); };
  Settings settings{.server_id = text("id"),
                    .server = net::Url::parse(text("url")).value(),
                    .client_id = text("clientId"),
                    .client_secret = text("clientSecret")};
  std::string key = base::from_base64(text("key"), base::Base64::Url).value();
  Home home{.folder = text("folder"), .key = [key] { return key; }, .database = text("database")};
  return std::make_unique<SignIn>(std::move(settings), std::move(home));
}

std::vector<std::string> environment_for(const Home& home) {
  const std::string authorities = std::filesystem::absolute(base::certificate_authorities());
  std::vector<std::string> variables{"SSL_CERT_FILE=" + authorities};
  if (home.database.empty()) return variables;
  // Those that libpq reads.
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view variable(*each);
    if (variable.starts_with("PG") || variable.starts_with("HOME="))
      variables.emplace_back(variable);
  }
  return variables;
}

}  // namespace

void hand_over(const SignIn& sign_in, const base::Descriptor& listener) {
  try {
    const auto [own, other] = base::socket_pair(SOCK_SEQPACKET);
    const base::Descriptor terms = base::memory_file(terms_of(sign_in).dump());
    base::send_packet(own.get(), "wait", std::array{terms.get(), listener.get()});
    const base::Child starter(sign_in.home().program, other.get(),
                              {"mcp", "login", kHandoverOption, "--", sign_in.settings().server_id},
                              environment_for(sign_in.home()));
    pollfd answer{own.get(), POLLIN};
    if (TEMP_FAILURE_RETRY(::poll(&answer, 1, kPatienceMs)) != 1) {
      throw std::system_error(std::make_error_code(std::errc::timed_out));
    }
  } catch (const std::system_error& failure) {
    const std::string& id = sign_in.settings().server_id;
    fail(id + " needs a sign-in, and nothing could be started to wait for it (" + failure.what() +
         "). Run `mantlet mcp login " + id + "`.");
  }
}

Handover take_over() {
  int type = 0;
  socklen_t size = sizeof type;
  ::getsockopt(base::kInheritedSocket, SOL_SOCKET, SO_TYPE, &type, &size);
  if (type != SOCK_SEQPACKET) {
    throw std::invalid_argument(std::string(kHandoverOption) + " is for Mantlet's own use.");
  }
  // This comes first. Node passes on no standard streams, and what is received would take their
  // numbers.
  base::checked(::daemon(0, 0), "leaving the parent");
  auto packet = base::receive_packet(base::kInheritedSocket);
  const base::Descriptor& listener = packet.value().descriptors.at(1);
  auto sign_in = sign_in_of(Json::parse(base::read_all(packet->descriptors[0])));
  base::send_packet(base::kInheritedSocket, "waiting");
  base::checked(::dup2(listener.get(), base::kInheritedSocket), "dup2");
  packet.reset();
  // What the application left open, such as a pipe that its own parent waits on.
  base::close_all_above(base::kInheritedSocket);
  return {std::move(sign_in), base::Descriptor(base::kInheritedSocket)};
}

}  // namespace mantlet::tools::oauth
