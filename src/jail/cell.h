#pragma once

#include <optional>
#include <string>

#include "base/clock.h"
#include "base/process.h"
#include "jail/order.h"
#include "jail/streams.h"

namespace mantlet::jail {

// A process that waits for a dead network file system cannot be killed, and must not hold us.
inline constexpr base::Milliseconds kPatience{10'000};

// A running mantlet-jailer, which builds one jail and runs one program in it. Dropping it ends
// that program, and waits until the jailer has gone.
class Cell {
 public:
  Cell(const std::string& jailer, const Order& plan);
  Cell(const Cell&) = delete;
  Cell& operator=(const Cell&) = delete;
  ~Cell();

  // Takes the program's ends of its standard streams.
  void start(const Order& order, int input, int output, int errors) const;
  // Safe to call from any thread.
  void hang_up() const;

  // It becomes readable when the jailer reports, or dies.
  int socket() const { return socket_.get(); }

 private:
  std::optional<base::Child> jailer_;
  base::Descriptor socket_;
};

}  // namespace mantlet::jail
