// `run`: outputs to the terminal or to files.

#include "../Progress.h"
#include "Commands.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Driver/Verify.h"
#include "paddle-mlir/Format/Npy.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace mlir::paddle;

/// A tensor's name may hold slashes, and two may differ only in those.
static std::string makeFileName(std::string name, llvm::StringSet<> &taken) {
  std::ranges::replace_if(
      name, [](unsigned char c) { return c == '/' || c == '\\' || c < ' '; },
      '_');
  // A file's name has at most 255 bytes. The cut splits no character of UTF-8.
  size_t length = std::min<size_t>(name.size(), 240);
  while (length > 0 && (name[length] & 0xC0) == 0x80)
    --length;
  name.resize(length);
  std::string result = name + ".npy";
  for (int copy = 2; !taken.insert(result).second; ++copy)
    result = name + "_" + std::to_string(copy) + ".npy";
  return result;
}

llvm::Error paddle::runOnce(MLIRContext *context,
                            const runtime::Executable &executable,
                            const Inputs &inputs, StringRef folder) {
  llvm::Expected<std::vector<runtime::Output>> outputs =
      withProgress("Running", nullptr, [&] { return inputs.run(executable); });
  if (!outputs)
    return outputs.takeError();
  if (std::error_code code = folder.empty()
                                 ? std::error_code()
                                 : llvm::sys::fs::create_directories(folder))
    return refuse("cannot create '" + folder + "': " + code.message());

  llvm::StringSet<> taken;
  for (auto [port, output] :
       llvm::zip_equal(executable.getDescription().outputs, *outputs)) {
    HostTensor tensor = toHostTensor(output, getDtype(context, port.dtype));
    llvm::outs() << port.name << ": " << port.dtype << " "
                 << describeShape(output.shape);
    if (folder.empty()) {
      constexpr int64_t shown = 6;
      for (int64_t i = 0; i < std::min(tensor.size(), shown); ++i)
        llvm::outs() << (i == 0 ? " = " : ", ")
                     << llvm::format("%g", tensor.getReal(i));
      llvm::outs() << (tensor.size() > shown ? ", ...\n" : "\n");
      continue;
    }
    std::string path = (folder + "/" + makeFileName(port.name, taken)).str();
    llvm::outs() << " -> " << path << "\n";
    if (llvm::Error error = writeNpy(tensor, path))
      return refuse("cannot write " + llvm::toString(std::move(error)));
  }
  return llvm::Error::success();
}
