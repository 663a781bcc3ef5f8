// `runtime.o` holds the runtime with the parts of the C++ library and the
// start-up files that it needs (see lib/Runtime/CMakeLists.txt). So all that
// the machine adds to a link is glibc's shared libraries, which it runs on.

#include "Link.h"
#include "paddle-mlir/Format/Output.h"
#include "paddle-mlir/Format/OwnFiles.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Program.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>

using namespace mlir;
using namespace mlir::paddle;

/// The file of a library that this process has loaded.
static std::string findLoaded(const char *name) {
  void *handle = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
  if (!handle)
    return name;
  link_map *map = nullptr;
  dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void *>(&map));
  std::string path = map->l_name;
  dlclose(handle);
  return path;
}

static Linked runLinker(Objects objects, ArrayRef<std::string> flags,
                        const std::string &folder) {
  std::string linker = getOwnFile("ld.lld"), output = folder + "/linked",
              log = folder + "/log", failure;
  std::vector<std::string> arguments = {"ld.lld", "-o", output};
  for (auto [i, object] : llvm::enumerate(objects))
    if (llvm::Error error = writeFile(
            arguments.emplace_back(llvm::formatv("{0}/{1}.o", folder, i)),
            object->getBuffer()))
      return error;
  objects.clear();
  llvm::append_range(arguments, flags);
  int status = llvm::sys::ExecuteAndWait(
      linker, llvm::to_vector_of<StringRef>(arguments), std::nullopt,
      {StringRef(), StringRef(log), StringRef(log)}, 0, 0, &failure);
  if (status < 0)
    return llvm::createStringError("cannot run '" + linker + "': " + failure);
  auto result = llvm::MemoryBuffer::getFile(status == 0 ? output : log);
  if (status != 0)
    return llvm::createStringError(
        "the linker failed\n" + (result ? (*result)->getBuffer().rtrim() : ""));
  return llvm::errorOrToExpected(std::move(result));
}

/// Its own names let two models live in one program. The common ones are for
/// `dlopen`.
Linked paddle::linkLibrary(Objects objects, StringRef name, StringRef prefix,
                           ArrayRef<StringRef> functions,
                           const std::string &folder) {
  std::vector<std::string> flags = {"-shared",
                                    "-Bsymbolic",
                                    "-znoexecstack",
                                    "--strip-all",
                                    "--gc-sections",
                                    "--eh-frame-hdr",
                                    "--no-undefined",
                                    "--version-script=" + folder + "/exports",
                                    "--soname=" + name.str(),
                                    getOwnFile("runtime.o"),
                                    getOwnFile("libgcc.a"),
                                    "--as-needed",
                                    findLoaded(LIBM_SO),
                                    findLoaded(LIBC_SO),
                                    findLoaded(LD_SO)};
  std::string exports;
  for (StringRef function : functions) {
    std::string common = "paddle_mlir_" + function.str(),
                own = (prefix + "_" + function).str();
    exports += llvm::formatv("{0}; {1}; ", common, own);
    if (own != common)
      flags.push_back(llvm::formatv("--defsym={0}={1}", own, common));
  }
  if (llvm::Error error = writeFile(folder + "/exports",
                                    "{ global: " + exports + "local: *; };"))
    return error;
  return runLinker(std::move(objects), flags, folder);
}

Linked paddle::mergeObjects(Objects objects, const std::string &folder) {
  if (objects.size() == 1)
    return std::move(objects.front());
  return runLinker(std::move(objects), {"--relocatable"}, folder);
}
