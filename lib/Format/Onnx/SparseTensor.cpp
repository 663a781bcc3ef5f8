#include "ModelFile.h"

using namespace mlir;
using namespace mlir::paddle;

/// For all of a model's, since a few bytes of a file can claim any size.
constexpr int64_t maxSparseBytes = int64_t{1} << 30;

llvm::Expected<HostTensor>
OnnxModelFile::readSparse(MLIRContext *context,
                          const onnx_file::SparseTensor &sparse) {
  llvm::Expected<HostTensor> values = readTensor(context, sparse.values());
  if (!values)
    return values.takeError();
  Type element = values->getType().getElementType();
  SmallVector<int64_t> shape(sparse.dims().begin(), sparse.dims().end());
  std::optional<int64_t> bytes = getByteSize(shape, element);
  sparseBytes += bytes.value_or(0);
  if (!bytes || sparseBytes > maxSparseBytes)
    return llvm::createStringError("its shape is invalid, or the model's "
                                   "sparse tensors would take more than 1 GiB");
  HostTensor dense(RankedTensorType::get(shape, element));
  if (values->size() == 0)
    return dense;

  llvm::Expected<HostTensor> indices = readTensor(context, sparse.indices());
  if (!indices)
    return indices.takeError();
  // A row-major position is a coordinate in the flattened tensor.
  if (indices->getType().getRank() == 1)
    shape = {dense.size()};
  if (!indices->getType().getElementType().isInteger() ||
      indices->size() != values->size() * std::ssize(shape))
    return llvm::createStringError("it needs one index for each value");
  for (int64_t value = 0, next = 0; value < values->size(); ++value) {
    int64_t position = 0;
    for (int64_t size : shape) {
      int64_t index = (*indices)[next++].integer;
      if (index < 0 || index >= size)
        return llvm::createStringError("its index " + Twine(index) +
                                       " is out of range");
      position = position * size + index;
    }
    dense.copy(position, *values, value);
  }
  return dense;
}
