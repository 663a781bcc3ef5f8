// The libFuzzer entry points. `--reader=NAME` chooses the target.

#include "Format/Paddle/Parameters.h"
#include "Mutate.h"
#include "paddle-mlir/Format/Npy.h"
#include "paddle-mlir/Format/Onnx/Export.h"
#include "paddle-mlir/Format/Onnx/Import.h"
#include "paddle-mlir/Format/Paddle/Import.h"

#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <unistd.h>

using namespace mlir;
using namespace mlir::paddle;

/// A context only grows, and takes longer to make than most inputs to read.
constexpr int inputsPerContext = 500;

static std::string lastError;

static void require(bool holds, const Twine &what) {
  if (holds)
    return;
  llvm::errs() << "FINDING: " << what << ": " << lastError << "\n";
  std::abort();
}

/// A reader gives valid IR or says why not.
static void checkModule(ModuleOp module) {
  if (module)
    require(succeeded(verify(module)), "the module is invalid");
  else
    require(!lastError.empty(), "the refusal has no message");
}

static void touch(const HostTensor &tensor) {
  std::vector<char> copy(tensor.size() *
                         getByteWidth(tensor.getType().getElementType()));
  tensor.copyTo(copy.data());
  tensor.toAttribute("weight");
}

static void readProgram(MLIRContext *context, StringRef path) {
  checkModule(*importPaddle(context, path, {.forInspection = true}));
}

static void readOnnx(MLIRContext *context, StringRef path) {
  OwningOpRef<ModuleOp> module = importOnnx(context, path);
  checkModule(*module);
  if (module)
    std::ignore = exportOnnx(*module, "/dev/null");
}

static void readParameters(MLIRContext *context, StringRef path) {
  Builder b(context);
  constexpr int64_t any = ShapedType::kDynamic;
  ParameterTypes declared = {
      {"a", RankedTensorType::get({any, any}, b.getF32Type())},
      {"b", RankedTensorType::get({any}, b.getI1Type())},
      {"c", RankedTensorType::get({}, b.getI64Type())}};
  if (auto read =
          llvm::expectedToOptional(readCombinedParameters(path, declared)))
    llvm::for_each(llvm::make_second_range(*read), touch);
}

static void readArray(MLIRContext *context, StringRef path) {
  if (auto read = llvm::expectedToOptional(readNpy(context, path)))
    touch(*read);
}

namespace {
struct Target {
  StringRef name, file;
  void (*read)(MLIRContext *, StringRef path);
  std::optional<std::string> (*mutate)(StringRef, fuzz::Random &) = nullptr;
};
} // namespace

constexpr Target targets[] = {
    {"program", ".pdmodel", readProgram, fuzz::mutateProtobuf},
    {"parameters", ".pdiparams", readParameters},
    {"pir", ".json", readProgram, fuzz::mutateJson},
    {"onnx", ".onnx", readOnnx, fuzz::mutateProtobuf},
    {"npy", ".npy", readArray}};
static const Target *target;

// NOLINTBEGIN(readability-identifier-naming): libFuzzer names these.
extern "C" {

/// LLVM's allocators poison memory in inline code, which Debian's libraries do
/// not undo.
const char *__asan_default_options() {
  return "allow_user_poisoning=0:detect_container_overflow=0";
}
const char *__ubsan_default_options() { return "print_stacktrace=1"; }

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t limit);

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  for (StringRef argument : ArrayRef(*argv, *argc))
    for (const Target &candidate : targets)
      if (argument == "--reader=" + candidate.name.str())
        target = &candidate;
  if (target)
    return 0;
  llvm::errs() << "give --reader=program, parameters, pir, onnx or npy\n";
  std::exit(1);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t limit,
                               unsigned seed) {
  fuzz::Random random(seed);
  std::optional<std::string> changed;
  if (target->mutate && random() % 8 != 0)
    changed = target->mutate(llvm::toStringRef(ArrayRef(data, size)), random);
  if (!changed || changed->size() > limit)
    return LLVMFuzzerMutate(data, size, limit);
  llvm::copy(*changed, data);
  return changed->size();
}

/// The readers take paths, so each input becomes a file in the current folder.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static std::unique_ptr<MLIRContext> context;
  static int count = 0;
  if (count++ % inputsPerContext == 0) {
    context = std::make_unique<MLIRContext>(MLIRContext::Threading::DISABLED);
    context->printOpOnDiagnostic(false);
    context->getDiagEngine().registerHandler([](Diagnostic &diagnostic) {
      if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
        lastError = diagnostic.str();
    });
  }
  std::string path = "input-" + std::to_string(getpid()) + target->file.str();
  std::error_code code;
  llvm::raw_fd_ostream(path, code) << llvm::toStringRef(ArrayRef(data, size));
  require(!code, "cannot write " + path);
  lastError.clear();
  target->read(context.get(), path);
  std::ignore = llvm::sys::fs::remove(path);
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
