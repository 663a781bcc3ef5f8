// A typed view of one op in a Paddle program.

#ifndef PADDLE_MLIR_FORMAT_PADDLE_OPDESC_H
#define PADDLE_MLIR_FORMAT_PADDLE_OPDESC_H

#include "Proto/Framework.pb.h"

#include "mlir/Support/LLVM.h"
#include "llvm/Support/Error.h"

#include <complex>
#include <string>
#include <variant>
#include <vector>

namespace mlir::paddle {

namespace proto = ::paddle_mlir::framework;

/// Holds nothing but a pointer to the message, so the two cannot disagree.
class OpDesc {
public:
  struct Block {
    int32_t index;
    bool operator==(const Block &) const = default;
  };
  struct Variable {
    std::string name;
    bool operator==(const Variable &) const = default;
  };
  using Scalar = std::variant<bool, int64_t, double, std::complex<double>>;

  /// The index of each alternative is its proto::AttrType.
  using Attr =
      std::variant<int32_t, float, std::string, std::vector<int32_t>,
                   std::vector<float>, std::vector<std::string>, bool,
                   std::vector<bool>, Block, int64_t, std::vector<Block>,
                   std::vector<int64_t>, std::vector<double>, Variable,
                   std::vector<Variable>, double, Scalar, std::vector<Scalar>>;

  explicit OpDesc(proto::OpDesc &message) : message(&message) {}

  StringRef getType() const { return message->type(); }
  void setType(StringRef type) { message->set_type(type.str()); }

  std::vector<std::string> getInputNames() const;
  std::vector<std::string> getOutputNames() const;
  bool hasInput(StringRef slot) const;
  bool hasOutput(StringRef slot) const;
  /// The variables in a slot.
  llvm::Expected<std::vector<std::string>> getInput(StringRef slot) const;
  llvm::Expected<std::vector<std::string>> getOutput(StringRef slot) const;
  void setInput(StringRef slot, ArrayRef<std::string> arguments);
  void setOutput(StringRef slot, ArrayRef<std::string> arguments);

  std::vector<std::string> getAttrNames() const;
  bool hasAttr(StringRef name) const;
  llvm::Expected<proto::AttrType> getAttrType(StringRef name) const;
  llvm::Expected<Attr> getAttr(StringRef name) const;
  /// An error unless the attribute has exactly the type `T`.
  template <typename T>
  llvm::Expected<T> getAttr(StringRef name) const {
    llvm::Expected<Attr> value = getAttr(name);
    if (!value)
      return value.takeError();
    if (T *typed = std::get_if<T>(&*value))
      return std::move(*typed);
    return makeTypeError(name, value->index(),
                         Attr(std::in_place_type<T>).index());
  }
  /// Replaces any earlier value, whatever its type.
  void setAttr(StringRef name, const Attr &value);
  void removeAttr(StringRef name);

private:
  llvm::Error makeTypeError(StringRef name, size_t found,
                            size_t expected) const;

  proto::OpDesc *message;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_FORMAT_PADDLE_OPDESC_H
