// llvm::writeToOutput renames its file even if a write failed, and replaces
// each '%' of a path with a random digit.

#include "paddle-mlir/Format/Output.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

#include <atomic>
#include <csignal>
#include <mutex>
#include <random>

using namespace mlir;
using namespace mlir::paddle;
namespace fs = llvm::sys::fs;

namespace {
/// While one lives, a signal to stop waits. A program without its weights, or a
/// library without its header, would be worse than either version.
class DeferredSignals {
public:
  DeferredSignals() {
    struct sigaction note = {};
    note.sa_handler = [](int signal) { pending = signal; };
    note.sa_flags = SA_RESTART;
    for (auto [signal, action] : llvm::zip_equal(signals, saved))
      sigaction(signal, &note, &action);
  }
  ~DeferredSignals() {
    for (auto [signal, action] : llvm::zip_equal(signals, saved))
      sigaction(signal, &action, nullptr);
    if (int signal = pending.exchange(0))
      std::raise(signal);
  }

private:
  static constexpr std::array signals = {SIGHUP, SIGINT, SIGTERM};
  static inline std::mutex mutex;
  static inline std::atomic<int> pending;

  std::scoped_lock<std::mutex> lock{mutex};
  std::array<struct sigaction, signals.size()> saved = {};
};
} // namespace

static bool watchesSignals = false;

void paddle::removeTemporariesOnSignal() { watchesSignals = true; }

static bool isStream(StringRef path) {
  return path == "-" || path == "/dev/stdout" || path == "/dev/stderr" ||
         path.starts_with("/dev/fd/") || path.starts_with("/proc/") ||
         (fs::exists(path) && !fs::is_regular_file(path));
}

static llvm::Error writeTo(StringRef name, fs::CreationDisposition disposition,
                           const OutputFile &file) {
  std::error_code code;
  llvm::raw_fd_ostream stream(name, code, disposition);
  if (code)
    return llvm::createFileError(file.path, code);
  // Before any byte is in it, since the earlier file may be private.
  if (auto earlier = fs::getPermissions(file.path);
      earlier && name != file.path)
    std::ignore = fs::setPermissions(name, *earlier & fs::all_all);
  llvm::Error error = file.write(stream);
  name == "-" ? stream.flush() : stream.close();
  code = stream.error();
  stream.clear_error();
  if (error || !code)
    return error;
  return llvm::createFileError(file.path, code);
}

llvm::Error paddle::writeFiles(ArrayRef<OutputFile> files) {
  SmallVector<std::pair<SmallString<128>, StringRef>> renames;
  llvm::scope_exit cleanUp([&] {
    for (StringRef temporary : llvm::make_first_range(renames)) {
      std::ignore = fs::remove(temporary);
      llvm::sys::DontRemoveFileOnSignal(temporary);
    }
  });
  for (const OutputFile &file : files) {
    if (isStream(file.path)) {
      if (llvm::Error error = writeTo(file.path, fs::CD_CreateAlways, file))
        return error;
      continue;
    }
    SmallString<128> temporary = llvm::sys::path::parent_path(file.path);
    std::random_device random;
    llvm::sys::path::append(temporary, ".paddle-mlir-" +
                                           llvm::utohexstr(random()) +
                                           llvm::utohexstr(random()) + ".tmp");
    if (watchesSignals)
      llvm::sys::RemoveFileOnSignal(temporary);
    renames.emplace_back(temporary, file.path);
    if (llvm::Error error = writeTo(temporary, fs::CD_CreateNew, file))
      return error;
  }
  DeferredSignals deferred;
  for (const auto &[temporary, path] : renames)
    if (std::error_code code = fs::rename(temporary, path))
      return llvm::createFileError(path, code);
  return llvm::Error::success();
}

llvm::Error paddle::writeFile(const Twine &path,
                              std::function<llvm::Error(raw_ostream &)> write) {
  return writeFiles(OutputFile{path.str(), std::move(write)});
}

llvm::Error paddle::writeFile(const Twine &path, StringRef bytes) {
  return writeFile(path, [&](raw_ostream &stream) {
    stream << bytes;
    return llvm::Error::success();
  });
}
