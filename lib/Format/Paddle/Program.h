// A Paddle program in memory. PIR is translated to and from the ops of a
// ProgramDesc, so that one importer and one exporter serve both formats.

#ifndef PADDLE_MLIR_LIB_FORMAT_PADDLE_PROGRAM_H
#define PADDLE_MLIR_LIB_FORMAT_PADDLE_PROGRAM_H

#include "paddle-mlir/Format/Paddle/OpDesc.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/JSON.h"

#include <optional>

namespace mlir::paddle {

/// The version that paddlepaddle 3.3 writes.
inline constexpr int64_t newestPirVersion = 4;

// Ops that only a translation from PIR holds. No op of Paddle's has a space.
/// Binds the variables of "Out" to the values of "X", all at once.
inline constexpr StringLiteral aliasOpType = "pir alias";
/// Runs the block "then" or "else", as "Cond" says.
inline constexpr StringLiteral ifOpType = "pir if";

/// On a module whose weights file was missing: the type of each weight in it.
inline constexpr StringLiteral absentWeightsAttrName = "paddle.absent_weights";

/// What an op was before its translation from PIR.
struct PirOrigin {
  /// An operand or result is a list of that many tensors, or one of these.
  enum : int8_t { Absent = -1, Single = -2 };

  /// As "1.conv2d".
  std::string name;
  std::string place;
  /// In JSON.
  std::string attributes = "[]";
  SmallVector<int64_t> operandGroups, resultGroups;
  std::vector<std::string> operands, results;
  /// Whether the translation is an op of a ProgramDesc.
  bool isKnown = false;

  /// The name without its dialect.
  StringRef getMnemonic() const { return StringRef(name).split('.').second; }
};

struct ProgramFile {
  proto::ProgramDesc desc;
  // Only for PIR.
  int64_t pirVersion = 0;
  DenseMap<const proto::OpDesc *, PirOrigin> origins;
};

llvm::Error readPir(StringRef text, ProgramFile &file);

/// Visits each name that an op reads, in slots and then in attributes.
void forEachInput(proto::OpDesc &op, function_ref<void(std::string &)> visit);
void forEachOutput(proto::OpDesc &op, function_ref<void(std::string &)> visit);
std::vector<std::string> getInputs(proto::OpDesc &op);
std::vector<std::string> getOutputs(proto::OpDesc &op);
/// The indices of the blocks that an op's attributes name.
SmallVector<int32_t> getSubBlocks(const proto::OpDesc &op);

/// The `source` of a `paddle.opaque` op, whose operands and results are the
/// variables in the order above.
struct OpSource {
  /// Set for an op of a ProgramDesc. Its variable names mean nothing.
  std::optional<proto::OpDesc> desc;

  // Otherwise an op of PIR.
  std::string name, attributes;
  int64_t version = 0;
  SmallVector<int64_t> operandGroups, resultGroups;

  DictionaryAttr encode(MLIRContext *context) const;
  /// Nothing unless `op` has a source that fits its operands and results.
  static std::optional<OpSource> decode(Operation *op);
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_FORMAT_PADDLE_PROGRAM_H
