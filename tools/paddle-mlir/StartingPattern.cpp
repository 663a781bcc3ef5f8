// `pattern`: writes the ops of a model as a pattern. Inputs, weights and
// whatever only gives sizes become variables. The rewrite wraps the match into
// one op, so that the pattern can be run as it is.

#include "Commands.h"
#include "paddle-mlir/Dialect/NamedOps.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Driver/Inspection.h"
#include "paddle-mlir/Format/Dtype.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace mlir::paddle;

constexpr size_t maxPatternOps = 200;

namespace {
class PatternPrinter {
public:
  explicit PatternPrinter(bool inPython) : inPython(inPython) {}
  llvm::Error print(func::FuncOp function);

private:
  std::string spell(Value value, bool isData = true);
  std::string spell(Attribute attribute) const;
  void addOp(Operation *op);
  void printPdll(ValueRange roots);
  void printPython(ValueRange roots);

  bool inPython;
  DenseMap<Value, std::string> names;
  /// Each with whether it is constant.
  SmallVector<std::pair<std::string, bool>> variables;
  std::vector<std::string> statements;
  unsigned ops = 0;
};
} // namespace

static std::string quote(StringRef text) {
  return llvm::formatv("{0}", llvm::json::Value(llvm::json::fixUTF8(text)));
}

static std::string spellNumber(double number) {
  if (std::isinf(number))
    return number < 0 ? "-float(\"inf\")" : "float(\"inf\")";
  std::string text = llvm::formatv("{0}", llvm::format("%.9g", number));
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string PatternPrinter::spell(Attribute attribute) const {
  std::string text = llvm::formatv("{0}", attribute);
  if (!inPython)
    return "attr<" + quote(text) + ">";
  return llvm::TypeSwitch<Attribute, std::string>(attribute)
      .Case([](BoolAttr flag) { return flag.getValue() ? "True" : "False"; })
      .Case([](IntegerAttr whole) { return std::to_string(whole.getInt()); })
      .Case([](FloatAttr real) { return spellNumber(real.getValueAsDouble()); })
      .Case([](StringAttr string) { return quote(string); })
      .Case([](TypeAttr type) {
        return "np.dtype(" + quote(getDtypeName(type.getValue())) + ")";
      })
      .Case([&](ArrayAttr list) {
        return "[" +
               llvm::join(
                   llvm::map_range(list,
                                   [&](Attribute item) { return spell(item); }),
                   ", ") +
               "]";
      })
      .Default(quote(text));
}

std::string PatternPrinter::spell(Value value, bool isData) {
  if (auto found = names.find(value); found != names.end())
    return found->second;
  if (!onnx::isGiven(value))
    return inPython ? "None" : "op<onnx.none>";
  Operation *op = value.getDefiningOp();
  std::optional<HostTensor> constant = HostTensor::get(value);
  if (constant && constant->getType().getRank() == 0 &&
      isa<FloatType>(constant->getType().getElementType()) &&
      std::isfinite(constant->getReal(0))) {
    std::string number =
        spell(Builder(op).getF64FloatAttr(constant->getReal(0)));
    return inPython ? number : "Num(" + number + ")";
  }
  if (!op || !isData || constant || op->getNumOperands() == 0 ||
      op->getNumRegions() > 0 || ++ops > maxPatternOps) {
    std::string name =
        (constant ? "c" : "x") + std::to_string(variables.size());
    variables.emplace_back(name, constant.has_value());
    return names[value] = name;
  }
  addOp(op);
  return names[value];
}

void PatternPrinter::addOp(Operation *op) {
  std::vector<std::string> operands, attributes, results;
  for (OpOperand &operand : op->getOpOperands())
    operands.push_back(spell(operand.get(), operand.getOperandNumber() <
                                                getDataOperands(op).size()));
  for (NamedAttribute stored : getOwnAttrs(op))
    if (stored.getValue() != getDefaultAttr(op->getName(), stored.getName()))
      attributes.push_back(stored.getName().str() + (inPython ? "=" : " = ") +
                           spell(stored.getValue()));
  std::string variable = "t" + std::to_string(statements.size()),
              name = getOpName(op);
  for (OpResult result : op->getResults())
    results.push_back(names[result] =
                          op->getNumResults() == 1
                              ? variable
                              : variable + (inPython ? "_" : ".") +
                                    std::to_string(result.getResultNumber()));
  if (!inPython) {
    statements.push_back(
        "let " + variable + " = op<" + name + ">(" +
        llvm::join(operands, ", ") + ")" +
        (attributes.empty() ? "" : " {" + llvm::join(attributes, ", ") + "}") +
        ";");
    return;
  }
  if (isForeign(op))
    operands.insert(operands.begin(), quote(name));
  if (results.size() > 1)
    operands.push_back("outputs=" + std::to_string(results.size()));
  llvm::append_range(operands, attributes);
  StringRef callee = name;
  statements.push_back(llvm::join(results, ", ") + " = " +
                       (isForeign(op) ? "onnx.node"
                        : callee.consume_front("paddle.")
                            ? "ops." + callee.str()
                            : name) +
                       "(" + llvm::join(operands, ", ") + ")");
}

void PatternPrinter::printPdll(ValueRange roots) {
  auto results = llvm::map_to_vector(roots, [&](Value root) {
    return names[root] +
           (root.getDefiningOp()->getNumResults() == 1 ? ".0" : "");
  });
  llvm::outs() << "Pattern Start {\n";
  for (const auto &[name, isConstant] : variables)
    llvm::outs() << "  let " << name
                 << (isConstant ? ": IsConstant;\n" : ": Value;\n");
  for (const std::string &statement : statements)
    llvm::outs() << "  " << statement << "\n";
  llvm::outs() << "  rewrite " << StringRef(results.back()).split('.').first
               << " with {\n"
               << "    // Your replacement goes here.\n"
               << "    let wrapped = Wrap(attr<\"\\\"example.Start\\\"\">, ("
               << llvm::join(results, ", ") << "), ("
               << llvm::join(llvm::make_first_range(variables), ", ")
               << "));\n";
  for (auto [position, result] : llvm::enumerate(results))
    llvm::outs() << "    ReplaceValue(" << result << ", wrapped." << position
                 << ");\n";
  llvm::outs() << "  };\n}\n";
}

void PatternPrinter::printPython(ValueRange roots) {
  auto parameters = llvm::map_range(variables, [](const auto &variable) {
    return variable.first + (variable.second ? ": Constant" : "");
  });
  llvm::outs() << "import numpy as np\n"
               << "from paddle_mlir.patterns import Constant, Rule, define_op, "
                  "onnx, ops\n\n\n"
               << "def match(" << llvm::join(parameters, ", ") << "):\n";
  for (const std::string &statement : statements)
    llvm::outs() << "    " << statement << "\n";
  llvm::outs() << "    return "
               << llvm::join(
                      llvm::map_range(roots,
                                      [&](Value root) { return names[root]; }),
                      ", ")
               << "\n\n\n# Your replacement goes here.\n"
               << "replace = define_op(\"example.Start\")(match)\n"
               << "start = Rule(match, replace, name=\"Start\")\n";
}

llvm::Error PatternPrinter::print(func::FuncOp function) {
  SetVector<Value> roots(llvm::from_range,
                         function.front().getTerminator()->getOperands());
  for (Value root : roots)
    if (!StringRef(spell(root)).starts_with("t"))
      return refuse("an output is an input, a constant, a branch or a loop, "
                    "which no pattern replaces");
  if (ops > maxPatternOps || roots.empty())
    return refuse("a pattern has from 1 to " + Twine(maxPatternOps) +
                  " ops: choose a part with --from and --to");
  if (inPython)
    printPython(roots.getArrayRef());
  else
    printPdll(roots.getArrayRef());
  return llvm::Error::success();
}

llvm::Error paddle::printPattern(const Model &model, bool inPython) {
  llvm::Expected<std::unique_ptr<Inspection>> copy =
      model.inspect(ModelForm::Converted);
  return copy ? PatternPrinter(inPython).print((*copy)->function)
              : copy.takeError();
}
