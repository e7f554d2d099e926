// Compiles a program's sources, and translates the engine's positions back into theirs.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "guest/js/engine/handle.h"
#include "guest/js/typescript/strip.h"

namespace mantlet::guest {

class Compiler {
 public:
  // Returns bytecode that evaluates to an async function.
  Value compile_function_body(const std::string& name, std::string_view source);

  // Returns the module. The engine loads its imports before this returns.
  Value compile_module(const std::string& name, std::string_view source);

  // Returns a sandbox's cell as valid JavaScript: a script that may await.
  std::string translate_cell(const std::string& name, std::string_view source);

  // For code of a sandbox that is compiled with no translation, and whose frames are to be shown.
  void note_source(const std::string& name);

  // The engine asks for an import only when the importer has parsed.
  void note_import() { ++imports_; }

  // The frames of an engine's stack that lie in the program, at their places in its sources.
  std::string program_frames(std::string_view stack) const;

  // The line of the source `name` from which the running native function was reached, or 0.
  std::uint32_t current_line(std::string_view name);

 private:
  struct Source {
    SourceMap map;
    // What was put before the first line.
    int added_columns = 0;
    int lines = 0;
    // By line and column in the engine, since each look into `map` reads all of it.
    std::map<std::pair<int, int>, int> known_lines;
  };

  struct Compiled {
    Value bytecode;
    // Absent if the text was JavaScript already.
    std::optional<std::string> stripped;
  };

  // `kind` is of the engine's JS_EVAL_ flags.
  Compiled compile(const std::string& name, const std::string& text, int kind);
  std::optional<std::string> program_frame(std::string_view frame) const;

  std::map<std::string, Source, std::less<>> sources_;
  unsigned imports_ = 0;
};

}  // namespace mantlet::guest
