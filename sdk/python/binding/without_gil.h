#pragma once

#include <Python.h>

#include <memory>

namespace mantlet::python {

// Never returns to a daemon thread once the interpreter is ending.
void retake_gil(PyThreadState* thread);

// Lets Python's other threads go on while `work` blocks.
auto without_gil(auto work) {
  const std::unique_ptr<PyThreadState, decltype(&retake_gil)> released(PyEval_SaveThread(),
                                                                       retake_gil);
  return work();
}

}  // namespace mantlet::python
