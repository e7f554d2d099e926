#include "run/engine.h"

#include "api/host.h"
#include "base/overloaded.h"
#include "binding.h"
#include "run/errors.h"
#include "run/limits.h"
#include "run/view.h"

namespace mantlet::python {
namespace {

using document::Node;
using Engine = PerProcess<run::Engine>;

std::optional<std::string> text_at(const Node& node, std::string_view key) {
  return node.find(key).transform([](const Node& member) { return member.text(); });
}

std::shared_ptr<run::Settings> to_settings(const Node& options,
                                           const std::optional<nb::bytes>& secret) {
  auto settings = std::make_shared<run::Settings>();
  if (const auto audience = text_at(options, "audience")) settings->set_audience(*audience);
  run::Lifetime lifetime;
  if (const auto life = options.find("maxAgeMs")) {
    lifetime.max_age_ms = life->integer(1, std::int64_t{1} << 48);
    settings->stored_life_ms = lifetime.max_age_ms;
  }
  if (secret) settings->sealed_tokens.emplace(std::string(view_of(*secret)), lifetime);
  return settings;
}

run::Request to_request(const Node& options, const std::optional<nb::bytes>& secret,
                        const OpenGuard* guard) {
  const auto settings = to_settings(options, secret);
  run::Request request{.settings = settings,
                       .source = text_at(options, "source").value_or(""),
                       .input = text_at(options, "input").value_or(""),
                       .context = text_at(options, "continuationContext").value_or(""),
                       .token = text_at(options, "continuation"),
                       .stored_id = text_at(options, "runId")};
  if (guard != nullptr) {
    guard->attach_to(*settings);
    request.limits = guard->config.limits;
  }
  // With no context at all, a stored run keeps its caller, whatever the guard's.
  if (const auto context = options.find("context"); context && guard != nullptr) {
    request.caller = api::read_context(*context);
    guard->complete_caller(request);
  }
  if (const auto metadata = options.find("metadata")) request.metadata = metadata->json();
  for (const auto& [name, limit] : options.at("limits").members()) {
    run::set_limit(request.limits, name, limit.number());
  }
  for (const std::string& path : options.at("hostFunctions").texts()) {
    request.functions.add_path(path);
  }
  for (const auto& [id, resolution] : options.at("resolutions").members()) {
    request.resolutions.push_back({id, resolution.text()});
  }
  return request;
}

run::RunId start(Engine& engine, const std::string& options, const std::optional<nb::bytes>& secret,
                 Guard* guard) {
  const OpenGuard* opened = guard != nullptr ? &guard->get() : nullptr;
  return engine.get().start(to_request(to_node(options, "run"), secret, opened));
}

void answer(Engine& engine, run::RunId run, std::uint32_t call_index, const std::string& kind,
            std::string text) {
  run::Answer given = run::answer::Crash{};
  if (kind == "value") {
    given = run::answer::Value{std::move(text)};
  } else if (kind == "interrupt") {
    given = run::answer::Interrupt{std::move(text)};
  } else if (kind == "unserializable") {
    given = run::answer::Unserializable{std::move(text)};
  } else if (kind == "refusal") {
    const Json error = Json::parse(text);
    given = run::answer::Refusal{{error.at("name").as_string(), error.at("message").as_string(),
                                  error.at("code").as_string()}};
  }
  engine.get().answer(run, call_index, std::move(given));
}

void stop(Engine& engine, run::RunId run, bool hands_over) {
  engine.get().stop(run, hands_over ? run::lease_lost_error("") : run::aborted_error());
}

Json describe(const run::Dispatch& call) {
  Json fields = call.caller.empty() ? Json::Object{} : Json::parse(call.caller);
  fields.set("index", call.index);
  fields.set("hostFunctionName", call.name);
  fields.set("arguments", call.arguments);
  fields.set("runId", call.logical_run_id);
  fields.set("idempotencyKey", call.idempotency_key);
  if (call.resume) fields.set("resume", Json::Array{call.resume->payload, call.resume->resolution});
  return fields;
}

Json describe(const run::Ended& end) {
  const auto* failed = std::get_if<run::Failed>(&end.outcome);
  Json view = failed != nullptr ? run::to_view(end.outcome) : run::to_encoded_view(end.outcome);
  view.set("id", end.logical_run_id);
  if (failed != nullptr) {
    view.set("failedCall", failed->call_index);
  } else if (const auto* interrupted = std::get_if<run::Interrupted>(&end.outcome)) {
    view.set("status", "interrupted");
    view.set("continuation", interrupted->token);
  } else {
    view.set("status", "completed");
  }
  return view;
}

nb::object next_effect(Engine& holder) {
  run::Engine& engine = holder.get();
  engine.poll();
  const std::optional<run::Effect> effect = engine.next_effect();
  if (!effect) return nb::none();
  const auto tuple = [&](const char* kind, const Json& fields) -> nb::object {
    return nb::make_tuple(effect->run, kind, fields.dump());
  };
  return std::visit(
      base::Overloaded{
          [&](const run::Dispatch& call) { return tuple("call", describe(call)); },
          [&](const run::ConsoleLine& line) {
            return tuple("console", Json::Array{name_of(line.level), line.text});
          },
          [&](const run::Enrolled& enrolled) { return tuple("start", enrolled.logical_run_id); },
          [&](const run::Ended& end) { return tuple("end", describe(end)); },
          [](const auto&) -> nb::object {
            throw std::logic_error("the run has neither a codec nor an event sink");
          },
      },
      effect->what);
}

}  // namespace

void define_engine(nb::module_& module) {
  const auto create = [](Engine* self, const std::string& worker) {
    new (self) Engine([=] { return std::make_unique<run::Engine>(worker, api::memory_budget()); });
  };
  nb::class_<Engine>(module, "Engine")
      .def("__init__", create)
      .def("fileno", [](Engine& engine) { return engine.get().descriptor(); })
      .def("start", start, nb::arg("options"), nb::arg("secret").none(), nb::arg("guard").none())
      .def("answer", answer)
      .def("stop", stop)
      .def("cancel", [](Engine& engine, run::RunId run) { engine.get().cancel(run); })
      .def("next_effect", next_effect);
}

}  // namespace mantlet::python
