#include <cstdlib>
#include <iostream>

#include "cli/commands.h"
#include "cli/stop_signal.h"
#include "cli/units.h"
#include "run/limits.h"
#include "server/server.h"

namespace mantlet::cli {
namespace {

std::optional<std::string> admin_token() {
  const char* given = std::getenv("MANTLET_TOKEN");
  if (given == nullptr || *given == '\0') return std::nullopt;
  std::string token = given;
  if (token.find_first_of(" \t\r\n") != std::string::npos) {
    throw std::invalid_argument("MANTLET_TOKEN holds a space or a line break.");
  }
  return token;
}

server::Options options_of(const Invocation& invocation) {
  server::Options options{.allowed_hosts = invocation.values("--allow-host"),
                          .admin_token = admin_token()};
  if (const auto address = invocation.value("--listen")) options.listen = *address;
  if (invocation.has("--tls-cert") != invocation.has("--tls-key")) {
    throw std::invalid_argument("Give both --tls-cert and --tls-key.");
  }
  if (invocation.has("--tls-cert")) {
    options.tls = {*invocation.value("--tls-cert"), *invocation.value("--tls-key")};
  }
  if (const auto count = invocation.value("--max-requests")) {
    options.max_requests = parse_count("--max-requests", *count);
  }
  if (const auto time = invocation.value("--drain")) {
    options.drain_time = base::Milliseconds(
        run::positive_integer("--drain, in milliseconds,", parse_milliseconds("--drain", *time)));
  }
  return options;
}

ExitCode serve(const Invocation& invocation) {
  const server::Options options = options_of(invocation);
  const api::Config config = invocation.load_config();
  warn_of_unused_policy(config);
  const auto announce = [&](const std::string& url) {
    if (invocation.wants_json()) {
      print_json(Json::Object{{"url", url}});
    } else {
      print_line("Listening on " + url);
    }
    std::cout.flush();
  };
  const StopSignal stop;
  server::serve(config, options, announce, stop.token());
  return ExitCode::Done;
}

}  // namespace

Command serve_command() {
  using enum Option::Kind;
  return {
      .name = "serve",
      .summary = "Serve the HTTP API",
      .options =
          {
              {"--listen", Optional, "ADDRESS", "HOST:PORT or unix:PATH (default 127.0.0.1:7420)"},
              {"--tls-cert", Optional, "FILE", "The certificate and its chain, as PEM"},
              {"--tls-key", Optional, "FILE", "Its private key, as PEM"},
              {"--allow-host", Repeated, "NAME", "A name by which clients reach this server"},
              {"--max-requests", Optional, "COUNT", "In progress at once (default 512)"},
              {"--drain", Optional, "TIME", "How long SIGTERM lets requests finish (default 10s)"},
          },
      .run = serve,
  };
}

}  // namespace mantlet::cli
