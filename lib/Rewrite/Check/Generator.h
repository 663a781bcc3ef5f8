// Builds a graph that has the ops of a pattern's match.
//
// The root is asked for a result of some shape. Each op turns what it is asked
// for into wishes for its operands, builds the deepest of those first, and fits
// the rest and its attributes to what it got. A wish is not binding, and the
// graph may be invalid or fail a constraint: the search then tries other
// choices.

#ifndef PADDLE_MLIR_LIB_REWRITE_CHECK_GENERATOR_H
#define PADDLE_MLIR_LIB_REWRITE_CHECK_GENERATOR_H

#include "Choices.h"
#include "Hints.h"

#include "llvm/ADT/StringSet.h"

namespace mlir::paddle {

/// What an op would like an operand to be.
struct Wish {
  Sizes shape;
  Type type;
  bool isPositive = false;
  /// For sizes, axes and bounds, which are then constant.
  std::optional<Sizes> elements = {};
  /// Whether the op does not broadcast it, so that a number needs this shape.
  bool isExact = false;

  Wish as(Sizes other) const { return {std::move(other), type}; }
  Wish as(Type other) const { return {shape, other}; }
  Wish exactly(Sizes other) const {
    return {std::move(other), type, false, {}, true};
  }
  Wish positive() const { return {shape, type, true, {}, isExact}; }
};

class Generator {
public:
  Generator(const LoadedPattern &pattern, const Hints &hints, Choices &choices,
            TypedGraph &graph);

  /// Returns the op for the pattern's root, or null if the graph is invalid.
  Operation *run();

  /// A decision at the part of the pattern that is being built.
  unsigned pick(StringRef about, unsigned count, uint64_t index = 0);
  template <typename T>
  T oneOf(StringRef about, std::initializer_list<T> items, uint64_t index = 0) {
    return items.begin()[pick(about, items.size(), index)];
  }
  int64_t pickSize(StringRef about, uint64_t index = 0);
  double pickNumber(StringRef about, double usual);
  Type pickType(StringRef about, Type usual);
  /// One that broadcasts with `shape`, and most often that itself.
  Sizes pickBroadcast(const Sizes &shape, uint64_t index);
  /// Builds the leading operand of an op that broadcasts, and returns the shape
  /// that the others are to fit. Now and then the leader has a size of 1 there,
  /// so that the others enlarge it.
  Wish buildLeader(const Wish &wish, function_ref<Wish(const Wish &)> build);

  /// Null if it cannot be built. `item` counts the values of a range.
  Value build(Value variable, const Wish &wish, unsigned item = 0);
  Value buildLeaf(const Hint &hint, Wish wish);
  Operation *create(NewOp op);

  /// The shapes so far, which a later tensor may share.
  SmallVector<Sizes> seen;
  /// The shapes that the tensors had before any size was made dynamic.
  DenseMap<Value, ArrayRef<int64_t>> staticShapes;
  Type elementType;
  OwningOpRef<ModuleOp> module;
  func::FuncOp function;
  /// How many of the pattern's ops were built.
  unsigned progress = 0;
  bool hasNonFiniteWeights = false;

private:
  friend class Draft;
  unsigned pick(StringRef about, unsigned count, uint64_t index,
                Choices::Role role);
  Value buildTensor(const HostTensor &tensor);
  Value buildOpen(Value variable, const Wish &wish, unsigned item);
  Value buildConstant(const Hint &hint, const Wish &wish);
  Value buildNumber(double number, const Wish &wish);
  Operation *buildOp(pdl::OperationOp op, const Wish &wish);
  bool makeDynamic();
  /// In QuantizedOps.cpp.
  Value buildQuantizedMatrix(const Wish &wish);

  // In Spellings.cpp.
  Value buildTerm(pdl::OperationOp term, const Wish &wish);
  Value spellPower(pdl::OperationOp term, const Wish &wish);
  Value spellWithNumber(StringRef kind, Value x, double number, bool isFirst);
  Value spell(StringRef name, ArrayRef<Value> operands,
              ArrayRef<NamedAttribute> attributes = {});
  double getNumberOf(pdl::OperationOp term, double usual);

  const LoadedPattern &pattern;
  const Hints &hints;
  Choices &choices;
  TypedGraph &graph;
  OpBuilder builder;
  GraphBuilder b;
  PassState pass;
  Bindings bindings;
  /// The variable that is being built, and its round in a `ForEach`.
  uint64_t site = 0, round = 0;
  /// If not 0, most free axes have this size. The engine's type check then
  /// cannot save a pattern that takes one axis for another.
  int64_t commonSize = 0;
  /// Whether all parts of the pattern make the same decisions, as the parallel
  /// branches of a model do.
  bool isSymmetric = false;
  /// The results of the pattern's ops.
  SmallVector<Value> results;
};

/// An op of the pattern whose operands and attributes are being chosen.
class Draft {
public:
  Draft(Generator &generator, pdl::OperationOp op, Wish wish);
  Operation *finish();

  /// Must come first. Decides how many operands ranges and lists stand for.
  void takes(unsigned least, unsigned most);
  size_t size() const { return slots.size(); }
  bool has(unsigned i) const { return i < size() && !slots[i].isLeftOut; }
  /// Whether operand `i` is harder to fit to a wish than operand `j`.
  bool leads(unsigned i, unsigned j) const;
  /// Whether a wish for the operand will come true.
  bool isFree(unsigned i) const;
  /// Builds the operand unless that is done, and returns what it is.
  Wish operand(unsigned i, const Wish &wanted);
  /// The same for a list of integers.
  Sizes list(unsigned i, const Sizes &wanted);
  /// For an input of a node, if the pattern leaves that open.
  void leaveOut(unsigned i);
  /// Builds the operands from `first` on so that they broadcast.
  void broadcast(const Wish &wanted, unsigned first = 0);

  bool declares(StringRef key) const;
  /// Sets an attribute, unless the pattern has a say in it. Returns its value.
  Sizes set(StringRef key, const Sizes &value);
  int64_t set(StringRef key, int64_t value);
  /// The same for one that may be left out, and is then `usual`.
  Sizes offer(StringRef key, const Sizes &value, const Sizes &usual);
  int64_t offer(StringRef key, int64_t value, int64_t usual);
  /// Leaves out an attribute that an operand stands for.
  void omit(StringRef key) { settled.insert(key); }
  /// What the pattern says that a list is.
  std::optional<Sizes> getFixed(StringRef key) const {
    return toIntegers(attributes.get(key));
  }

  Generator &g;
  /// As "paddle.relu", and as "relu".
  std::string name;
  StringRef type;
  bool isNode;
  Wish wish;
  NamedAttrList attributes;
  unsigned results = 1;

private:
  struct Slot {
    Value variable;
    unsigned item = 0;
    /// The `ForEach` that it is an operand of.
    pdl::OperationOp each = {};
    bool isLeftOut = false;
    Value value = {};
  };
  void addSlots(Value variable, unsigned count, unsigned least);
  bool isMentioned(StringRef key) const;
  bool isOpen(StringRef key) const;
  /// In Attributes.cpp.
  void fillAttributes();
  Attribute drawAttribute(StringRef key, Attribute usual);

  pdl::OperationOp op;
  SmallVector<Slot> slots;
  llvm::StringSet<> settled;
  bool hasFailed = false;
};

/// Each chooses the operands of the ops that it knows, and else returns false.
bool draftShapeOp(Draft &draft);
bool draftIndexOp(Draft &draft);
bool draftLayer(Draft &draft);
bool draftQuantizedOp(Draft &draft);
void draftAnyOp(Draft &draft);

/// `shape` without leading axes, or with more of them, as the bounds demand.
Sizes fitRank(Draft &draft, Sizes shape, size_t least, size_t most = 8);
/// An axis as it may be written: the last by default, and from either end.
int64_t pickAxis(Draft &draft, size_t rank, StringRef about = "axis");
/// From the front. An axis that is out of range gives 0.
size_t resolve(int64_t axis, size_t rank);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_REWRITE_CHECK_GENERATOR_H
