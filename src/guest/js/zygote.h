#pragma once

#include <functional>

namespace mantlet::guest {

// Forks a worker for each byte that the host sends, until the host's socket closes. The child
// holds only its own socket, with which it calls `become_worker`, and then exits.
void serve_forks(const std::function<void(int socket)>& become_worker);

}  // namespace mantlet::guest
