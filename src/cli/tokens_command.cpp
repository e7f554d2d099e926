#include <stdexcept>

#include "cli/commands.h"
#include "cli/records.h"
#include "cli/repeated_names.h"
#include "cli/units.h"

namespace mantlet::cli {
namespace {

Json token_terms_of(const Invocation& invocation) {
  Json terms = Json::Object{};
  for (const std::string key : {"role", "tenant", "name"}) {
    if (const auto text = invocation.value("--" + key)) terms.set(key, *text);
  }
  if (const auto id = invocation.value("--principal")) {
    const Json::Array roles = repeated_names(invocation, "--principal-role");
    Json principal = Json::Object{{"id", *id}};
    if (!roles.empty()) principal.set("roles", roles);
    terms.set("principal", std::move(principal));
  } else if (invocation.has("--principal-role")) {
    throw std::invalid_argument("--principal-role needs --principal.");
  }
  if (invocation.has("--tool")) terms.set("tools", repeated_names(invocation, "--tool"));
  if (const auto count = invocation.value("--max-concurrent")) {
    terms.set("maxConcurrent", parse_count("--max-concurrent", *count));
  }
  if (const auto life = invocation.value("--ttl")) {
    terms.set("ttlSeconds", parse_seconds("--ttl", *life));
  }
  return terms;
}

ExitCode create_token(const Invocation& invocation) {
  const Json made = operate(invocation, "tokens.create", token_terms_of(invocation));
  if (invocation.wants_json()) {
    print_json(made);
  } else {
    print_line(made.at("token").as_string());
  }
  return ExitCode::Done;
}

ExitCode list_tokens(const Invocation& invocation) {
  print_records(list_all(invocation, "tokens.list"),
                {{"ID", "id"},
                 {"STATUS", "status"},
                 {"ROLE", "role"},
                 {"TENANT", "tenant"},
                 {"PRINCIPAL", "principal.id"},
                 {"EXPIRES", "expiresAt"},
                 {"NAME", "name"}},
                invocation);
  return ExitCode::Done;
}

ExitCode revoke_token(const Invocation& invocation) {
  const Json token = operate(invocation, "tokens.revoke", id_input(invocation));
  if (invocation.wants_json()) {
    print_json(token);
  } else {
    print_line("revoked: " + token.at("id").as_string());
  }
  return ExitCode::Done;
}

}  // namespace

Command tokens_command() {
  using enum Option::Kind;
  const std::vector<Option> terms{
      {"--role", Required, "ROLE", "agent, approver, admin or monitor"},
      {"--tenant", Optional, "ID", "The only tenant whose objects it sees"},
      {"--principal", Optional, "ID", "Who its holder is, for rules and the audit log"},
      {"--principal-role", Repeated, "ROLE", "A role that the principal holds, such as finance"},
      {"--tool", Repeated, "NAME", "Allow only these, such as orders.refund or orders.*"},
      {"--max-concurrent", Optional, "COUNT", "How many requests it may have in progress"},
      {"--ttl", Optional, "TIME", "Such as 12h or 30d (default: it never expires)"},
      {"--name", Optional, "TEXT", "What it is for"},
  };
  const Option id{"ID", Required, "", "The token's id, or the token itself"};
  return {
      .name = "tokens",
      .summary = "Make and revoke the server's tokens",
      .subcommands =
          {
              {"create", "Make a token, and print it this once", terms, create_token},
              {"list", "List tokens, newest first", {}, list_tokens},
              {"revoke", "Refuse a token from now on", {id}, revoke_token},
          },
  };
}

}  // namespace mantlet::cli
