// Asks Z3 whether two programs agree for all values of their inputs.
//
// Each element becomes a term in SMT-LIB, over reals for floats and bit-vectors
// for integers. An op that moves elements moves their terms. Most elements of a
// tensor ask the same question but for the names of their variables, so those
// are renumbered and the answers kept.

#include "Refinement.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

#include <z3.h>

using namespace mlir;
using namespace mlir::paddle;

constexpr size_t maxTermLength = 20000;
/// In Z3's own steps, which unlike seconds are the same on every machine.
constexpr StringLiteral effort = "200000";

using Terms = std::vector<std::string>;

static std::string getSort(Type type) {
  if (isa<FloatType>(type))
    return "Real";
  return type.isInteger(1)
             ? "Bool"
             : "(_ BitVec " + std::to_string(type.getIntOrFloatBitWidth()) +
                   ")";
}

/// The fraction that `value` was rounded from, so that x / 6 is x * (1 / 6).
static std::string writeReal(double value) {
  if (!std::isfinite(value))
    return "";
  double size = std::abs(value);
  std::string text = llvm::formatv("{0}", llvm::format("%.60f", size));
  for (int divisor = 1; divisor <= 1000; ++divisor) {
    double whole = std::round(size * divisor);
    if (static_cast<float>(whole / divisor) == static_cast<float>(size)) {
      text =
          llvm::formatv("(/ {0} {1}.0)", llvm::format("%.1f", whole), divisor);
      break;
    }
  }
  return value < 0 ? "(- " + text + ")" : text;
}

static std::string writeLiteral(Number value, Type type) {
  if (isa<FloatType>(type))
    return writeReal(value.real);
  if (type.isInteger(1))
    return value.integer ? "true" : "false";
  unsigned width = type.getIntOrFloatBitWidth();
  return llvm::formatv("(_ bv{0} {1})",
                       value.integer & llvm::maskTrailingOnes<uint64_t>(width),
                       width);
}

static std::string writeConversion(const std::string &x, Type from, Type to) {
  if (isa<FloatType>(from) && isa<FloatType>(to))
    return x;
  if (from.isInteger(1))
    return "(ite " + x + " " + writeLiteral({1, 1}, to) + " " +
           writeLiteral({}, to) + ")";
  if (isa<FloatType>(from) || isa<FloatType>(to) || to.isInteger(1))
    return "";
  unsigned had = from.getIntOrFloatBitWidth(), has = to.getIntOrFloatBitWidth();
  if (has <= had)
    return llvm::formatv("((_ extract {0} 0) {1})", has - 1, x);
  return llvm::formatv("((_ {0}_extend {1}) {2})",
                       from.isUnsignedInteger() ? "zero" : "sign", has - had,
                       x);
}

/// "" for what has no encoding.
static std::string writeNode(const Formula::Node &node,
                             ArrayRef<std::string> x) {
  Type type = node.operands.back()->type;
  bool isReal = isa<FloatType>(type), isBool = type.isInteger(1),
       isUnsigned = type.isUnsignedInteger();
  auto call = [&](StringRef onReals, StringRef onBits,
                  StringRef onBools = "") -> std::string {
    StringRef name = isReal ? onReals : isBool ? onBools : onBits;
    return name.empty() ? ""
                        : ("(" + name + " " + llvm::join(x, " ") + ")").str();
  };
  switch (node.kind) {
  case Formula::Convert:
    return writeConversion(x[0], type, node.type);
  case Formula::Add:
    return call("+", "bvadd");
  case Formula::Subtract:
    return call("-", "bvsub");
  case Formula::Multiply:
    return call("*", "bvmul");
  case Formula::Divide:
    return call("quotient", isUnsigned ? "bvudiv" : "bvsdiv");
  case Formula::Less:
    return call("<", isUnsigned ? "bvult" : "bvslt");
  case Formula::Equal:
    return call("=", "=", "=");
  case Formula::And:
    return call("", "bvand", "and");
  case Formula::Or:
    return call("", "bvor", "or");
  case Formula::Xor:
    return call("", "bvxor", "xor");
  case Formula::Select:
    return call("ite", "ite", "ite");
  case Formula::Abs:
    if (isReal || isUnsigned)
      return isReal ? "(magnitude " + x[0] + ")" : x[0];
    return llvm::formatv("(ite (bvslt {0} {1}) (bvneg {0}) {0})", x[0],
                         writeLiteral({}, type));
  case Formula::Floor:
    return "(to_real (to_int " + x[0] + "))";
  case Formula::Pow:
    return call("power", "");
  default:
    // Of any other function, Z3 knows only that it is one.
    return isReal
               ? llvm::formatv("(opaque {0} {1} {2})",
                               static_cast<int>(node.kind), x.front(), x.back())
               : std::string();
  }
}

static bool encodeElementwise(Operation *op, DenseMap<Value, Terms> &known) {
  SmallVector<Formula> inputs;
  SmallVector<std::vector<int64_t>> sources;
  for (auto [i, operand] : llvm::enumerate(op->getOperands())) {
    std::optional<HostTensor> constant = HostTensor::get(operand);
    Type type = getElementTypeOrSelf(operand);
    inputs.push_back(constant && constant->isSplat()
                         ? Formula::literal((*constant)[0], type)
                         : Formula::input(i, type));
    sources.push_back(listSources(op, operand));
  }
  // The formula is written once, with a control character for each operand.
  auto text =
      applyFormula(op, inputs)
          .fold<std::string>([](const Formula::Node &node,
                                ArrayRef<std::string> x) -> std::string {
            if (node.kind == Formula::Input)
              return {static_cast<char>(1 + node.value.integer)};
            if (node.kind == Formula::Literal)
              return writeLiteral(node.value, node.type);
            return llvm::is_contained(x, "") ? "" : writeNode(node, x);
          });
  Terms terms(sources.front().size());
  for (auto [index, term] : llvm::enumerate(terms)) {
    for (char c : text) {
      if (c > static_cast<char>(inputs.size()))
        term += c;
      else
        term += known.at(op->getOperand(c - 1))[sources[c - 1][index]];
    }
    if (term.empty() || term.size() > maxTermLength)
      return false;
  }
  known[op->getResult(0)] = std::move(terms);
  return true;
}

static bool encodeMove(Operation *op, DenseMap<Value, Terms> &known,
                       ShapeAnalysis &shapes) {
  Terms terms;
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  if (auto pad = dyn_cast<PadOp>(op)) {
    Type element = type.getElementType();
    terms.assign(type.getNumElements(),
                 writeLiteral(Number::get(pad.getValue(), element), element));
    Layout inside = Layout::dense(shapes.getShape(pad));
    inside.sizes = shapes.getShape(pad.getX());
    for (auto [axis, stride] : llvm::enumerate(inside.strides))
      inside.offset = inside.offset + stride * pad.getPaddings()[2 * axis];
    if (llvm::any_of(pad.getPaddings(), [](int64_t one) { return one < 0; }))
      return false;
    auto next = known.at(pad.getX()).begin();
    inside.forEachOffset([&](int64_t offset) { terms[offset] = *next++; });
  } else if (failed(traceElements(op, shapes, [&](unsigned i, int64_t index) {
               terms.push_back(known.at(op->getOperand(i))[index]);
             }))) {
    return false;
  }
  known[op->getResult(0)] = terms;
  return !llvm::is_contained(terms, "");
}

/// The terms of all results. A variable is written as `{id:sort}`.
static std::optional<Terms> encode(Program &program) {
  DenseMap<Value, Terms> known;
  auto addVariables = [&](Value value, const Twine &name) {
    auto type = cast<RankedTensorType>(value.getType());
    std::string prefix = "{" + name.str() + ".",
                suffix = ":" + getSort(type.getElementType()) + "}";
    for (int64_t i = 0; i < type.getNumElements(); ++i)
      known[value].push_back((prefix + Twine(i) + suffix).str());
  };
  for (BlockArgument input : program.function.getArguments())
    addVariables(input, Twine(input.getArgNumber()));
  // A weight stands for any other. Its attribute names it on both sides.
  for (const auto &[value, tensor] : program.constants) {
    Attribute stored = value.getDefiningOp()->getAttr("value");
    if (stored && !tensor.isSplat() && tensor.size() > 1) {
      addVariables(value, "w" + Twine(reinterpret_cast<uintptr_t>(
                                    stored.getAsOpaquePointer())));
      continue;
    }
    for (int64_t i = 0; i < tensor.size(); ++i)
      known[value].push_back(
          writeLiteral(tensor[i], tensor.getType().getElementType()));
    if (llvm::is_contained(known[value], ""))
      return std::nullopt;
  }
  for (Operation *op : program.steps)
    if (llvm::any_of(getDataOperands(op),
                     [&](Value operand) { return !known.contains(operand); }) ||
        !(isa<ElementwiseOpInterface>(op)
              ? encodeElementwise(op, known)
              : encodeMove(op, known, program.shapes)))
      return std::nullopt;
  Terms all;
  for (Value result : program.getResults())
    llvm::append_range(all, known.lookup(result));
  return all;
}

/// Declares the variables of `claim`, and numbers them as they occur.
static std::string writeQuestion(StringRef claim) {
  SmallVector<StringRef> variables;
  std::string declarations, text;
  while (claim.contains('{')) {
    auto [plain, rest] = claim.split('{');
    StringRef variable;
    std::tie(variable, claim) = rest.split('}');
    size_t position = llvm::find(variables, variable) - variables.begin();
    std::string name = "v" + std::to_string(position);
    if (position == variables.size()) {
      variables.push_back(variable);
      declarations += llvm::formatv("(declare-const {0} {1})", name,
                                    variable.split(':').second);
    }
    text += plain.str() + name;
  }
  return declarations + "(assert (not " + text + claim.str() + "))";
}

bool Prover::proves(Program &before, Program &after) {
  std::optional<Terms> a = encode(before), b = a ? encode(after) : std::nullopt;
  if (!b || a->size() != b->size())
    return false;
  for (auto [was, now] : llvm::zip_equal(*a, *b)) {
    if (was == now)
      continue;
    auto [answer, isNew] = answers.try_emplace(
        writeQuestion(("(= " + Twine(was) + " " + now + ")").str()), false);
    if (isNew && !solver) {
      Z3_config config = Z3_mk_config();
      Z3_context context = Z3_mk_context(config);
      Z3_del_config(config);
      Z3_set_error_handler(context, nullptr);
      solver = std::shared_ptr<void>(context, Z3_del_context);
      Z3_eval_smtlib2_string(
          context,
          ("(set-option :rlimit " + effort +
           ")(declare-fun opaque (Int Real Real) Real)"
           "(declare-fun power (Real Real) Real)"
           "(define-fun quotient ((a Real) (b Real)) Real (* a (/ 1.0 b)))"
           "(define-fun magnitude ((a Real)) Real (ite (< a 0.0) (- a) a))")
              .str()
              .c_str());
    }
    if (isNew)
      answer->second =
          StringRef(Z3_eval_smtlib2_string(
                        static_cast<Z3_context>(solver.get()),
                        ("(push)" + answer->first() + "(check-sat)(pop)")
                            .str()
                            .c_str()))
              .trim() == "unsat";
    if (!answer->second)
      return false;
  }
  return true;
}
