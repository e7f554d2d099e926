#include "guest/js/modules.h"

#include "guest/js/session.h"
#include "mantlet/json.h"

namespace mantlet::guest {
namespace {

std::string ask_loader(wire::CallKind kind, std::string_view name,
                       std::initializer_list<const char*> arguments) {
  const std::string encoded = Json(Json::Array(arguments.begin(), arguments.end())).dump();
  if (Session::current().limit_passed_by(encoded) != 0) {
    throw std::invalid_argument("The name of the module is too long.");
  }
  return Json::parse(Session::current().call_and_wait({kind, std::string(name), encoded}))
      .as_string();
}

char* normalize(JSContext*, const char* importer, const char* specifier, void* compiler) noexcept {
  static_cast<Compiler*>(compiler)->note_import();
  try {
    const std::string name =
        ask_loader(wire::CallKind::NormalizeModule, wire::kNormalizeModule, {specifier, importer});
    return js_strdup(context, name.c_str());
  } catch (const std::exception&) {
    throw_current_in_javascript();
    return nullptr;
  }
}

JSModuleDef* load(JSContext*, const char* name, void* compiler) noexcept {
  try {
    const std::string source = ask_loader(wire::CallKind::LoadModule, wire::kLoadModule, {name});
    Session::current().note_module(name);
    // The context keeps the module alive.
    const Value module = static_cast<Compiler*>(compiler)->compile_module(name, source);
    return static_cast<JSModuleDef*>(JS_VALUE_GET_PTR(module.raw()));
  } catch (const std::exception&) {
    throw_current_in_javascript();
    return nullptr;
  }
}

}  // namespace

void enable_imports(Compiler& compiler) {
  JS_SetModuleLoaderFunc(JS_GetRuntime(context), normalize, load, &compiler);
}

}  // namespace mantlet::guest
