// An older Python calls pthread_exit in a daemon thread that asks for the GIL while the interpreter
// ends. Unwinding through C++ frames then aborts the process, so the thread sleeps here instead.
// This file is compiled without exceptions, so that its own frame needs no unwinding.

#include "without_gil.h"

#include <pthread.h>
#include <unistd.h>

namespace mantlet::python {
namespace {

void sleep_for_ever(void* /*unused*/) {
  while (true)
    ::pause();
}

}  // namespace

void retake_gil(PyThreadState* thread) {
  pthread_cleanup_push(sleep_for_ever, nullptr);
  PyEval_RestoreThread(thread);
  pthread_cleanup_pop(0);
}

}  // namespace mantlet::python
