#include "daemon/state/state_store.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/format.hpp"
#include "base/node_files.hpp"
#include "base/spawn.hpp"

namespace accelvitals {
namespace {

constexpr std::size_t size_limit = 64 << 20;
constexpr std::chrono::seconds wait_for_last_write{2};

std::string file_in(const std::string& folder) { return folder + "/state.json"; }

void make_folders(const std::string& folder) {
  if (NodeFiles().exists(folder)) return;
  if (const std::string parent = parent_folder(folder); parent != folder) make_folders(parent);
  if (::mkdir(folder.c_str(), 0755) != 0 && errno != EEXIST) throw_errno(folder);
}

void replace_file(const std::string& path, std::string_view content) {
  const std::string draft = path + ".new";
  ::unlink(draft.c_str());
  const Descriptor file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  if (!file || !write_all(file.get(), content) || ::fsync(file.get()) != 0 ||
      ::rename(draft.c_str(), path.c_str()) != 0)
    throw_errno(path);
}

}  // namespace

std::string default_state_folder() {
  if (const auto given = own_variable("STATE_DIRECTORY"); !given.empty()) return std::string(before(given, ":"));
  if (::geteuid() == 0) return "/var/lib/accelvitals";
  const auto base = own_variable("XDG_STATE_HOME");
  return (base.empty() ? own_variable("HOME") + "/.local/state" : base) + "/accelvitals";
}

SavedState peek_state(const std::string& folder, const std::string& boot) {
  try {
    if (const auto source = NodeFiles().read(file_in(folder), size_limit)) return decode_state(*source, boot);
  } catch (
      const std::exception&) {  // NOLINT(bugprone-empty-catch): the daemon reports a bad file; `check` does without
  }
  return {boot, {}};
}

/// Shared with the thread, which outlives the store if the disk hangs.
struct StateStore::Writer {
  std::string folder;
  std::function<void(const std::string&)> warn;
  Descriptor lock;
  std::atomic<bool> well = true;

  std::mutex mutex;
  std::condition_variable changed;
  std::optional<SavedState> next;
  bool closing = false;
  bool closed = false;
  std::thread thread;

  /// Tried before each write, since the folder may have been mended or made anew meanwhile.
  void claim_folder() {
    if (lock && NodeFiles().exists(folder)) return;
    make_folders(folder);
    Descriptor opened(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!opened) throw_errno(folder);
    if (::flock(opened.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
      throw std::runtime_error(text("another daemon uses {}", folder));
    lock = std::move(opened);
  }

  void write(const SavedState& state) {
    try {
      claim_folder();
      replace_file(file_in(folder), encode_state(state));
      well = true;
    } catch (const std::exception& error) {
      if (well.exchange(false)) warn(text("state is not being saved, so a restart will forget it: {}", error.what()));
    }
  }

  void work() {
    std::unique_lock guard(mutex);
    for (;;) {
      changed.wait(guard, [&] { return next || closing; });
      const auto state = std::exchange(next, std::nullopt);
      if (!state) break;
      guard.unlock();
      write(*state);
      guard.lock();
    }
    closed = true;
    changed.notify_all();
  }
};

StateStore::StateStore(const std::string& folder, std::function<void(const std::string&)> warn)
    : writer_(std::make_shared<Writer>()) {
  writer_->folder = folder;
  writer_->warn = std::move(warn);
  writer_->thread = std::thread([writer = writer_] { writer->work(); });
}

StateStore::~StateStore() {
  std::unique_lock guard(writer_->mutex);
  writer_->closing = true;
  writer_->changed.notify_all();
  const bool closed = writer_->changed.wait_for(guard, wait_for_last_write, [&] { return writer_->closed; });
  guard.unlock();
  closed ? writer_->thread.join() : writer_->thread.detach();
}

SavedState StateStore::load(const std::string& boot) {
  const std::string file = file_in(writer_->folder);
  const auto source = NodeFiles().read(file, size_limit);
  if (!source && (errno == ENOENT || errno == ENOTDIR)) return {boot, {}};
  try {
    if (!source) throw_errno("it cannot be read");
    return decode_state(*source, boot);
  } catch (const std::exception& error) {
    const bool newer = dynamic_cast<const NewerState*>(&error) != nullptr;
    const std::string aside = file + (newer ? ".newer" : ".damaged");
    const bool kept = ::rename(file.c_str(), aside.c_str()) == 0;
    writer_->warn(text("starting without the state in {}{}: {}", file, kept ? ", now kept as " + aside : "",
                       printable(error.what(), 200)));
    return {boot, {}};
  }
}

void StateStore::save(SavedState state) {
  const std::lock_guard guard(writer_->mutex);
  writer_->next = std::move(state);
  writer_->changed.notify_all();
}

bool StateStore::is_saving_well() const { return writer_->well; }

}  // namespace accelvitals
