#pragma once

#include <optional>
#include <string>

#include "base/process.h"
#include "jail/sandbox/terms.h"

namespace mantlet::jail {

// A sandbox's jail, as the host holds it. Dropping it ends every process there, and its files.
class Enclosure {
 public:
  // While one exists, the sandbox may hold kMemoryWhileSaving times its memory. It may be dropped
  // by any thread, and after the enclosure.
  class RoomToSave {
   public:
    explicit RoomToSave(const Enclosure& enclosure);
    RoomToSave(RoomToSave&&) = default;
    ~RoomToSave();

   private:
    base::Descriptor warden_;
  };

  // Throws std::runtime_error, with the step that the kernel refused.
  Enclosure(const std::string& warden, const Confinement& confinement, const SandboxLimits& limits);
  ~Enclosure();

  // A pidfd, by which an interpreter joins.
  int entrance() const { return entrance_.get(); }
  const base::Descriptor& working_folder() const { return working_folder_; }
  const base::Descriptor& temporary_folder() const { return temporary_folder_; }

  // Waits until the signal is sent, so that it cannot hit a later execution.
  void interrupt(pid_t process);
  void spare(pid_t process) const;

  enum class Excess { None, Memory };
  // Kills all but the spared process, and waits until they have gone. Tells whether the warden has
  // had to do so by itself since the last time.
  Excess purge();

 private:
  base::Packet await_word() const;
  void await(Word answer);

  base::Descriptor socket_;
  std::optional<base::Child> warden_;
  base::Descriptor entrance_;
  base::Descriptor working_folder_;
  base::Descriptor temporary_folder_;
  Excess excess_ = Excess::None;
};

}  // namespace mantlet::jail
