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

inline void printWarnings(Model &model) {
  for (const std::string &warning : model.takeWarnings())
    llvm::errs() << warning << "\n";
}

/// The module's function, or an error if it has no one function.
llvm::Expected<func::FuncOp> findFunction(const Model &model);

/// An error if the model holds anything that cannot be compiled.
llvm::Error printInfo(Model &model, bool asJson);
/// Writes a `.dot` file, or an `.svg` through Graphviz.
llvm::Error drawGraph(const Model &model, StringRef path);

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
llvm::Error applyPatterns(Model &model, ArrayRef<std::string> files);

/// Prints a summary of the outputs, and writes them to `folder` unless that is
/// empty.
llvm::Error runOnce(MLIRContext *context, const runtime::Executable &executable,
                    const Inputs &inputs, StringRef folder);
llvm::Error bench(const runtime::Executable &executable, const Inputs &inputs,
                  double seconds, bool profile, int threads);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_TOOLS_COMMANDS_H
