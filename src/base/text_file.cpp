#include "base/text_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <stdexcept>
#include <system_error>

#include "base/descriptor.h"
#include "base/text.h"

namespace mantlet::base {

std::string read_at_most(const std::string& path, std::size_t max_bytes) {
  const int opened = path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const Descriptor file(checked(opened, "open"));
  std::string bytes;
  std::array<char, 64 * 1024> block;
  while (bytes.size() <= max_bytes) {
    const ssize_t count = TEMP_FAILURE_RETRY(::read(file.get(), block.data(), block.size()));
    if (checked(count, "read") == 0) break;
    bytes.append(block.data(), static_cast<std::size_t>(count));
  }
  return bytes;
}

std::string display_name(const std::string& path) {
  return path == "-" ? "<stdin>" : escape_controls(path);
}

std::string read_text_file(const std::string& path, std::size_t max_bytes,
                           std::string_view remedy) {
  constexpr std::size_t kMarkBytes = 3;
  const std::string name = display_name(path);
  std::string text;
  try {
    text = without_byte_order_mark(read_at_most(path, max_bytes + kMarkBytes));
  } catch (const std::system_error& failure) {
    throw std::invalid_argument("Cannot read " + name + ": " + failure.code().message() + ".");
  }
  if (text.size() > max_bytes) {
    throw std::invalid_argument(name + " is larger than " + std::to_string(max_bytes) + " bytes." +
                                (remedy.empty() ? "" : " ") + std::string(remedy));
  }
  if (!is_utf8(text)) {
    throw std::invalid_argument(
        name + " is not UTF-8. If it is UTF-16 or in another encoding, save it as UTF-8.");
  }
  return text;
}

}  // namespace mantlet::base
