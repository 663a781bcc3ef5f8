// Finds the ways in which one pattern matches one op.

#ifndef PADDLE_MLIR_LIB_REWRITE_MATCHER_H
#define PADDLE_MLIR_LIB_REWRITE_MATCHER_H

#include "Pattern.h"
#include "paddle-mlir/Dialect/ShapeAnalysis.h"

#include <cmath>

namespace mlir::paddle {

/// Each step tries its alternatives and calls `next` for those that fit. It
/// returns true as soon as `next` does, and otherwise undoes its bindings.
class Matcher {
public:
  Matcher(const LoadedPattern &pattern, TypedGraph &graph, PassState &pass)
      : pattern(pattern), graph(graph), shapes(graph.getShapes()), pass(pass) {}

  /// Offers each match to `accept` until that returns true.
  bool match(Operation *root, function_ref<bool(const Bindings &)> accept);

  /// How far a match may be off. Above 0, near misses are offered too, each
  /// with its `faults`.
  double reach = 0;
  SmallVector<Fault> faults;
  /// Whether a near miss may also have another root, and lack whole parts.
  bool isLenient = false;
  /// How many more differences may be tried, which bounds the search.
  unsigned attempts = 20000;

private:
  using Next = function_ref<bool()>;
  /// The constant factor by which the IR exceeds a bare term.
  struct Scale {
    double value = 1;
    /// How many of the IR's constants it comes from, and the last of them.
    unsigned sources = 0;
    double literal = 1, exponent = 1;

    Scale times(double factor, double power) const {
      return factor == 1 ? *this
                         : Scale{value * std::pow(factor, power), sources + 1,
                                 factor, power};
    }
  };
  using NextScaled = function_ref<bool(Scale)>;
  struct Part;
  struct Cut;

  /// Goes on despite a difference, if it is within reach.
  bool tolerate(double distance, function_ref<std::string()> describe,
                Next next);
  bool bind(Value variable, const Binding &value, Next next,
            StringRef what = "");
  bool matchRoot(pdl::OperationOp expected, Operation *op, Next next);
  bool matchOp(pdl::OperationOp expected, Operation *op, Next next);
  bool matchAttributes(pdl::OperationOp expected, Operation *op,
                       size_t position, Next next);
  bool matchDefaults(pdl::OperationOp expected, Operation *op, Next next);
  bool matchTypes(ValueRange expected, TypeRange types, Next next);
  bool matchValue(Value expected, Value value, Next next);
  bool matchResult(Value expected, Value value, Next next);
  bool checkConstraints(size_t position, Next next);

  // In StructureMatcher.cpp.
  bool matchInputs(pdl::OperationOp expected, Operation *op, Next next);
  bool matchOperands(ValueRange expected, ArrayRef<Value> operands, Next next);
  bool matchRange(Value expected, ArrayRef<Value> operands, Next next);
  bool matchEach(pdl::OperationOp each, ArrayRef<Value> operands,
                 MutableArrayRef<Repeated> found, Next next);
  bool matchEither(pdl::OperationOp either, Value value, Next next);
  bool matchBranches(ArrayRef<Branch> branches, Block *block, Next next);
  /// Whether `variable` may stand for another number of operands than one.
  bool isFlexible(Value variable) const;

  // In TermMatcher.cpp.
  bool matchTerm(const Product &term, Value value, Next next);
  bool matchScalar(const Scalar &expected, Scale found, double scale,
                   bool isAddend, Next next);
  bool matchProduct(const Product &product, Value value, NextScaled next);
  bool cutProduct(Cut cut, const Product &product, NextScaled next);
  bool assignFactors(ArrayRef<Factor> factors, ArrayRef<Part> parts,
                     Scale scale, NextScaled next);
  bool cutSum(Cut cut, const Sum &sum, NextScaled next);
  bool assignTerms(const Sum &sum, size_t position, ArrayRef<Part> parts,
                   double constant, double scale, NextScaled next);
  std::optional<double> getScalar(Value value, bool mayBeInteger = false);
  bool isPlainArithmetic(Operation *op);

  const LoadedPattern &pattern;
  TypedGraph &graph;
  ShapeAnalysis &shapes;
  PassState &pass;
  Bindings bindings;
  /// The root's element type, which sets the precision that terms need.
  Type precision;
};

/// Whether terms can look through `op`.
bool isArithmetic(Operation *op);
/// Whether `op` has the name that `expected`, which is no term, asks for.
bool hasExpectedName(pdl::OperationOp expected, Operation *op);
/// What a variable passes to a constraint or a step of the rewrite. Nothing for
/// a result that its op does not have.
std::optional<Binding> getArgument(Value variable, const Bindings &bindings);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_REWRITE_MATCHER_H
