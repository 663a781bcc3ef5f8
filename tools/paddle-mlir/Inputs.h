// Inputs from files, or at random.

#ifndef PADDLE_MLIR_TOOLS_INPUTS_H
#define PADDLE_MLIR_TOOLS_INPUTS_H

#include "paddle-mlir/Dialect/HostTensor.h"
#include "paddle-mlir/Runtime/Executable.h"

#include "llvm/Support/Error.h"

namespace mlir::paddle {

/// A model's inputs, in its order.
class Inputs {
public:
  /// Reads each "name=file.npy". With `fillRandomly`, the others are seeded
  /// random values, which differ from one `draw` to the next. Of the `states`,
  /// those that no file gives start from zeros or empty.
  static llvm::Expected<Inputs> gather(MLIRContext *context,
                                       ArrayRef<runtime::Port> ports,
                                       ArrayRef<std::string> files,
                                       bool fillRandomly, unsigned draw = 0,
                                       ArrayRef<runtime::State> states = {});

  llvm::Expected<std::vector<runtime::Output>>
  run(const runtime::Executable &executable,
      std::vector<runtime::StepProfile> *profile = nullptr) const;

private:
  void add(const HostTensor &tensor);

  std::vector<std::shared_ptr<void>> memory;
  std::vector<runtime::Input> inputs;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_TOOLS_INPUTS_H
