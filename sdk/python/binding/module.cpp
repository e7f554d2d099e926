#include <stdexcept>

#include "binding.h"
#include "mantlet/error.h"
#include "store/fork.h"
#include "store/store.h"

namespace mantlet::python {
namespace {

void set_error(const Error& error) {
  // As JSON, since a message may quote text that is not UTF-8.
  const Json fields =
      Json::Object{{"code", error.code}, {"message", error.message}, {"details", error.details}};
  const nb::object raised =
      nb::module_::import_("mantlet._failures").attr("from_core")(fields.dump());
  PyErr_SetObject(raised.type().ptr(), raised.ptr());
}

// nanobind makes a ValueError of any other std::invalid_argument.
void translate(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    set_error(error);
  } catch (const document::Invalid& invalid) {
    set_error(Error(invalid.what(), "configuration.invalid"));
  } catch (const store::Unavailable& failure) {
    set_error(Error(failure.what(), "store.unavailable"));
  }
}

void initialize(nb::module_& module) {
  // A daemon thread may rightly hold a guard when the interpreter ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  define_guard(module);
  define_engine(module);
  define_supervisor(module);
  module.def("before_fork", store::before_fork);
  module.def("after_fork", store::after_fork);
}

}  // namespace
}  // namespace mantlet::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares it.
NB_MODULE(_core, module) {
  mantlet::python::initialize(module);
}
