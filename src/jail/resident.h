// A jailed program that stays, and is talked to over its standard streams.

#pragma once

#include <string>

#include "jail/cell.h"

namespace mantlet::jail {

// Dropping it ends every process of the program.
class Resident {
 public:
  // Throws std::runtime_error.
  Resident(const std::string& jailer, const Order& order);

  // The host's ends, none of which blocks.
  int input() const { return input_.get(); }
  int output() const { return output_.get(); }
  int errors() const { return errors_.get(); }
  // It becomes readable once no process is left.
  int ending() const { return cell_.socket(); }

  // How many of the bytes written to `input` the program has not read.
  std::size_t unread_bytes() const;
  void close_input() { input_ = {}; }
  // Safe to call from any thread.
  void end() const { cell_.hang_up(); }

  // Such as "exited with code 1", once `ending` is readable.
  std::string describe_ending() const;

 private:
  Cell cell_;
  base::Descriptor input_;
  // Stays open, so that writing to a program that has gone raises no SIGPIPE.
  base::Descriptor programs_input_;
  base::Descriptor output_;
  base::Descriptor errors_;
};

}  // namespace mantlet::jail
