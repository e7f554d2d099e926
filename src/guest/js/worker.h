#pragma once

namespace mantlet::guest {

// The life of a jailed worker: it waits on `socket` for a program, runs it, and exits.
[[noreturn]] void serve_one_run(int socket);

}  // namespace mantlet::guest
