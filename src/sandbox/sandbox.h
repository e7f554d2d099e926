// One sandbox, awake or hibernated. Its state has two safety nets: the interpreter's checkpoint,
// and a snapshot on disk. While it is awake, a thread of its own, the steward, renews both when
// the sandbox is idle, and in the end puts it to sleep.

#pragma once

#include <atomic>
#include <condition_variable>
#include <filesystem>
#include <memory>
#include <mutex>
#include <stop_token>

#include "objects/failure.h"
#include "sandbox/interpreter.h"
#include "sandbox/owners.h"
#include "sandbox/record.h"
#include "sandbox/runtimes.h"
#include "sandbox/snapshot.h"

namespace mantlet::objects {
struct Vault;
}

namespace mantlet::sandbox {

// One of the places for sandboxes that are awake or waking. Dropping it frees the place.
using Berth = std::shared_ptr<void>;

// What the sandboxes of one server share.
struct Grounds {
  std::unique_ptr<Shelf> shelf_of(const Record& record) const;

  std::shared_ptr<store::Store> store;
  std::filesystem::path folder;
  // Null if snapshots are kept in the folder.
  std::shared_ptr<objects::Vault> vault;
  Runtimes runtimes;
  base::Milliseconds idle_time;
  // Called before a sandbox wakes. It throws Error if there is no room for another.
  std::function<Berth()> make_room;
  // For what goes wrong with nobody asking.
  std::function<void(const std::string&)> report;
  // Null unless replicas share the store.
  std::unique_ptr<Owners> owners;
};

// Safe to share between threads. Its functions block, and throw Error or store::Unavailable. Those
// that need the interpreter wake it, and wait for their turn until `stop` fires. While another
// replica has it, they throw cluster::Elsewhere before they do anything, `record` excepted.
class Sandbox : public std::enable_shared_from_this<Sandbox> {
 public:
  // Gives the next piece of a file, or nothing at its end.
  using Source = std::function<std::string_view()>;
  using Write = std::function<void(store::Transaction&)>;

  Sandbox(std::shared_ptr<Grounds> grounds, Record record);

  Record record() const;
  Record update(const std::function<void(Record&)>& change);

  void wake(const std::stop_token& stop);
  Execution execute(Cell cell, const std::stop_token& stop);
  // Of the execution in progress, if there is one.
  void interrupt();
  // While that execution waits for somebody, whatever needs the turn is refused, since it may be
  // the one who is waited for.
  void set_waiting(bool is_waiting);

  // It neither wakes the sandbox, nor keeps it awake, nor waits for an execution.
  Listing list_files();
  base::Descriptor open_file(const std::string& path, const std::stop_token& stop);
  void upload(const std::string& path, const Source& source, const std::stop_token& stop);
  void remove_file(const std::string& path, const std::stop_token& stop);

  void hibernate(const std::stop_token& stop);
  // Returns false if it is in use, or cannot be saved. It throws only objects::Unavailable.
  bool try_to_hibernate();
  bool has_unsaved_changes() const;
  // Saves it, gives `copy`, which has an id of its own, the same state, and has `insert` store
  // that.
  void copy_state_to(Record& copy, const Write& insert, const std::stop_token& stop);
  // Ends whatever it is doing, and erases it.
  void destroy();
  // Among replicas, only if `is_due` of the record as it is stored. Another may have used it.
  void destroy_if(const std::function<bool(const Record&)>& is_due);
  // Even if another replica has it, which then ends its processes when it next looks.
  void destroy_anywhere();
  // Destroys it if it is over, and starts its time to live again if an execution is in progress.
  void destroy_or_renew();

  // Deleted, or expired with no execution in progress. It then stays so.
  bool is_over() const;
  // It never blocks.
  bool is_erased() const { return ending_.stop_requested() && !is_lost_; }
  // Absent if it is asleep or in use.
  std::optional<base::Instant> idle_since() const;

  // The rest are for replicas, and in ownership.cpp.

  // Reads the record again. If that shows this replica's claim to be gone, the sandbox is lost: its
  // processes are ended, and this object is of no more use.
  void refresh();
  bool is_lost() const { return is_lost_; }
  void refuse_if_lost() const;
  void refuse_if_elsewhere() const;
  bool has_claim() const;
  // For the execution in progress. Absent without replicas.
  std::optional<Fence> fence() const;
  // Marks it as hibernated if nobody who is alive has it awake.
  void end_dead_claim();
  // Starts no more work, and hibernates once that in progress has ended. An execution is
  // interrupted at `deadline`, or from `patience` on if it waits for somebody.
  void hand_over(base::Instant patience, base::Instant deadline);
  // An outage has outlasted the handover, so it takes no more work, and is not tried again.
  bool is_given_up() const { return is_given_up_; }

 private:
  // The sole use of the interpreter.
  class Turn {
   public:
    // New work also waits for a handover to end.
    enum class Purpose { Other, NewWork };

    Turn(Sandbox& sandbox, const std::stop_token& stop, Purpose purpose = Purpose::Other);
    Turn(const Turn&) = delete;
    ~Turn();

   private:
    Sandbox& sandbox_;
  };

  // What a save needs from the interpreter. With that in hand, the next execution can begin.
  struct PendingSave {
    Record record;
    std::shared_ptr<const Snapshot> last;
    std::shared_ptr<const Folder> folder;
    Listing listing;
    std::vector<std::string> temporary_files;
    std::optional<Saving> variables;
  };

  // A use of the shelf that the bucket has failed. Those who waited for it share its failure, so
  // that they do not wait for one another's too.
  struct Outage {
    objects::Unavailable failure;
    base::Instant began;
    base::Instant ended = base::now();
  };

  // These need `mutex_`.
  bool has_ended() const;
  void refuse_if_gone() const;
  void refuse_if_ended() const;
  bool is_saved() const { return snapshot_->revision == record_.revision; }
  bool lacks_checkpoint() const { return checkpoint_after_ != record_.executions; }

  // These need the turn.
  Interpreter& awake_interpreter();
  void start();
  void restore(Runtime& runtime);
  bool recover(const std::string& cause);
  void load_variables(const Snapshot& snapshot);
  void note_change(bool is_execution);
  void take_checkpoint();
  bool can_afford_checkpoint();
  void fall_asleep();

  std::shared_ptr<const Folder> folder(const std::stop_token& stop);
  std::shared_ptr<const Snapshot> last_snapshot() const;
  void add_notice(Notice notice);

  // In recording.cpp. It changes the record here and in the store, or neither. After
  // store::InDoubt, the next write or refresh finds out which.
  void write_record(store::Durability durability, const std::function<void(Record&)>& change);
  void erase(const std::function<bool(store::Transaction&)>& may_erase);
  void wind_up();
  void forget_labels() const;
  // These three need `mutex_`.
  void write_fenced(store::Durability durability, const Write& work);
  Record vacated_record(store::Transaction& transaction) const;
  void settle_doubt();

  // In ownership.cpp. The first needs `mutex_`, and the next three the turn.
  void adopt(std::optional<Record> stored);
  void claim();
  void release();
  void confirm_claim(std::int64_t execution, const std::stop_token& stop);
  void refuse_if_saved_elsewhere(const Record& record) const;
  void await_handover(const std::stop_token& stop);
  void hibernate_by(base::Instant deadline);

  // In keeping.cpp. Those that save need `saving_`, and the first three the turn.
  void save();
  void save_and_sleep();
  std::optional<PendingSave> begin_save();
  void finish_save(PendingSave pending, const std::function<void()>& on_files_read = {});
  void watch_for_outage(const std::function<void()>& use);
  void refuse_if_outage_since(base::Instant asked) const;
  void save_variables(Saving& saving, Snapshot& next);
  void commit(const std::shared_ptr<const Snapshot>& last, Snapshot next);
  void forget_unsaved_chunks();
  void tend();
  base::Instant next_chore() const;
  void do_chore();

  const std::shared_ptr<Grounds> grounds_;
  // Fires when it is destroyed or lost.
  std::stop_source ending_;
  std::atomic<bool> is_lost_ = false;
  std::atomic<bool> is_given_up_ = false;

  // Taken before the turn. Only its holder adds to the shelf, or uses the next two.
  std::mutex saving_;
  std::optional<Outage> outage_;
  // An execution has changed what the last save was yet to read.
  bool was_overtaken_ = false;
  // Held while an interpreter is filled from the shelf, so that its snapshot stays as it is.
  std::mutex reading_shelf_;
  const std::unique_ptr<Shelf> shelf_;

  // The turn guards these.
  Berth berth_;
  std::unique_ptr<Interpreter> interpreter_;
  base::Instant checkpoints_paid_until_;

  // It guards all that follows, and is never held while a guest is waited for.
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  Record record_;
  // INVARIANT: among replicas, `record_` is written back only under this claim.
  Claim claim_;
  // Whether the last write was committed is unknown, and so whether this snapshot counts.
  bool is_in_doubt_ = false;
  std::shared_ptr<const Snapshot> offered_snapshot_;
  bool is_leaving_ = false;
  bool is_cut_short_ = false;
  // Null while it is asleep, as is `snapshot_`.
  std::shared_ptr<const Folder> folder_;
  std::shared_ptr<const Snapshot> snapshot_;
  bool is_in_use_ = false;
  bool is_executing_ = false;
  bool is_waiting_ = false;
  int uploads_ = 0;
  bool has_steward_ = false;
  std::stop_source interruption_{std::nostopstate};
  std::int64_t checkpoint_after_ = 0;
  base::Instant last_used_;
  // Of the first change that no save has begun to take.
  std::optional<base::Instant> changed_at_;
  base::Instant no_chore_before_;
};

}  // namespace mantlet::sandbox
