#include <cmath>
#include <iostream>

#include "cli/commands.h"
#include "cli/records.h"
#include "cli/units.h"

namespace mantlet::cli {
namespace {

Json array_of(const std::vector<std::string>& texts) {
  return Json::Array(texts.begin(), texts.end());
}

Json terms_of(const Invocation& invocation) {
  Json terms = Json::Object{};
  for (const std::string key : {"role", "tenant", "name"}) {
    if (const auto text = invocation.value("--" + key)) terms.set(key, *text);
  }
  if (const auto id = invocation.value("--principal")) {
    const auto& roles = invocation.values("--principal-role");
    Json principal = Json::Object{{"id", *id}};
    if (!roles.empty()) principal.set("roles", array_of(roles));
    terms.set("principal", std::move(principal));
  } else if (invocation.has("--principal-role")) {
    throw std::invalid_argument("--principal-role needs --principal.");
  }
  if (invocation.has("--tool")) terms.set("tools", array_of(invocation.values("--tool")));
  if (const auto count = invocation.value("--max-concurrent")) {
    terms.set("maxConcurrent", parse_count("--max-concurrent", *count));
  }
  if (const auto life = invocation.value("--ttl")) {
    terms.set("ttlSeconds", std::ceil(parse_milliseconds("--ttl", *life) / 1000));
  }
  return terms;
}

ExitCode create(const Invocation& invocation) {
  const Json made = operate(invocation, "tokens.create", terms_of(invocation));
  if (invocation.wants_json()) {
    print_json(made);
  } else {
    print_line(made.at("token").as_string());
  }
  return ExitCode::Done;
}

ExitCode list(const Invocation& invocation) {
  const Json::Array items = list_all(invocation, "tokens.list");
  if (invocation.wants_json()) {
    print_json(Json::Object{{"items", items}});
  } else if (items.empty()) {
    std::cerr << "There are none. " << name_the_store(invocation) << '\n';
  } else {
    std::vector<std::vector<std::string>> rows{
        {"ID", "STATUS", "ROLE", "TENANT", "PRINCIPAL", "EXPIRES", "NAME"}};
    for (const Json& token : items) {
      std::vector<std::string>& row = rows.emplace_back();
      for (const char* path :
           {"id", "status", "role", "tenant", "principal.id", "expiresAt", "name"}) {
        const std::string_view text = policy::text_at(token, path);
        row.emplace_back(text.empty() ? "-" : text);
      }
    }
    print_table(rows);
  }
  return ExitCode::Done;
}

ExitCode revoke(const Invocation& invocation) {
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
      {"--role", Required, "ROLE", "agent, approver or admin"},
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
              {"create", "Make a token, and print it this once", terms, create},
              {"list", "List tokens, newest first", {}, list},
              {"revoke", "Refuse a token from now on", {id}, revoke},
          },
  };
}

}  // namespace mantlet::cli
