#include <unistd.h>

#include <stdexcept>

#include "base/text.h"
#include "cli/client/destination.h"
#include "cli/commands.h"
#include "cli/records.h"
#include "cli/sandbox/execution.h"
#include "cli/sandbox/limits.h"
#include "cli/sandbox/lookup.h"
#include "cli/sandbox/transfers.h"
#include "cli/units.h"

namespace mantlet::cli {
namespace {

using Kind = Option::Kind;

// The options `--KEY` that were given, by their keys.
Json texts_of(const Invocation& invocation, std::initializer_list<std::string> keys) {
  Json texts = Json::Object{};
  for (const std::string& key : keys) {
    if (const auto text = invocation.value("--" + key)) texts.set(key, *text);
  }
  return texts;
}

Json labels_of(const Invocation& invocation) {
  Json labels = texts_of(invocation, {"name"});
  if (const auto life = invocation.value("--ttl"))
    labels.set("ttlSeconds", parse_seconds("--ttl", *life));
  if (!invocation.has("--metadata")) return labels;
  Json metadata = Json::Object{};
  for (const std::string& pair : invocation.values("--metadata")) {
    const std::size_t equals = pair.find('=');
    if (equals == std::string::npos) throw std::invalid_argument("--metadata takes KEY=VALUE.");
    metadata.set(pair.substr(0, equals), pair.substr(equals + 1));
  }
  labels.set("metadata", std::move(metadata));
  return labels;
}

// The id alone, so that a script can keep it.
ExitCode print_new(const Json& record, const Invocation& invocation) {
  invocation.wants_json() ? print_json(record) : print_line(record.at("id").as_string());
  return ExitCode::Done;
}

ExitCode print_whole(const Json& record, const Invocation& invocation) {
  print_json(record, invocation.wants_json() ? 0 : 2);
  return ExitCode::Done;
}

ExitCode print_change(const std::string& change, const Json& record, const Invocation& invocation) {
  invocation.wants_json() ? print_json(record)
                          : print_line(change + ": " + record.at("id").as_string());
  return ExitCode::Done;
}

ExitCode create(const Invocation& invocation) {
  Json::Object members = labels_of(invocation).as_object();
  members.append_range(texts_of(invocation, {"language", "runtime"}).as_object());
  members.emplace_back("limits", sandbox_limits_of(invocation));
  Json terms = std::move(members);
  claim_context(invocation, terms);
  Client client = any_server(invocation);
  if (const auto snapshot = invocation.value("--snapshot"))
    terms.set("snapshot", find_id(client, "/v1/snapshots", *snapshot));
  return print_new(client.send("POST", "/v1/sandboxes", terms), invocation);
}

ExitCode get(const Invocation& invocation) {
  NamedSandbox sandbox(invocation);
  return print_whole(sandbox.client.get(sandbox.path), invocation);
}

ExitCode list(const Invocation& invocation) {
  const Json query = texts_of(invocation, {"state", "language", "name"});
  print_records(any_server(invocation).list("/v1/sandboxes", query),
                {{"ID", "id"},
                 {"STATE", "state"},
                 {"LANGUAGE", "language"},
                 {"EXPIRES", "expiresAt"},
                 {"NAME", "name"}},
                invocation);
  return ExitCode::Done;
}

ExitCode list_files(const Invocation& invocation) {
  NamedSandbox sandbox(invocation);
  Json::Array files = sandbox.client.list(sandbox.path + "/files", Json::Object{});
  if (!invocation.wants_json()) {
    if (files.empty()) return ExitCode::Done;
    for (Json& file : files) {
      file.set("size", file.at("size").dump());
    }
  }
  print_records(files, {{"BYTES", "size"}, {"MODIFIED", "modifiedAt"}, {"PATH", "path"}},
                invocation);
  return ExitCode::Done;
}

ExitCode update(const Invocation& invocation) {
  const Json labels = labels_of(invocation);
  if (labels.as_object().empty()) throw std::invalid_argument("Give --name, --ttl or --metadata.");
  NamedSandbox sandbox(invocation);
  return print_whole(sandbox.client.send("PATCH", sandbox.path, labels), invocation);
}

std::string code_of(const Invocation& invocation) {
  if (const auto code = invocation.value("--code")) {
    if (invocation.has("FILE")) throw std::invalid_argument("Give FILE or -c CODE, not both.");
    if (!base::is_utf8(*code)) throw std::invalid_argument("The code of -c is not UTF-8.");
    return *code;
  }
  if (!invocation.has("FILE") && ::isatty(STDIN_FILENO) == 1) {
    throw std::invalid_argument("Give the code: FILE, -c CODE, or - for standard input.");
  }
  const std::string file = invocation.value("FILE").value_or("-");
  if (file == "-" && invocation.value("--stdin") == "-") {
    throw std::invalid_argument("The code and --stdin cannot both come from standard input.");
  }
  try {
    return read_code(file);
  } catch (const std::invalid_argument& problem) {
    if (!file.contains('(') && !file.contains(' ')) throw;
    throw std::invalid_argument(std::string(problem.what()) +
                                " If that is code, put -c before it.");
  }
}

// Ctrl-C needs no handling: the server cancels an execution whose client has left.
ExitCode exec(const Invocation& invocation) {
  const Json cell = cell_of(invocation, code_of(invocation));
  NamedSandbox sandbox(invocation);
  const Json execution =
      follow_execution(sandbox.client, sandbox.path + "/executions", cell, invocation);
  return report_execution(execution, sandbox.id, invocation);
}

ExitCode resume(const Invocation& invocation) {
  const std::uint32_t number = parse_count("NUMBER", *invocation.value("NUMBER"));
  NamedSandbox sandbox(invocation);
  const Json execution = follow_execution(
      sandbox.client, sandbox.path + "/executions/" + std::to_string(number) + "/resume",
      Json::Object{{"resolutions", Json::Array{}}}, invocation);
  return report_execution(execution, sandbox.id, invocation);
}

Json post(const Invocation& invocation, const char* route, const Json& body = {}) {
  NamedSandbox sandbox(invocation);
  return sandbox.client.send("POST", sandbox.path + route, body);
}

ExitCode interrupt(const Invocation& invocation) {
  return print_change("interrupted", post(invocation, "/interrupt"), invocation);
}

ExitCode hibernate(const Invocation& invocation) {
  return print_change("hibernated", post(invocation, "/hibernate"), invocation);
}

ExitCode fork(const Invocation& invocation) {
  return print_new(post(invocation, "/fork", labels_of(invocation)), invocation);
}

ExitCode snapshot(const Invocation& invocation) {
  return print_new(post(invocation, "/snapshots", labels_of(invocation)), invocation);
}

ExitCode list_snapshots(const Invocation& invocation) {
  print_records(
      any_server(invocation).list("/v1/snapshots", texts_of(invocation, {"name"})),
      {{"ID", "id"}, {"LANGUAGE", "language"}, {"EXPIRES", "expiresAt"}, {"NAME", "name"}},
      invocation);
  return ExitCode::Done;
}

ExitCode erase(const Invocation& invocation) {
  const std::string collection = invocation.has("--snapshot") ? "/v1/snapshots" : "/v1/sandboxes";
  Client client = any_server(invocation);
  const std::string id = find_id(client, collection, *invocation.value("SANDBOX"));
  client.send("DELETE", collection + '/' + path_step(id));
  return print_change("deleted", Json::Object{{"id", id}}, invocation);
}

std::vector<Option> operator+(std::vector<Option> first, const std::vector<Option>& second) {
  first.append_range(second);
  return first;
}

}  // namespace

Command sandbox_command() {
  using Options = std::vector<Option>;
  const Option id{"SANDBOX", Kind::Required, "", "Its id or its name"};
  const Option language{"--language", Kind::Optional, "LANGUAGE", "python or javascript"};
  const Option name{"--name", Kind::Optional, "NAME", "Only those with this name"};
  const Options labels{
      {"--name", Kind::Optional, "NAME", "A name to use in place of the id"},
      {"--ttl", Kind::Optional, "TIME", "How long it is kept unused, such as 1h (default 14d)"},
      {"--metadata", Kind::Repeated, "KEY=VALUE", "Anything that you want to keep with it"},
  };
  const Options terms{
      language,
      {"--runtime", Kind::Optional, "NAME", "One of the configuration's Python runtimes"},
      {"--snapshot", Kind::Optional, "SNAPSHOT", "Start with its variables and files"},
      {"--memory", Kind::Optional, "SIZE", "Such as 512MiB"},
      {"--disk", Kind::Optional, "SIZE", "Such as 2GiB"},
      {"--cpus", Kind::Optional, "COUNT", "How many processors it may use"},
      {"--processes", Kind::Optional, "COUNT", "How many processes and threads"},
  };
  const Options cell{
      id,
      {"FILE", Kind::Optional, "", "The code (default: standard input)"},
      {"-c,--code", Kind::Optional, "CODE", "The code itself"},
      {"--timeout", Kind::Optional, "TIME", "Such as 10s (default 5m)"},
  };
  const Options waiting{id, {"NUMBER", Kind::Required, "", "The execution"}, out_option()};
  const Option state{"--state", Kind::Optional, "STATE", "running or hibernated"};
  const Option of_snapshot{"--snapshot", Kind::Flag, "", "The id or name is a snapshot's"};
  return {
      .name = "sandbox",
      .summary = "Keep variables and files between executions of Python or JavaScript",
      .subcommands =
          {
              {"create", "Make a sandbox, and print its id", labels + terms, create},
              {"get", "Show one in full", {id}, get},
              {"list", "List sandboxes, newest first", {state, language, name}, list},
              {"update", "Change its name, time to live or metadata", Options{id} + labels, update},
              {"exec", "Run code in it", cell + execution_options(), exec},
              {"resume", "See how code that waited for an approval ends", waiting, resume},
              {"interrupt", "Stop the code that is running", {id}, interrupt},
              {"files", "List the files of its working folder", {id}, list_files},
              upload_command(id),
              download_command(id),
              {"hibernate", "Save it, and end its processes", {id}, hibernate},
              {"fork", "Copy it, and print the copy's id", Options{id} + labels, fork},
              {"snapshot", "Keep its state, and print the id", Options{id} + labels, snapshot},
              {"snapshots", "List snapshots, newest first", {name}, list_snapshots},
              {"delete", "Erase a sandbox or a snapshot", {id, of_snapshot}, erase},
          },
  };
}

}  // namespace mantlet::cli
