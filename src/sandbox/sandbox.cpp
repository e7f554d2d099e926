#include "sandbox/sandbox.h"

#include <algorithm>
#include <format>
#include <thread>
#include <unordered_set>

#include "base/without_effect.h"
#include "sandbox/errors.h"

namespace mantlet::sandbox {
namespace {

using namespace std::chrono_literals;
using store::Durability;
using Status = Execution::Status;

// A fork costs milliseconds, so a sustained stream of tiny executions shares checkpoints.
constexpr auto kCheckpointInterval = 50ms;
constexpr int kCheckpointBurst = 16;

std::string state_after(std::int64_t execution) {
  return execution == 0 ? "at the start" : std::format("after execution {}", execution);
}

}  // namespace

Sandbox::Turn::Turn(Sandbox& sandbox, const std::stop_token& stop, Purpose purpose)
    : sandbox_(sandbox) {
  std::unique_lock lock(sandbox.mutex_);
  const auto is_held_up = [&] {
    return sandbox.is_waiting_ && !sandbox.interruption_.stop_requested();
  };
  const auto is_taken = [&] {
    return sandbox.is_in_use_ || (sandbox.is_leaving_ && purpose == Purpose::NewWork);
  };
  sandbox.changed_.wait(lock, stop, [&] { return !is_taken() || is_held_up(); });
  if (is_held_up()) {
    throw Error(std::format("Execution {} is waiting. Resume or interrupt it first.",
                            sandbox.record_.executions),
                kBusy);
  }
  if (is_taken()) throw Error("The request was given up while the sandbox was busy.", kBusy);
  sandbox.refuse_if_gone();
  if (sandbox.is_given_up_) throw Error("The server is stopping.", kUnavailable);
  sandbox.is_in_use_ = true;
}

Sandbox::Turn::~Turn() {
  const std::lock_guard lock(sandbox_.mutex_);
  sandbox_.is_in_use_ = false;
  sandbox_.is_executing_ = false;
  sandbox_.is_waiting_ = false;
  sandbox_.changed_.notify_all();
}

Sandbox::Sandbox(std::shared_ptr<Grounds> grounds, Record record)
    : grounds_(std::move(grounds)),
      shelf_(grounds_->shelf_of(record)),
      record_(std::move(record)) {}

Record Sandbox::record() const {
  const std::lock_guard lock(mutex_);
  return record_;
}

void Sandbox::add_notice(Notice notice) {
  const std::lock_guard lock(mutex_);
  if (!std::ranges::contains(record_.notices, notice)) record_.notices.push_back(std::move(notice));
}

bool Sandbox::has_ended() const {
  return ending_.stop_requested() || (!is_executing_ && base::wall_time_ms() >= record_.expires_at);
}

void Sandbox::refuse_if_gone() const {
  refuse_if_lost();
  if (ending_.stop_requested()) throw Error("The sandbox has been deleted.", kNotFound);
}

void Sandbox::refuse_if_ended() const {
  refuse_if_lost();
  if (has_ended()) throw Error("The sandbox has been deleted, or has expired.", kNotFound);
}

bool Sandbox::is_over() const {
  const std::lock_guard lock(mutex_);
  return has_ended();
}

std::optional<base::Instant> Sandbox::idle_since() const {
  const std::lock_guard lock(mutex_);
  return folder_ && !is_in_use_ && uploads_ == 0 ? std::optional(last_used_) : std::nullopt;
}

void Sandbox::wake(const std::stop_token& stop) {
  const Turn turn(*this, stop);
  awake_interpreter();
}

Interpreter& Sandbox::awake_interpreter() {
  if (!interpreter_) {
    start();
  } else if (interpreter_->is_broken()) {
    recover("The interpreter ended between executions");
  }
  return *interpreter_;
}

void Sandbox::start() {
  claim();
  try {
    Runtime& runtime = grounds_->runtimes.of(record());
    berth_ = grounds_->make_room();
    restore(runtime);
    write_record(Durability::Process, [&](Record& next) {
      next.is_awake = true;
      next.python_from_path = runtime.settings().is_from_path ? runtime.settings().python : "";
    });
  } catch (...) {
    fall_asleep();
    throw;
  }

  const std::lock_guard lock(mutex_);
  folder_ = interpreter_->folder();
  checkpoint_after_ = record_.executions;
  last_used_ = base::now();
  if (!has_steward_) std::thread([self = shared_from_this()] { self->tend(); }).detach();
  has_steward_ = true;
}

void Sandbox::restore(Runtime& runtime) {
  const std::lock_guard reading(reading_shelf_);
  const Record stored = record();
  if (grounds_->owners) shelf_->take_over();
  const auto snapshot = std::make_shared<Snapshot>(Snapshot::read(*shelf_, stored.manifest));
  interpreter_ = std::make_unique<Interpreter>(runtime, stored.limits);
  snapshot->restore_files(*interpreter_->folder(), *shelf_);
  load_variables(*snapshot);
  // So that recovering from a crash does not depend on the bucket.
  if (grounds_->vault && !snapshot->variables.empty()) {
    interpreter_->checkpoint(snapshot->variables_after);
  }

  if (snapshot->revision < stored.revision) {
    add_notice(Notice::rolled_back(std::format(
        "The sandbox stopped before its last changes were saved. It is as it was saved {}, of {}.",
        state_after(snapshot->executions), stored.executions)));
  }
  if (snapshot->variables_after < snapshot->executions) {
    add_notice(Notice::rolled_back("Variables are as they were " +
                                   state_after(snapshot->variables_after) + "."));
  }
  if (!snapshot->lost_files.empty())
    add_notice(Notice::files_omitted("These were not saved", snapshot->lost_files));
  const std::lock_guard lock(mutex_);
  snapshot_ = snapshot;
}

std::shared_ptr<const Snapshot> Sandbox::last_snapshot() const {
  const std::lock_guard lock(mutex_);
  return snapshot_;
}

// Into an interpreter that is new.
void Sandbox::load_variables(const Snapshot& snapshot) {
  std::vector<std::string> lost = snapshot.lost_variables;
  try {
    std::unordered_set<std::string> named(lost.begin(), lost.end());
    for (std::string& loss : interpreter_->load(*shelf_, snapshot.variables, ending_.get_token())) {
      if (named.insert(loss).second) lost.push_back(std::move(loss));
    }
  } catch (const Broken& failure) {
    interpreter_->roll_back();
    lost = {std::format("all, since the interpreter could not load them ({})", failure.what())};
  }
  if (!lost.empty()) add_notice(Notice::variables_lost("These were not kept", lost));
}

void Sandbox::fall_asleep() {
  interpreter_.reset();
  berth_.reset();
  {
    const std::lock_guard lock(mutex_);
    folder_.reset();
    snapshot_.reset();
    if (!grounds_->owners) record_.is_awake = false;
  }
  release();
}

// Returns whether the sandbox had run out of memory.
bool Sandbox::recover(const std::string& cause) {
  Interpreter::Rollback rollback;
  try {
    rollback = interpreter_->roll_back();
    if (!rollback.after_execution) {
      const std::lock_guard reading(reading_shelf_);
      const std::shared_ptr<const Snapshot> snapshot = last_snapshot();
      load_variables(*snapshot);
      rollback.after_execution = snapshot->variables_after;
    }
  } catch (...) {
    // The next use starts from the snapshot, and says so.
    fall_asleep();
    throw;
  }
  add_notice(
      Notice::rolled_back(std::format("{}. Variables are as they were {}, threads and other "
                                      "processes have ended, and files stay as "
                                      "they are.",
                                      cause, state_after(*rollback.after_execution))));
  take_checkpoint();
  return rollback.was_out_of_memory;
}

void Sandbox::note_change(bool is_execution) {
  write_record(Durability::Process, [&](Record& next) {
    ++next.revision;
    if (!is_execution) return;
    ++next.executions;
    next.renew();
  });
  const std::lock_guard lock(mutex_);
  last_used_ = base::now();
  if (!changed_at_) changed_at_ = last_used_;
}

bool Sandbox::can_afford_checkpoint() {
  const base::Instant now = base::now();
  checkpoints_paid_until_ =
      std::max(checkpoints_paid_until_, now - kCheckpointBurst * kCheckpointInterval);
  if (checkpoints_paid_until_ >= now) return false;
  checkpoints_paid_until_ += kCheckpointInterval;
  return true;
}

void Sandbox::take_checkpoint() {
  const std::lock_guard lock(mutex_);
  checkpoint_after_ = record_.executions;
  interpreter_->checkpoint(checkpoint_after_);
}

Execution Sandbox::execute(Cell cell, const std::stop_token& stop) {
  const Turn turn(*this, stop, Turn::Purpose::NewWork);
  std::stop_source interruption;
  const auto interrupt = [&] { interruption.request_stop(); };
  const std::stop_callback on_leaving(stop, interrupt);
  const std::stop_callback on_ending(ending_.get_token(), interrupt);
  {
    const std::lock_guard lock(mutex_);
    refuse_if_ended();
    interruption_ = interruption;
    is_executing_ = true;
    if (is_cut_short_) interrupt();
  }

  const std::shared_ptr<const Folder> folder =
      base::undone_if_it_fails([this] { return awake_interpreter().folder(); });
  // None takes its name unless all of them fit.
  std::vector<Folder::Draft> drafts;
  for (File& file : cell.files) {
    drafts.emplace_back(folder->draft(file.path)).write(std::exchange(file.bytes, {}));
  }
  note_change(true);
  std::ranges::for_each(drafts, &Folder::Draft::commit);
  const Listing before = folder->list();

  Execution execution{.number = record().executions};
  if (cell.on_start) cell.on_start(execution.number);
  try {
    interpreter_->execute(cell, execution, interruption.get_token());
    if (can_afford_checkpoint()) take_checkpoint();
  } catch (const std::exception& failure) {
    refuse_if_lost();
    const bool was_out_of_memory =
        recover(std::format("Execution {} was undone", execution.number));
    if (was_out_of_memory || dynamic_cast<const Exhausted*>(&failure) != nullptr) {
      execution.set_memory_error(record().limits.memory_bytes);
    } else if (execution.status == Status::Completed) {
      execution.set_error("InterpreterError",
                          std::format("The interpreter failed: {}.", failure.what()));
    }
    if (execution.status == Status::Completed) execution.status = Status::Failed;
  }
  if (execution.status == Status::Timeout) {
    execution.set_error("TimeoutError",
                        std::format("The execution took over {} ms.", cell.timeout.count()));
  } else if (execution.status == Status::Cancelled) {
    const std::lock_guard lock(mutex_);
    execution.set_error(
        "Cancelled", is_cut_short_ ? "The execution was interrupted, since its server had to stop."
                                   : "The execution was interrupted.");
  } else if (execution.has_bare_memory_error()) {
    execution.set_memory_error(record().limits.memory_bytes);
  }
  execution.collect_files(*folder, before, folder->list());
  confirm_claim(execution.number, interruption.get_token());

  std::unique_lock lock(mutex_);
  std::vector<Notice> notices = record_.notices;
  notices.append_range(execution.notices);
  execution.notices = std::move(notices);
  // A client that has left reads none of them, so the next one must.
  if (!stop.stop_requested()) record_.notices.clear();
  record_.renew();
  last_used_ = base::now();
  lock.unlock();
  if (cell.on_end) cell.on_end(execution);
  return execution;
}

void Sandbox::interrupt() {
  refuse_if_elsewhere();
  const std::lock_guard lock(mutex_);
  interruption_.request_stop();
}

void Sandbox::set_waiting(bool is_waiting) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(is_waiting_, is_waiting) != is_waiting) changed_.notify_all();
}

std::shared_ptr<const Folder> Sandbox::folder(const std::stop_token& stop) {
  {
    const std::lock_guard lock(mutex_);
    last_used_ = base::now();
    if (folder_) return folder_;
  }
  const Turn turn(*this, stop);
  return awake_interpreter().folder();
}

Listing Sandbox::list_files() {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Folder> awake = folder_;
  lock.unlock();
  if (awake) return awake->list();
  refuse_if_elsewhere();
  refuse_if_saved_elsewhere(record());

  Listing listing;
  try {
    const std::lock_guard reading(reading_shelf_);
    for (auto& [path, saved] : Snapshot::read(*shelf_, record().manifest).files) {
      listing.entries.emplace_hint(listing.entries.end(), path, std::move(saved.entry));
    }
  } catch (const Error&) {
    // Its shelf may have been erased just now, which is no damage, or saved over elsewhere.
    refresh();
    refuse_if_elsewhere();
    lock.lock();
    refuse_if_ended();
    throw;
  }
  return listing;
}

base::Descriptor Sandbox::open_file(const std::string& path, const std::stop_token& stop) {
  return folder(stop)->open_file(path);
}

// A slow client holds up no execution: only giving the file its name takes the turn.
void Sandbox::upload(const std::string& path, const Source& source, const std::stop_token& stop) {
  const auto count = [this](int change) {
    const std::lock_guard lock(mutex_);
    uploads_ += change;
    changed_.notify_all();
  };
  await_handover(stop);
  count(1);
  const std::shared_ptr<void> counted(nullptr, [&](void*) { count(-1); });

  const std::shared_ptr<const Folder> destination = folder(stop);
  Folder::Draft draft = destination->draft(path);
  for (std::string_view piece = source(); !piece.empty(); piece = source()) {
    draft.write(piece);
  }
  const Turn turn(*this, stop);
  std::shared_ptr<const Folder> current;
  try {
    current = awake_interpreter().folder();
  } catch (const cluster::Elsewhere&) {
    // The bytes have been read, so the request cannot be passed on.
    throw Error("The sandbox moved to another replica during the upload. Send the file again.",
                kUnavailable);
  }
  // A hibernation meanwhile has left the draft in a folder that is no longer the sandbox's.
  std::optional<Folder::Draft> moved;
  if (current != destination) moved.emplace(current->draft(path)).copy_from(draft);
  note_change(false);
  (moved ? *moved : draft).commit();
}

void Sandbox::remove_file(const std::string& path, const std::stop_token& stop) {
  const Turn turn(*this, stop);
  const Folder& folder = *awake_interpreter().folder();
  note_change(false);
  folder.remove(path);
}

}  // namespace mantlet::sandbox
