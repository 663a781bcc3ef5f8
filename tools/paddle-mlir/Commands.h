// The subcommands of paddle-mlir.

#ifndef PADDLE_MLIR_TOOLS_COMMANDS_H
#define PADDLE_MLIR_TOOLS_COMMANDS_H

#include "Inputs.h"
#include "paddle-mlir/Driver/Model.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::paddle {

inline llvm::Error refuse(const Twine &message) {
  return llvm::createStringError("error: " + message);
}

/// Prints the remarks so far and then the warnings, each warning once. It is
/// called before each table.
void printWarnings(Model &model);

/// The module's function, or an error if it has no one function.
llvm::Expected<func::FuncOp> findFunction(const Model &model);

/// An error if the model holds anything that cannot be compiled.
llvm::Error printInfo(Model &model, bool asJson);

struct ConvertOptions {
  std::string path;
  SaveOptions save;
  std::vector<std::string> patterns;
  bool optimize;
  bool check;
  /// For the check, each as "name=file.npy".
  std::vector<std::string> inputs;
  int threads;
};
/// Rewrites and writes the model, and prints its op counts before and after.
llvm::Error convert(Model &model, const ConvertOptions &options);
/// Runs `source`, an earlier clone of the module of `model`, and `written` on
/// the same inputs. An error unless their outputs match.
llvm::Error checkConversion(Model &model, ModuleOp source, Model &written,
                            const ConvertOptions &options);
/// With progress. Does nothing if there are no files.
llvm::Error applyPatterns(Model &model, ArrayRef<std::string> files,
                          ModelForm last);
/// Prints a verdict for each pattern of the files, or for each built-in one.
llvm::Error checkPatterns(ArrayRef<std::string> files,
                          const CheckOptions &options);
/// The interpreter for `.py` files, which then finds our package.
llvm::Expected<std::string> findPython();

/// The largest difference over the largest ordinary value of `reference`. A
/// huge element, as of a mask, counts only for itself. It is
/// infinite if the types, an integer, a NaN or an infinity disagree.
double measureError(const HostTensor &reference, const HostTensor &other);
std::string describeMismatch(const HostTensor &reference,
                             const HostTensor &other, double error);
/// The outputs of a run, with progress that says `whose` model it is.
llvm::Expected<std::vector<HostTensor>>
runModel(MLIRContext *context, const runtime::Executable &executable,
         const Inputs &inputs, StringRef whose);
/// Prints how two models' outputs compare and how long each takes. An error
/// that names the first tensor that differs, unless the outputs match.
llvm::Error compareModels(Model &first, Model &second,
                          const CompileOptions &options,
                          ArrayRef<std::string> inputs);
/// Prints a pattern that matches all of `model`, and wraps it into one op.
llvm::Error printPattern(const Model &model, bool inPython);

/// Prints a summary of the outputs, and writes them to `folder` unless that is
/// empty.
llvm::Error runOnce(MLIRContext *context, const runtime::Executable &executable,
                    const Inputs &inputs, StringRef folder);
/// The seconds of each run, the shortest first. Adds to `steps` unless that is
/// null.
llvm::Expected<std::vector<double>>
timeRuns(const runtime::Executable &executable, const Inputs &inputs,
         double seconds, std::vector<runtime::StepProfile> *steps = nullptr);
llvm::Error bench(const runtime::Executable &executable, const Inputs &inputs,
                  double seconds, bool profile, int threads,
                  StringRef tracePath);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_TOOLS_COMMANDS_H
