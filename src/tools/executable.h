#pragma once

#include <cstdint>
#include <string>

#include "jail/paths.h"
#include "mantlet/json.h"

namespace mantlet::tools {

// A program as it was when it was hashed.
struct Executable {
  // Dvar's shape. Of what `from_json` reads back, only the path, hash and package are set.
  Json to_json() const;
  static Executable from_json(const Json& json);

  // As it was asked for.
  std::string command;
  std::string real_path;
  std::string sha256;
  jail::FileIdentity identity;
  std::uint32_t mode = 0;
  double modified_at_ms = 0;
  // The interpreter that a script names, or empty.
  std::string interpreter;
  // See package.h.
  Json package = Json::Object{};
};

// A path from a request must be Runnable, or else it is not opened. It could be the store's, and
// closing any descriptor of that file lifts SQLite's locks for the whole process.
enum class FileKind { Any, Runnable };

// Takes an absolute path, and hashes the file only if it has changed since this process last did.
// Throws Error.
Executable inspect(const std::string& path, FileKind kind = FileKind::Any);

// The absolute path of a command. A name without a slash is looked for in `search_path`.
std::string locate(const std::string& command, const std::string& directory,
                   const std::string& search_path);

// The value of PATH.
std::string host_search_path();

}  // namespace mantlet::tools
