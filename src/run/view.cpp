#include "run/view.h"

#include <stdexcept>

#include "value/convert.h"

namespace mantlet::run {
namespace {

template <typename Make>
Json shown_if_storable(Make make) {
  try {
    Json json = make();
    value::check_storable(json);
    return json;
  } catch (const std::invalid_argument& problem) {
    return std::string("[not shown: ") + problem.what() + ']';
  }
}

Json::Object view_of(const Completed& completed) {
  Json::Object view{{"status", "completed"}};
  if (completed.value != value::kEncodedUndefined)
    view.emplace_back("value", shown(completed.value));
  return view;
}

Json::Array interruptions_of(const Interrupted& interrupted, Json (*show)(const std::string&)) {
  Json::Array interruptions;
  for (const Interruption& interruption : interrupted.interruptions) {
    interruptions.emplace_back(Json::Object{
        {"id", interruption.id},
        {"kind", interruption.kind()},
        {"hostFunctionName", interruption.function},
        {"arguments", show(interruption.arguments)},
        {"payload", show(interruption.payload)},
    });
    if (interruption.line > 0) interruptions.back().set("line", interruption.line);
  }
  return interruptions;
}

Json::Object view_of(const Interrupted& interrupted) {
  return {{"status", "interrupted"}, {"interruptions", interruptions_of(interrupted, shown)}};
}

Json::Object view_of(const Failed& failed) {
  const Error& error = failed.error;
  Json::Object object{{"code", error.code}, {"name", error.name}, {"message", error.message}};
  if (!error.details.is_null()) {
    object.emplace_back("details", shown_if_storable([&] { return error.details; }));
  }
  if (!error.frames.empty()) object.emplace_back("stack", error.frames);
  return {{"status", "failed"}, {"error", std::move(object)}};
}

}  // namespace

Json::Object to_view(const Ended::Outcome& outcome) {
  return std::visit([](const auto& ending) { return view_of(ending); }, outcome);
}

Json::Object to_encoded_view(const Ended::Outcome& outcome) {
  if (const auto* completed = std::get_if<Completed>(&outcome))
    return {{"value", completed->value}};
  const auto* interrupted = std::get_if<Interrupted>(&outcome);
  if (interrupted == nullptr) return {};
  const auto as_it_is = [](const std::string& encoded) { return Json(encoded); };
  return {{"interruptions", interruptions_of(*interrupted, as_it_is)}};
}

bool is_for_inbox(const Json& interruption) {
  return interruption.at("kind") == "approval" || interruption.at("kind") == "unknownOutcome";
}

Json shown(const std::string& encoded) {
  return shown_if_storable([&] { return value::to_json(encoded, value::kSpareStoredBytes); });
}

}  // namespace mantlet::run
