// The engine has no way to walk its frames, but it prints each part of one with a format of its
// own. The build weakens the function that prints, so that the one here takes its place.

#include "guest/js/engine/frames.h"

#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "guest/js/engine/handle.h"

extern "C" {
// The engine's growing buffer.
struct DynBuf;
int dbuf_put(DynBuf* buffer, const void* data, std::size_t size);
int dbuf_printf(DynBuf* buffer, const char* format, ...);
}

namespace mantlet::guest {
namespace {

struct Search {
  void hear(std::string_view format, va_list arguments) {
    if (found) return;
    if (format == " (%s") {
      is_in_file = file == va_arg(arguments, const char*);
    } else if (format == ":%d:%d" && is_in_file) {
      const int line = va_arg(arguments, int);
      found = Position{line, va_arg(arguments, int)};
    }
  }

  std::string_view file;
  bool is_in_file = false;
  std::optional<Position> found;
};

Search* search_in_progress = nullptr;

int print(DynBuf* buffer, const char* format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  std::array<char, 256> usual;
  char* text = usual.data();
  int size = std::vsnprintf(text, usual.size(), format, arguments);
  if (size >= std::ssize(usual)) size = ::vasprintf(&text, format, again);
  va_end(again);
  if (size < 0) return -1;
  const int status = dbuf_put(buffer, text, static_cast<std::size_t>(size));
  if (text != usual.data()) std::free(text);
  return status;
}

}  // namespace

std::optional<Position> innermost_position_in(std::string_view file) {
  Search search{.file = file};
  search_in_progress = &search;
  // A native function's error gets its stack at once.
  JS_ThrowTypeError(context, "%s", "");
  search_in_progress = nullptr;
  Value::caught();
  return search.found;
}

}  // namespace mantlet::guest

int dbuf_printf(DynBuf* buffer, const char* format, ...) {
  using namespace mantlet::guest;
  int status = 0;
  va_list arguments;
  va_start(arguments, format);
  if (search_in_progress != nullptr) {
    search_in_progress->hear(format, arguments);
  } else {
    status = print(buffer, format, arguments);
  }
  va_end(arguments);
  return status;
}
