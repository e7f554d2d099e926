// A fork inherits the core's objects without their threads, and shares their descriptors and helper
// processes with its parent. To use one would mix the two up, and to destroy one would kill the
// parent's workers. So the child abandons it, and makes its own.

#pragma once

#include <unistd.h>

#include <functional>
#include <memory>
#include <tuple>
#include <utility>

namespace mantlet::python {

// Use it only while holding the GIL. What `get` returns stays in place for the rest of the process.
template <typename Object>
class PerProcess {
 public:
  using Make = std::function<std::unique_ptr<Object>()>;

  explicit PerProcess(Make make) : make_(std::move(make)), object_(make_()) {}
  PerProcess(const PerProcess&) = delete;
  PerProcess& operator=(const PerProcess&) = delete;
  ~PerProcess() { abandon_if_inherited(); }

  Object& get() {
    abandon_if_inherited();
    if (!object_) object_ = make_();
    return *object_;
  }

 private:
  void abandon_if_inherited() {
    if (owner_ == ::getpid()) return;
    owner_ = ::getpid();
    std::ignore = object_.release();
  }

  Make make_;
  std::unique_ptr<Object> object_;
  pid_t owner_ = ::getpid();
};

}  // namespace mantlet::python
