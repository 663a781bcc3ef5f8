// How each op of PIR corresponds to an op of a ProgramDesc.

#ifndef PADDLE_MLIR_LIB_FORMAT_PADDLE_PIROPS_H
#define PADDLE_MLIR_LIB_FORMAT_PADDLE_PIROPS_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <string>

namespace mlir::paddle {

class OpDesc;

struct PirOp {
  /// An operand or result. A ProgramDesc has it in a slot, an attribute or
  /// either.
  struct Port {
    StringRef slot, attribute;
    bool isList = false;

    /// Gives these variables to `op`, in the slot or else as the attribute.
    void setInput(OpDesc &op, ArrayRef<std::string> names) const;
  };
  struct Attribute {
    enum Kind : char {
      AsGiven = 0,
      /// Only a ProgramDesc has it.
      Dropped = 'x',
      DataType = 't',
      /// Only PIR has it.
      Place = 'p',
      IntArray = 'a',
      Long = 'l',
      Double = 'd',
      LongSinceVersion2 = 'L',
      DoubleSinceVersion4 = 'D',
    };
    StringRef name, legacyName;
    Kind kind = AsGiven;
  };

  StringRef name, legacyType;
  SmallVector<Port> operands, results;
  /// Those that are named or typed differently in the two formats.
  SmallVector<Attribute> attributes;

  /// What a ProgramDesc calls an attribute.
  StringRef getLegacyName(StringRef attribute) const;
};

/// Of the ops that share a legacy type, the one to write comes first.
ArrayRef<PirOp> getPirOps();
/// Null if there is none. An in-place op goes by the name of the plain one.
const PirOp *findPirOp(StringRef name);

/// "float32" for VarType::FP32, or "" if the type is unknown.
StringRef getPirDtypeName(int64_t dataType);
/// "0.t_f32" for VarType::FP32.
StringRef getPirTypeTag(int64_t dataType);
/// The VarType::Type with that name or tag, or -1.
int32_t findPirDataType(StringRef nameOrTag);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_FORMAT_PADDLE_PIROPS_H
