#include "Values.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::paddle;

/// Its square overflows in f32, but its product with an ordinary number does
/// not.
constexpr double huge = 1e30;
/// Of a larger constant, only the first elements are landmarks.
constexpr int64_t maxLandmarksPerConstant = 8;
constexpr int64_t maxPrintedElements = 24;

uint64_t Random::next() {
  uint64_t z = state += 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

void paddle::collectLandmarks(Program &program,
                              std::vector<double> &landmarks) {
  auto add = [&](double value) {
    if (std::abs(value) < huge && !llvm::is_contained(landmarks, value))
      landmarks.push_back(value);
  };
  add(0);
  add(1);
  for (const auto &[value, tensor] : program.constants)
    for (int64_t i = 0; i < std::min(tensor.size(), maxLandmarksPerConstant);
         ++i)
      add(tensor.getReal(i));
  for (Operation *op : program.steps) {
    if (!isa<ElementwiseOpInterface>(op)) {
      op->getAttrDictionary().walk(
          [&](FloatAttr number) { add(number.getValueAsDouble()); });
      for (int64_t size :
           cast<ShapedType>(op->getOperand(0).getType()).getShape())
        if (op->hasTrait<TakesIndices>())
          add(static_cast<double>(size));
      continue;
    }
    SmallVector<Formula> inputs;
    for (auto [i, operand] : llvm::enumerate(op->getOperands()))
      inputs.push_back(Formula::input(i, getElementTypeOrSelf(operand)));
    Formula formula = applyFormula(op, inputs);
    for (const Formula::Node *node : formula.getNodes()) {
      if (node->kind == Formula::Literal)
        add(node->value.real + static_cast<double>(node->value.integer));
      if (node->kind == Formula::RoundEven || node->kind == Formula::Floor)
        for (double half : {0.5, 1.5, 2.5})
          add(half);
    }
  }
}

static double drawAimed(ArrayRef<double> landmarks, Random &random) {
  double mark = landmarks[random.below(landmarks.size())] *
                random.oneOf({1.0, 1.0, -1.0});
  return mark * random.oneOf({1.0, 1.0, 1.0, 1.0, 0.999, 1.001, 0.5, 2.0}) +
         random.oneOf({0.0, 0.0, 0.0, 0.0, 0.0, 1.0, -1.0, 0.25});
}

/// `scale` is drawn once for a tensor.
static double drawReal(Style style, double scale, ArrayRef<double> landmarks,
                       Random &random) {
  switch (style) {
  case Style::Ordinary:
    return random.normal();
  case Style::Aimed:
    return drawAimed(landmarks, random);
  case Style::Positive:
    return 0.1 + 2 * random.uniform();
  case Style::Negative:
    return -scale * (0.1 + 2 * random.uniform());
  case Style::Whole:
    return static_cast<double>(random.below(5)) - 2;
  case Style::NonFinite:
    return random.below(3) > 0
               ? random.oneOf({0.0, 1.0, random.normal()})
               : random.oneOf({HUGE_VAL, -HUGE_VAL, std::nan("")});
  case Style::Offset:
    return scale + random.normal();
  case Style::Uniform:
    return scale;
  default:
    return scale * random.normal();
  }
}

static double drawScale(Style style, bool isHalf, ArrayRef<double> landmarks,
                        Random &random) {
  // The range of f16 is so narrow that reordering would leave it.
  switch (style) {
  case Style::Wide:
    return isHalf ? 4 : random.oneOf({4.0, 20.0, 100.0});
  case Style::Huge:
    return isHalf ? 30 : random.oneOf({1e3, 1e6, 1e12, huge, huge});
  case Style::Tiny:
    return isHalf ? 0.03 : random.oneOf({1e-5, 1e-8, 1e-12, 1 / huge});
  case Style::Small:
    return isHalf ? 0.1 : random.oneOf({0.1, 1e-2, 1e-3});
  case Style::Offset:
    return isHalf ? 8 : random.oneOf({100.0, -200.0, 1e4, 1e5});
  case Style::Negative:
    return isHalf ? 1 : random.oneOf({1.0, 100.0});
  default:
    return drawAimed(landmarks, random);
  }
}

static Number drawInteger(Type type, Style style, double scale,
                          ArrayRef<double> landmarks, Random &random) {
  if (type.isInteger(1))
    return {.integer = style == Style::Uniform
                           ? scale > 0
                           : static_cast<int64_t>(random.below(2))};
  switch (style) {
  case Style::Huge: {
    Number limit = Number::get(random.oneOf({HUGE_VAL, -HUGE_VAL}), type);
    limit.integer /= random.oneOf({1, 1, 2, 3});
    return limit;
  }
  // These suit indices into any axis, and into any of two or more.
  case Style::Tiny:
    return {};
  case Style::Ordinary:
  case Style::NonFinite:
    return {.integer = static_cast<int64_t>(random.below(2))};
  // These suit divisors.
  case Style::Positive:
    return {.integer = 1 + static_cast<int64_t>(random.below(7))};
  case Style::Small:
    return Number::get(random.oneOf({-7, -3, -2, -1, 1, 2, 3, 5}), type);
  default:
    return Number::get(std::round(drawReal(style, scale, landmarks, random)),
                       type);
  }
}

Tensors paddle::drawInputs(TypeRange types, Style style,
                           ArrayRef<double> landmarks, Random &random) {
  Tensors inputs;
  size_t chosen = types.empty() ? 0 : random.below(types.size());
  bool hasHalves = llvm::any_of(
      types, [](Type t) { return getElementTypeOrSelf(t).isF16(); });
  for (auto [position, type] : llvm::enumerate(types)) {
    HostTensor &tensor = inputs.emplace_back(cast<RankedTensorType>(type));
    Type element = tensor.getType().getElementType();
    bool isReal = isa<FloatType>(element);
    Style own = style;
    bool isExtreme =
        isReal &&
        llvm::is_contained({Style::Huge, Style::Tiny, Style::Offset}, style);
    if (position != chosen && (isExtreme || random.below(4) == 0))
      own = random.oneOf({Style::Ordinary, Style::Positive});
    double scale = drawScale(own, hasHalves, landmarks, random);
    for (int64_t i = 0; i < tensor.size(); ++i) {
      if (!isReal) {
        tensor.set(i, drawInteger(element, own, scale, landmarks, random));
        continue;
      }
      Number value =
          Number::get(drawReal(own, scale, landmarks, random), element);
      tensor.set(i, std::isfinite(value.real) || own == Style::NonFinite
                        ? value
                        : Number());
    }
  }
  return inputs;
}

std::string paddle::describeElement(const HostTensor &tensor, int64_t index) {
  Type type = tensor.getType().getElementType();
  if (type.isInteger(1))
    return tensor[index].integer ? "true" : "false";
  if (type.isUnsignedInteger())
    return std::to_string(static_cast<uint64_t>(tensor[index].integer));
  if (!holdsFloats(tensor))
    return std::to_string(tensor[index].integer);
  double real = tensor[index].real;
  return std::isnan(real)
             ? "nan"
             : llvm::formatv("{0}", llvm::format("%.7g", real)).str();
}

std::string paddle::describeElements(const HostTensor &tensor) {
  ArrayRef<int64_t> shape = tensor.getType().getShape();
  // How many axes begin anew at an index.
  auto countBrackets = [&](int64_t index) {
    size_t count = 0;
    for (; count < shape.size() && index % shape.rbegin()[count] == 0; ++count)
      index /= shape.rbegin()[count];
    return count;
  };
  std::string text;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (i == maxPrintedElements)
      return text + ", ...";
    text += (i > 0 ? ", " : "") + std::string(countBrackets(i), '[') +
            describeElement(tensor, i) + std::string(countBrackets(i + 1), ']');
  }
  return text.empty() ? "[]" : text;
}
