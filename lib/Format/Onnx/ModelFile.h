// A parsed ONNX file whose weights stay where they were mapped.

#ifndef PADDLE_MLIR_LIB_FORMAT_ONNX_MODELFILE_H
#define PADDLE_MLIR_LIB_FORMAT_ONNX_MODELFILE_H

#include "paddle-mlir/Dialect/HostTensor.h"
#include "paddle-mlir/Format/MappedFile.h"

#include "Proto/Onnx.pb.h"

#include "llvm/ADT/StringMap.h"

namespace mlir::paddle {

namespace onnx_file = ::paddle_mlir::onnx_file;

// What the reader leaves in attributes for the writer alone.

/// On the module: the versions of the other operator sets, by domain.
inline constexpr StringLiteral domainsAttrName = "onnx.domains";
/// On the module: the file does not import the default domain.
inline constexpr StringLiteral noDefaultDomainAttrName =
    "onnx.no_default_domain";
/// On the module: pairs of key and value.
inline constexpr StringLiteral metadataAttrName = "onnx.metadata";
inline constexpr StringLiteral producerAttrName = "onnx.producer";
inline constexpr StringLiteral irVersionAttrName = "onnx.ir_version";
/// On the function.
inline constexpr StringLiteral graphNameAttrName = "onnx.graph_name";
/// On the module, the function or a port: the encoded fields that we do not
/// interpret, such as doc strings.
inline constexpr StringLiteral otherFieldsAttrName = "onnx.other_fields";
/// On a port: its encoded type, if that is not a tensor of one of ours.
inline constexpr StringLiteral typeAttrName = "onnx.type";

/// On an output: its declared sizes, with -1 for an open one. They may say more
/// than inference finds. On an `onnx.node`: a list of those, by result.
inline constexpr StringLiteral sizesAttrName = "onnx.sizes";

// A node's attribute that MLIR has no kind for is a dictionary: either the
// encoded `attribute`, or an encoded `tensor` with any raw bytes as `data`.
inline constexpr StringLiteral attributeKey = "attribute", tensorKey = "tensor",
                               dataKey = "data";

inline bool isDefaultDomain(StringRef domain) {
  return domain.empty() || domain == "ai.onnx";
}

/// The version of a domain that a model uses but does not import. onnxruntime
/// takes the newest that it knows.
inline int64_t getImpliedVersion(StringRef domain) {
  return domain == "ai.onnx.ml" ? 5 : 1;
}

class OnnxModelFile {
public:
  /// With `contents`, which it copies, `path` is only a name for messages.
  llvm::Error open(StringRef path, std::optional<StringRef> contents = {});
  const onnx_file::Model &getModel() const { return model; }
  onnx_file::Graph &getMutableGraph() { return *model.mutable_graph(); }
  /// `tensor` must be part of the model.
  llvm::Expected<HostTensor> readTensor(MLIRContext *context,
                                        const onnx_file::Tensor &tensor);

  /// The `raw_data` or external data of a tensor of any type, as a vector of
  /// bytes. Nothing if its elements are in a typed list.
  llvm::Expected<std::optional<HostTensor>>
  readBytes(MLIRContext *context, const onnx_file::Tensor &tensor);

  /// With zeros in the places that it does not list.
  llvm::Expected<HostTensor> readSparse(MLIRContext *context,
                                        const onnx_file::SparseTensor &sparse);

  /// Whether two initializers are stored alike.
  bool areEqual(const onnx_file::Tensor &a, const onnx_file::Tensor &b) const;

private:
  bool parseGraph(StringRef bytes);
  llvm::Expected<std::pair<StringRef, MappedFile>>
  findExternalData(const onnx_file::Tensor &tensor,
                   std::optional<uint64_t> size);

  MappedFile file;
  bool hasFolder = true;
  onnx_file::Model model;
  /// The `raw_data` of the main graph's initializers, which is never copied.
  DenseMap<const onnx_file::Tensor *, StringRef> rawData;
  llvm::StringMap<MappedFile> externalFiles;
  /// The SHA-1 of each external file that a tensor states one for.
  llvm::StringMap<std::string> digests;
  /// What the sparse tensors so far take in memory.
  int64_t sparseBytes = 0;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_FORMAT_ONNX_MODELFILE_H
