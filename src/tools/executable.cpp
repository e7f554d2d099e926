#include "tools/executable.h"

#include <fcntl.h>
#include <sodium.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <ranges>
#include <thread>

#include "base/descriptor.h"
#include "base/text.h"
#include "mantlet/error.h"
#include "tools/file_cache.h"
#include "tools/package.h"

namespace mantlet::tools {
namespace {

constexpr std::size_t kChunkBytes = 256 * 1024;
// The most that the kernel reads of a script's first line.
constexpr std::size_t kShebangBytes = 256;
// Twice the longest step of the clock that stamps files.
constexpr std::chrono::nanoseconds kClockStep = std::chrono::milliseconds(20);

struct Contents {
  std::string sha256;
  std::string interpreter;
};

[[noreturn]] void fail_to_read(const std::string& path) {
  const int cause = errno;
  throw Error(
      "Cannot read the command " + path + ": " + std::generic_category().message(cause) + ".",
      cause == ENOENT ? "stdio.executable_not_found" : "stdio.executable_invalid");
}

// A second write within one step of the clock would leave the ctime as it is.
void let_clock_pass(const jail::FileIdentity& identity) {
  const auto age = std::chrono::system_clock::now().time_since_epoch() -
                   std::chrono::nanoseconds(identity.changed_at_ns);
  if (age < kClockStep) std::this_thread::sleep_for(kClockStep);
}

std::string interpreter_in(std::string_view start) {
  if (!start.starts_with("#!")) return {};
  start = start.substr(0, kShebangBytes);
  start.remove_prefix(std::min(start.find_first_not_of(" \t", 2), start.size()));
  if (!start.starts_with('/')) return {};
  return std::string(start.substr(0, start.find_first_of(" \t\n")));
}

void check_is_unchanged(const base::Descriptor& file, const std::string& path,
                        const jail::FileIdentity& identity) {
  struct stat status{};
  if (::fstat(file.get(), &status) != 0 || jail::FileIdentity::of(status) != identity) {
    throw Error(path + " changed while it was being hashed.", "stdio.executable_changed");
  }
}

Contents read_contents(const std::string& path, const jail::FileIdentity& identity) {
  let_clock_pass(identity);
  // No other file that has taken its place is opened. See FileKind.
  const base::Descriptor place(::open(path.c_str(), O_PATH | O_CLOEXEC));
  if (!place) fail_to_read(path);
  check_is_unchanged(place, path, identity);
  const std::string name = "/proc/self/fd/" + std::to_string(place.get());
  const base::Descriptor file(::open(name.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) fail_to_read(path);

  Contents contents;
  crypto_hash_sha256_state state;
  crypto_hash_sha256_init(&state);
  std::string chunk(kChunkBytes, '\0');
  for (std::int64_t offset = 0; offset < identity.size;) {
    const ssize_t result = TEMP_FAILURE_RETRY(::read(file.get(), chunk.data(), chunk.size()));
    if (result < 0) fail_to_read(path);
    if (result == 0) break;
    const auto size = static_cast<std::size_t>(result);
    if (offset == 0) contents.interpreter = interpreter_in({chunk.data(), size});
    crypto_hash_sha256_update(&state, reinterpret_cast<unsigned char*>(chunk.data()), size);
    offset += result;
  }
  std::string digest(crypto_hash_sha256_BYTES, '\0');
  crypto_hash_sha256_final(&state, reinterpret_cast<unsigned char*>(digest.data()));
  contents.sha256 = base::to_hex(digest);

  check_is_unchanged(file, path, identity);
  return contents;
}

}  // namespace

Json Executable::to_json() const {
  Json::Object json{{"command", command}, {"realpath", real_path},
                    {"sha256", sha256},   {"sizeBytes", identity.size},
                    {"mode", mode},       {"mtimeMs", modified_at_ms}};
  json.append_range(package.as_object());
  return json;
}

Executable Executable::from_json(const Json& json) {
  return {.real_path = json.at("realpath").as_string(),
          .sha256 = json.at("sha256").as_string(),
          .package = json};
}

Executable inspect(const std::string& path, FileKind kind) {
  if (path.contains('\0')) throw Error("A command cannot hold NUL.", "stdio.executable_invalid");
  const std::string real_path = jail::follow(path).target;
  struct stat status{};
  if (::stat(real_path.c_str(), &status) != 0) fail_to_read(path);
  if (!S_ISREG(status.st_mode)) throw Error(path + " is not a file.", "stdio.executable_invalid");
  const bool has_run_bit = (status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) != 0;
  if (kind == FileKind::Runnable && !has_run_bit) {
    throw Error(path + " is not executable.", "stdio.executable_invalid");
  }

  // Never destroyed, since a thread may still be hashing when the process exits.
  static auto& cache = *new FileCache<Contents>;
  const auto identity = jail::FileIdentity::of(status);
  Contents contents =
      cache.get(real_path, identity, [&] { return read_contents(real_path, identity); });
  return {.command = path,
          .real_path = real_path,
          .sha256 = std::move(contents.sha256),
          .identity = identity,
          .mode = status.st_mode,
          .modified_at_ms = static_cast<double>(status.st_mtim.tv_sec) * 1e3 +
                            static_cast<double>(status.st_mtim.tv_nsec) / 1e6,
          .interpreter = std::move(contents.interpreter),
          .package = package_of(real_path)};
}

std::string locate(const std::string& command, const std::string& directory,
                   const std::string& search_path) {
  if (command.starts_with('/')) return command;
  if (command.contains('/')) return (std::filesystem::path(directory) / command).lexically_normal();
  for (const auto folder : std::views::split(search_path, ':')) {
    std::string path = std::string(std::string_view(folder)) + '/' + command;
    if (!folder.empty() && path.starts_with('/') && ::access(path.c_str(), X_OK) == 0) return path;
  }
  throw Error("There is no command \"" + command + "\" on PATH.", "stdio.executable_not_found");
}

std::string host_search_path() {
  const char* path = std::getenv("PATH");
  return path != nullptr ? path : "/usr/local/bin:/usr/bin:/bin";
}

}  // namespace mantlet::tools
