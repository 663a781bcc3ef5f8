// A loaded model: what the tools and the Python package call.

#ifndef PADDLE_MLIR_DRIVER_MODEL_H
#define PADDLE_MLIR_DRIVER_MODEL_H

#include "paddle-mlir/Driver/Load.h"
#include "paddle-mlir/Format/Paddle/Export.h"
#include "paddle-mlir/Rewrite/Settings.h"
#include "paddle-mlir/Runtime/Executable.h"

#include "llvm/Support/Error.h"

#include <map>

namespace mlir {
class PassManager;
} // namespace mlir

namespace mlir::paddle {

class HostTensor;
class Inspection;
class PatternSet;
struct CheckOptions;
struct PatternCheck;
struct PatternReport;

/// The forms that a model goes through, in order.
enum class ModelForm : uint8_t {
  AsLoaded,
  /// In the paddle dialect, with its constants folded.
  Converted,
  Fused
};

struct CompileOptions {
  /// Each as "x=1x3x640x640".
  std::vector<std::string> shapes;
  int threads = 1;
  /// LLVM's names of one or more processors, with commas between them; by
  /// default this machine's.
  std::string cpu;
  /// Off, nothing is fused and every op takes the plain linalg route.
  bool optimize = true;
  /// The inputs with a default that stay inputs. The others become constants.
  std::vector<std::string> overridden = {};
  /// Off, 3x3 convolutions take the direct sum, which is slower and more exact.
  bool winograd = true;
  /// Sees the passes before they run, to have them timed or their IR printed.
  std::function<LogicalResult(PassManager &)> instrument = {};
  /// "f32", or "bf16" to let products round their operands.
  std::string precision = "f32";
  /// Each as "past=present": that output feeds that input on a session's next
  /// run.
  std::vector<std::string> state = {};
};

/// For ONNX files.
struct SaveOptions {
  /// By default the source's, or else the lowest that serves.
  int64_t opset = 0;
  /// Puts the weights in a second file even if one could hold them.
  bool externalData = false;
};

/// "paddle.relu". An op that no dialect has goes by its name in the file.
std::string getCountedName(Operation *op);

/// Each error holds the diagnostics as its text. A model that a step refuses
/// stays as it was. One thread at a time may use a model.
class Model {
public:
  static llvm::Expected<std::unique_ptr<Model>>
  load(StringRef path, const PaddleImportOptions &options = {},
       ModelFormat format = ModelFormat::ByName);

  /// Copies and reads what `toBytecode` wrote.
  static llvm::Expected<std::unique_ptr<Model>> fromBytecode(StringRef bytes);

  /// Copies and reads the contents of an ONNX file.
  static llvm::Expected<std::unique_ptr<Model>> fromOnnx(StringRef bytes);

  /// A model with an empty module.
  static std::unique_ptr<Model> create();

  llvm::Error setShapes(ArrayRef<std::string> shapes);
  /// Fixes sizes by their names, each as "batch=1", on every input.
  llvm::Error setDims(ArrayRef<std::string> dims);
  /// Replaces an input with a constant.
  llvm::Error setConstant(StringRef input, const HostTensor &value);
  llvm::Error optimize();
  /// Takes a pipeline such as "fuse-gelu,cse".
  llvm::Error runPasses(StringRef pipeline);
  /// Offers the model to the patterns of `.pdll` or `.pdl` files in each of its
  /// forms up to `last`. It is left fused only if a pattern applied to that
  /// form.
  llvm::Error applyPatterns(ArrayRef<std::string> files,
                            ModelForm last = ModelForm::Fused);
  /// The same for the patterns that `add` puts into a set.
  llvm::Error applyPatterns(function_ref<LogicalResult(PatternSet &)> add,
                            ModelForm last);
  /// A copy in one of its forms, to be looked at. The model must outlive it.
  llvm::Expected<std::unique_ptr<Inspection>> inspect(ModelForm form) const;
  /// Has `patterns`, which `add` fills, match in a copy. See
  /// `PatternSet::find`.
  llvm::Error find(Inspection &copy,
                   function_ref<LogicalResult(PatternSet &)> add) const;
  /// A new model that computes the tensors called `outputs` from those called
  /// `inputs`, and from whichever of this one's inputs it still needs. No
  /// `outputs` stands for this one's.
  llvm::Expected<std::unique_ptr<Model>>
  cut(ArrayRef<std::string> inputs, ArrayRef<std::string> outputs) const;
  /// Takes a copy of what `toBytecode` wrote as its module.
  llvm::Error restore(StringRef bytes);
  /// Hold for all later steps. Their reports come as warnings.
  EngineSettings &getEngineSettings();
  /// Checks the patterns that `add` adds, or if that is null the built-in ones.
  /// The model only lends its context. An error if they cannot be loaded.
  llvm::Error checkPatterns(function_ref<LogicalResult(PatternSet &)> add,
                            const CheckOptions &options,
                            function_ref<void(const PatternCheck &)> report);
  /// Optimizes and compiles a copy. The result outlives the model. `source` may
  /// be a clone of the module as it was earlier. The compile cache serves
  /// unless the options or the engine's settings ask to watch the passes.
  llvm::Expected<std::shared_ptr<const runtime::Executable>>
  compile(const CompileOptions &options, ModuleOp source = {});
  /// Compiles a copy to a `.so` or an `.o` file, with a C header beside it.
  llvm::Error compileToFile(const CompileOptions &options, StringRef path);
  /// The names of the inputs that have an attribute, such as "onnx.default".
  std::vector<std::string> findInputs(StringRef attribute) const;

  std::map<std::string, int64_t> countOps() const;
  /// Without the weights' data and the locations.
  std::string str() const;
  /// Writes the format that the extension names.
  llvm::Error save(StringRef path, const SaveOptions &options = {}) const;
  llvm::Error saveOnnx(StringRef path, const SaveOptions &options = {}) const;
  /// Also writes the weights, as a `.pdiparams` file.
  llvm::Error savePaddle(StringRef path, PaddleFormat format) const;
  /// Writes a `paddle.nn.Layer`, and beside it a `.pdparams` file.
  llvm::Error savePython(StringRef path) const;
  /// Writes MLIR text, with weights and locations. "-" is standard output.
  llvm::Error saveText(StringRef path) const;
  /// Writes the bytes of a `.mlirbc` file.
  llvm::Error toBytecode(raw_ostream &stream) const;

  ModuleOp getModule() const { return *module; }
  /// The warnings since the last call.
  std::vector<std::string> takeWarnings() {
    return std::exchange(warnings, {});
  }

private:
  Model();
  llvm::Error takeErrors() const;
  llvm::Error applyBesideFusions(const PatternSet &patterns,
                                 OwningOpRef<ModuleOp> &converted,
                                 PatternReport &report);
  llvm::Expected<OwningOpRef<ModuleOp>> lower(const CompileOptions &options,
                                              ModuleOp source);
  llvm::Expected<OwningOpRef<ModuleOp>>
  runOnCopy(function_ref<LogicalResult(PassManager &)> build,
            ModuleOp source = {}) const;

  MLIRContext context;
  OwningOpRef<ModuleOp> module;
  mutable std::vector<std::string> errors, warnings;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DRIVER_MODEL_H
