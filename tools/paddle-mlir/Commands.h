// The subcommands of paddle-mlir.

#ifndef PADDLE_MLIR_TOOLS_COMMANDS_H
#define PADDLE_MLIR_TOOLS_COMMANDS_H

#include "paddle-mlir/Dialect/HostTensor.h"
#include "paddle-mlir/Driver/Model.h"

namespace mlir::paddle {

/// A model's inputs, in its order.
class Inputs {
public:
  /// Reads each "name=file.npy". With `fillRandomly`, the others are seeded
  /// random values.
  static llvm::Expected<Inputs> gather(MLIRContext *context,
                                       ArrayRef<runtime::Port> ports,
                                       ArrayRef<std::string> files,
                                       bool fillRandomly);

  llvm::Expected<std::vector<runtime::Output>>
  run(const runtime::Executable &executable,
      std::vector<runtime::StepProfile> *profile = nullptr) const;

private:
  void add(const HostTensor &tensor);

  std::vector<std::shared_ptr<void>> memory;
  std::vector<runtime::Input> inputs;
};

inline llvm::Error refuse(const Twine &message) {
  return llvm::createStringError("error: " + message);
}

/// An error if the model holds anything that cannot be compiled.
llvm::Error printInfo(Model &model);
/// Prints a summary of the outputs, and writes them to `folder` unless that is
/// empty.
llvm::Error runOnce(MLIRContext *context, const runtime::Executable &executable,
                    const Inputs &inputs, StringRef folder);
llvm::Error bench(const runtime::Executable &executable, const Inputs &inputs,
                  double seconds, bool profile, int threads);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_TOOLS_COMMANDS_H
