#include "guest/js/interpreter/interpreter.h"

#include <sys/random.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <format>

#include "base/clock.h"
#include "guest/js/engine/determinism.h"
#include "guest/js/engine/heap.h"
#include "guest/js/interpreter/interrupts.h"
#include "guest/js/interpreter/natives.h"
#include "guest/js/realm.h"
#include "guest/js/typescript/strip.h"

namespace mantlet::guest {
namespace {

// What driver/main.ts exports. Never freed: the process ends by exiting.
const Value* driver = nullptr;
Host* current_host = nullptr;

Value ask_host(Arguments arguments) {
  current_host->send(Text(arguments[0]).view());
  const std::string answer = base::read_all(current_host->receive().descriptors.at(0));
  heed_interrupt();
  return Value::string(answer);
}

// The engine can drop promise jobs when memory runs out, so the checkpoint takes over instead.
void give_up() {
  current_host->send(R"({"type":"exhausted"})");
  ::_exit(1);
}

// Otherwise every fork of the zygote, or of a checkpoint, would draw the same numbers.
void reseed() {
  std::array<std::uint64_t, 2> seed{};
  base::checked(::getrandom(seed.data(), sizeof seed, 0), "drawing a seed");
  seed_random(seed[0], seed[1]);
}

// The jail leaves room above what cells may use, so that a full sandbox can still be kept.
class MemoryReserve {
 public:
  // The library's functions use prlimit, which the filter refuses.
  MemoryReserve() {
    base::checked(::syscall(SYS_getrlimit, RLIMIT_DATA, &usual_), "reading the memory limit");
    const rlimit most{usual_.rlim_max, usual_.rlim_max};
    base::checked(::syscall(SYS_setrlimit, RLIMIT_DATA, &most), "lifting the memory limit");
  }
  MemoryReserve(const MemoryReserve&) = delete;
  MemoryReserve& operator=(const MemoryReserve&) = delete;
  ~MemoryReserve() { ::syscall(SYS_setrlimit, RLIMIT_DATA, &usual_); }

 private:
  rlimit usual_{};
};

void execute(const Order& order) {
  base::checked(::dup2(order.descriptors.at(1).get(), STDIN_FILENO), "attaching stdin");
  reseed();
  const std::optional<std::string> interrupted_at = run_interruptibly(
      [&] { driver->get("run").call({Value::string(base::read_all(order.descriptors.at(0)))}); });
  const Value stack = interrupted_at ? Value::string(*interrupted_at) : Value();
  current_host->send(Text(driver->get("finish").call({stack})).view());
}

void checkpoint(Order& order) {
  const pid_t child = ::fork();
  if (child == 0) {
    *current_host = Host(std::move(order.descriptors.at(0)));
  } else if (child < 0) {
    current_host->send(R"({"type":"forked"})");
  } else {
    current_host->send(std::format(R"({{"type":"forked","pid":{}}})", child));
  }
}

// A fork does it, so that the next cell need not wait.
void save(Order& order) {
  if (::fork() != 0) return;
  *current_host = Host(std::move(order.descriptors.at(1)));
  const MemoryReserve reserve;
  driver->get("save").call({Value::number(order.descriptors.at(0).get())});
  // The host reads the stream to its end before it looks for the report.
  order.descriptors.clear();
  current_host->send(R"({"type":"saved","lost":[]})");
  ::_exit(0);
}

void load(const Order& order) {
  const MemoryReserve reserve;
  const Value reply = driver->get("load").call({Value::number(order.descriptors.at(0).get())});
  current_host->send(Text(reply).view());
}

}  // namespace

void prepare_interpreter() {
  real_clock_ms = base::wall_time_ms;
  build_realm();
  prepare_stripper();
  install_interrupts();
  define_evaluation(natives());
  define_files(natives());
  define_reflection(natives());
  define_function<ask_host>(natives(), "askHost");
  try {
    driver = new Value(evaluate_bundle(driver_bundle()));
  } catch (const JsException&) {
    throw std::runtime_error("evaluating the driver: " + Value::caught().to_string());
  }
  // A collection writes to every object, and so copies every page shared with the zygote.
  JS_RunGC(JS_GetRuntime(context));
  JS_SetGCThreshold(JS_GetRuntime(context), 16 << 20);
}

void serve_cells(Host host) {
  current_host = &host;
  heap::on_exhaustion = give_up;
  std::set_new_handler(give_up);
  host.send(std::format(R"({{"type":"ready","pid":{}}})", ::getpid()));
  try {
    while (true) {
      Order order = host.receive();
      const std::string& type = order.message.at("type").as_string();
      if (type == "execute") execute(order);
      if (type == "checkpoint") checkpoint(order);
      if (type == "save") save(order);
      if (type == "load") load(order);
    }
  } catch (const JsException&) {
    host.report_failure(Value::caught().to_string());
  } catch (const std::exception& failure) {
    host.report_failure(failure.what());
  }
}

}  // namespace mantlet::guest
