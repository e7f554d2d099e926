// Makes what can be made of a line on a server's stdout.

#pragma once

#include <string>
#include <variant>

#include "mcp/lines.h"

namespace mantlet::tools {

// It was meant as a response.
struct BrokenReply {
  // Null if it cannot be made out.
  Json id;
  std::string problem;
};

// It was never meant as a message.
struct Noise {};

std::variant<mcp::Message, BrokenReply, Noise> read_stdout_line(
    const mcp::LineSplitter::Line& line);

}  // namespace mantlet::tools
