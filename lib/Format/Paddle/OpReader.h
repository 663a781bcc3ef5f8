// The importer's access to one op. It notes what is read, so that nothing in
// the file is passed over in silence.

#ifndef PADDLE_MLIR_LIB_FORMAT_PADDLE_OPREADER_H
#define PADDLE_MLIR_LIB_FORMAT_PADDLE_OPREADER_H

#include "paddle-mlir/Dialect/Paddle/Builders.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Dialect/Paddle/TensorArray.h"
#include "paddle-mlir/Format/Paddle/OpDesc.h"

#include "llvm/ADT/StringSet.h"

#include <functional>

namespace mlir::paddle {

/// An array's table is a variable of its own, named after the array.
inline std::string getTableName(StringRef array) {
  return (array + " table").str();
}

/// What surrounds the op in its program.
struct OpScope {
  /// Null if the variable has no value.
  function_ref<Value(const std::string &)> read;
  /// The variables that any op reads.
  const llvm::StringSet<> &used;
  /// The op's type, as the file spells it.
  StringRef name;
  /// Whether only elementwise ops stand between the op and the outputs.
  function_ref<bool()> feedsOnlyOutputs;
};

class OpReader : public GraphBuilder {
public:
  using Ints = SmallVector<int64_t>;

  OpReader(const GraphBuilder &builder, OpDesc desc, const OpScope &scope)
      : GraphBuilder(builder), scope(scope), desc(desc) {}

  /// The op's type in a ProgramDesc.
  StringRef getType() const { return desc.getType(); }
  /// Whether the slot holds any variable.
  bool has(StringRef slot) const;
  Expr input(StringRef slot);
  /// Null if the slot is empty.
  Expr optional(StringRef slot) { return has(slot) ? input(slot) : wrap({}); }
  Exprs inputs(StringRef slot);
  /// Like `inputs`, but an empty slot is an error, and gives one null.
  Exprs someInputs(StringRef slot);
  /// Both parts are null until something is written to the array.
  TensorArray inputArray(StringRef slot);

  // A parameter may be a tensor in one of `slots`, of which the first that is
  // filled counts, or an attribute, or a tensor that an attribute names.
  /// A list of sizes, as an i64 vector.
  Expr sizes(ArrayRef<StringRef> slots, StringRef attribute);
  /// A literal if it is constant, and else of rank 0.
  Expr number(ArrayRef<StringRef> slots, StringRef attribute, double fallback);
  /// Refuses a parameter that is not constant.
  Ints fixedInts(ArrayRef<StringRef> slots, StringRef attribute,
                 ArrayRef<int64_t> fallback = {});
  int64_t fixedInt(ArrayRef<StringRef> slots, StringRef attribute,
                   int64_t fallback);
  /// The elements of an integer vector: literals where they are constant.
  Exprs unpack(const Expr &vector);

  void output(StringRef slot, Value value) { outputs(slot, {wrap(value)}); }
  void outputs(StringRef slot, ArrayRef<Expr> values);
  /// Whether any op reads the slot's variables.
  bool wants(StringRef slot) const;
  /// Sets the slot if it is wanted.
  void sideOutput(StringRef slot, function_ref<Value()> build);
  int64_t countOutputs(StringRef slot) const;
  /// What the slot's array holds before the op writes to it.
  TensorArray overwrittenArray(StringRef slot);
  void outputArray(StringRef slot, const TensorArray &array);

  // Files differ in the width and kind of numbers, so these take any. The
  // fallback is the default of the ProgramDesc format.
  bool hasAttr(StringRef name) const { return desc.hasAttr(name); }
  int64_t getInt(StringRef name, int64_t fallback) {
    return fixedInt({}, name, fallback);
  }
  bool getBool(StringRef name, bool fallback) {
    return getInt(name, fallback) != 0;
  }
  double getReal(StringRef name, double fallback);
  std::string getString(StringRef name, StringRef fallback);
  Ints getInts(StringRef name, ArrayRef<int64_t> fallback = {}) {
    return fixedInts({}, name, fallback);
  }
  SmallVector<double> getReals(StringRef name, ArrayRef<StringRef> slots = {});
  /// The tensor that an op holds in `values` or in a list named for its type.
  Expr getValues(ArrayRef<int64_t> shape, Type type);
  /// `fallback` if the attribute is absent or -1.
  Type getDtype(StringRef name, Type fallback = {});
  /// Refuses any other value.
  void expect(StringRef name, double value);
  /// Marks attributes and slots that cannot change the result.
  void ignore(ArrayRef<StringRef> names);

  /// Refuses a form of the op that is valid in Paddle. Reading goes on, so that
  /// all that is unsupported gets named.
  Expr refuse(const Twine &what);
  /// Fails on a form that is not valid.
  Expr reject(const Twine &why) { return wrap(fail(scope.name + " " + why)); }
  /// Refuses any attribute, input or wanted output that was neither dealt with
  /// nor is known to be irrelevant.
  void checkAllRead();
  /// Empty if nothing was refused.
  std::string getRefusal() const;

  Expr wrap(Value value) { return {*this, value}; }
  Expr literal(double value) { return Expr::number(*this, value); }
  Expr iota(const Expr &count) { return Expr::iota(*this, count); }
  Type getI32() const { return getBuilder().getI32Type(); }
  Type getI64() const { return getBuilder().getI64Type(); }
  Type getF32() const { return getBuilder().getF32Type(); }
  Type getI1() const { return getBuilder().getI1Type(); }

  const llvm::StringMap<Value> &getResults() const { return results; }
  const OpScope &scope;

private:
  using Numbers = SmallVector<long double>;

  Expr read(const std::string &name);
  TensorArray readArray(ArrayRef<std::string> names);
  /// The tensors that give a parameter, if any do.
  Exprs takeTensors(ArrayRef<StringRef> slots, StringRef attribute);
  /// Nothing if the parameter is absent or refused.
  std::optional<Numbers> takeNumbers(ArrayRef<StringRef> slots,
                                     StringRef attribute);

  OpDesc desc;
  llvm::StringMap<Value> results;
  llvm::StringSet<> seen;
  std::vector<std::string> refusals;
};

/// An integer as a literal.
inline Expr whole(int64_t value) { return static_cast<double>(value); }

/// By the op's type in a ProgramDesc.
using OpImporters = llvm::StringMap<std::function<void(OpReader &)>>;
const OpImporters &getImporters();
void addElementwiseImporters(OpImporters &importers);
void addMathImporters(OpImporters &importers);
void addOrderImporters(OpImporters &importers);
void addLossImporters(OpImporters &importers);
void addFusedImporters(OpImporters &importers);
void addLayerImporters(OpImporters &importers);
void addQuantizeImporters(OpImporters &importers);
void addShapeImporters(OpImporters &importers);
void addCreationImporters(OpImporters &importers);
void addIndexImporters(OpImporters &importers);
void addWindowImporters(OpImporters &importers);
void addImageImporters(OpImporters &importers);
void addBoxImporters(OpImporters &importers);
void addNmsImporters(OpImporters &importers);
void addArrayImporters(OpImporters &importers);
void addRandomImporters(OpImporters &importers);

/// Runs `build` on `x` with its channels on axis 1, and gives the result the
/// layout that the attribute names.
Expr withChannelsFirst(OpReader &op, const Expr &x, StringRef formatAttr,
                       function_ref<Expr(const Expr &)> build);
/// The `shape` of an op that takes one size from its `Input`.
Expr readBatchShape(OpReader &op);
/// For each of `total` items that are listed image by image, its image.
Expr findImages(const Expr &counts, const Expr &total);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_FORMAT_PADDLE_OPREADER_H
