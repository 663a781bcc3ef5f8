// A parsed ONNX file whose weights stay where they were mapped.

#ifndef PADDLE_MLIR_LIB_FORMAT_ONNX_MODELFILE_H
#define PADDLE_MLIR_LIB_FORMAT_ONNX_MODELFILE_H

#include "paddle-mlir/Dialect/HostTensor.h"
#include "paddle-mlir/Format/MappedFile.h"

#include "Proto/Onnx.pb.h"

#include "llvm/ADT/StringMap.h"

namespace mlir::paddle {

namespace onnx_file = ::paddle_mlir::onnx_file;

class OnnxModelFile {
public:
  llvm::Error open(StringRef path);
  const onnx_file::Model &getModel() const { return model; }
  /// `tensor` must be part of the model.
  llvm::Expected<HostTensor> readTensor(MLIRContext *context,
                                        const onnx_file::Tensor &tensor);

private:
  bool parseGraph(StringRef bytes);
  llvm::Expected<std::pair<StringRef, MappedFile>>
  findExternalData(const onnx_file::Tensor &tensor, size_t size);

  MappedFile file;
  onnx_file::Model model;
  /// The `raw_data` of the main graph's initializers, which is never copied.
  DenseMap<const onnx_file::Tensor *, StringRef> rawData;
  llvm::StringMap<MappedFile> externalFiles;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_FORMAT_ONNX_MODELFILE_H
