#include "Expressions.h"
#include "Syntax.h"
#include "paddle-mlir/Dialect/Paddle/Functions.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Dialect/Paddle/Random.h"
#include "paddle-mlir/Dialect/Paddle/WindowBuilders.h"
#include "paddle-mlir/Format/Paddle/Export.h"
#include "paddle-mlir/Format/Python/Export.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::paddle;
using python::spell;

// In a template, {0} is an operand as a tensor, or None if it is absent. {0n}
// is one that may be a plain number, {0l} one as a list of ints, and {0s} its
// static shape. {name} is an attribute, and {*} all operands.

/// Ops that Paddle has under their own name, with no attributes, besides those
/// of `getPaddleFunctions`.
constexpr StringLiteral functions =
    "abs square floor ceil trunc sign isnan isinf logical_not bitwise_not pow "
    "maximum minimum floor_divide remainder "
    "atan2 logical_and logical_or logical_xor bitwise_and bitwise_or "
    "bitwise_xor bitwise_left_shift bitwise_right_shift where gather_nd shape";
constexpr StringLiteral activations =
    "relu relu6 sigmoid silu hardswish softsign mish linear";

static StringRef findTemplate(StringRef name) {
  static const llvm::StringMap<StringRef> templates = {
      {"assign", "{0}.clone()"},
      {"cast", "{0}.astype({dtype})"},
      {"neg", "-{0}"},
      {"scale", "paddle.scale({0}, {scale}, {bias})"},
      {"leaky_relu", "F.leaky_relu({0}, {negative_slope})"},
      {"hardsigmoid", "F.hardsigmoid({0}, {slope}, {offset})"},
      {"gelu", "F.gelu({0}, approximate={approximate})"},
      {"softplus", "F.softplus({0}, {beta}, {threshold})"},
      {"elu", "F.elu({0}, {alpha})"},
      {"celu", "F.celu({0}, {alpha})"},
      {"selu", "F.elu({0}, {alpha}) * {scale}"},
      {"thresholded_relu", "F.thresholded_relu({0}, {threshold}, {value})"},
      {"hardshrink", "F.hardshrink({0}, {threshold})"},
      {"softshrink", "F.softshrink({0}, {threshold})"},
      {"add", "{0n} + {1n}"},
      {"subtract", "{0n} - {1n}"},
      {"multiply", "{0n} * {1n}"},
      {"prelu", "F.prelu({0}, {1}.flatten())"},
      {"round", "paddle.round({0})"},
      {"equal", "{0n} == {1n}"},
      {"not_equal", "{0n} != {1n}"},
      {"less_than", "{0n} < {1n}"},
      {"less_equal", "{0n} <= {1n}"},
      {"greater_than", "{0n} > {1n}"},
      {"greater_equal", "{0n} >= {1n}"},
      {"sum", "{0}.sum({axis}, {0}.dtype, keepdim={keepdim})"},
      {"mean", "{0}.mean({axis}, keepdim={keepdim})"},
      {"argmax", "{0}.argmax({axis}, keepdim={keepdim})"},
      {"argmin", "{0}.argmin({axis}, keepdim={keepdim})"},
      {"cumsum", "{0}.cumsum({axis}, {0}.dtype)"},
      {"prod", "{0}.prod({axis}, keepdim={keepdim})"},
      {"max", "{0}.max({axis}, keepdim={keepdim})"},
      {"min", "{0}.min({axis}, keepdim={keepdim})"},
      {"any", "{0}.any({axis}, keepdim={keepdim})"},
      {"all", "{0}.all({axis}, keepdim={keepdim})"},
      {"reshape", "{0}.reshape({1l})"},
      {"flatten", "{0}.flatten({start_axis}, {stop_axis})"},
      {"squeeze", "{0}.squeeze({axis})"},
      {"transpose", "{0}.transpose({perm})"},
      {"expand", "_expand({0}, {1l})"},
      {"concat", "paddle.concat([{*}], {axis})"},
      {"arange", "paddle.arange({0}, {1}, {2}, {0}.dtype)"},
      {"pad", "F.pad({0}, {paddings}, value={value})"},
      {"softmax", "F.softmax({0}, {axis})"},
      {"batch_norm", "F.batch_norm({*}, epsilon={epsilon})"},
      {"group_norm", "F.group_norm({0}, {groups}, {epsilon}, {1}, {2})"},
      {"argsort", "{0}.argsort({axis}, descending={descending}, stable=True)"},
      {"nonzero", "{0}.nonzero()"},
      {"take_along_axis", "{0}.take_along_axis({1}, {axis}, broadcast=False)"},
      {"scatter_nd", "paddle.scatter_nd_add({*})"},
  };
  return templates.lookup(name);
}

static bool holdsFloats(Value value) {
  return isa<FloatType>(getElementTypeOrSelf(value));
}

template <typename AttrType>
static AttrType get(Operation *op, StringRef name) {
  return cast<AttrType>(getEffectiveAttr(op, name));
}

/// Paddle turns a Python number into the other operand's type. It does so
/// exactly for these.
static bool canBeNumber(Operation *op, unsigned position) {
  std::optional<HostTensor> constant =
      HostTensor::get(op->getOperand(position));
  if (!constant || constant->getType().getRank() != 0 ||
      HostTensor::get(op->getOperand(1 - position)))
    return false;
  Type type = constant->getType().getElementType();
  return type.isF32() || (type.isSignlessInteger(64) &&
                          llvm::isInt<24>((*constant)[0].integer));
}

/// The slices of a subscript, as `x[1:, :, ::2]` or as a tuple has them.
static std::string spellRanges(Operation *op, unsigned firstBound,
                               bool asTuple) {
  SmallVector<int64_t> axes = getInts(get<ArrayAttr>(op, "axes")),
                       steps = getInts(get<ArrayAttr>(op, "steps"));
  SmallVector<std::string> ranges;
  for (auto [i, listed] : llvm::enumerate(axes)) {
    int64_t step = steps.empty() ? 1 : steps[i];
    auto bound = [&](unsigned operand) -> std::string {
      std::optional<HostTensor> known =
          HostTensor::get(op->getOperand(operand));
      if (!known)
        return llvm::formatv("int({{{0}}[{1}])", operand, i);
      int64_t value = (*known)[static_cast<int64_t>(i)].integer;
      bool isOpen = operand == firstBound ? step > 0 && value == 0
                    : step > 0            ? value >= INT32_MAX
                                          : value <= -INT32_MAX;
      return isOpen ? (asTuple ? "None" : "")
                    : std::to_string(
                          std::clamp<int64_t>(value, -INT32_MAX, INT32_MAX));
    };
    auto axis = static_cast<size_t>(resolveAxis(op->getOperand(0), listed));
    ranges.resize(std::max(ranges.size(), axis + 1),
                  asTuple ? "slice(None)" : ":");
    ranges[axis] =
        llvm::formatv(/*Validate=*/false,
                      asTuple     ? "slice({0}, {1}, {2})"
                      : step == 1 ? "{0}:{1}"
                                  : "{0}:{1}:{2}",
                      bound(firstBound), bound(firstBound + 1), step);
  }
  return ranges.empty() ? "..." : llvm::join(ranges, ", ");
}

static std::string spellPadding(Operation *op, StringRef kernel) {
  StringAttr algorithm = get<StringAttr>(op, "padding_algorithm");
  return algorithm == "EXPLICIT"
             ? "{paddings}"
             : ("_same_padding({0}, " + kernel + ", {strides}, {dilations}, " +
                (algorithm == "SAME" ? "False)" : "True)"))
                   .str();
}

static std::string spellPool(Operation *op) {
  std::string function = get<StringAttr>(op, "pooling_type").str() + "_" +
                         op->getName().stripDialect().str();
  if (get<BoolAttr>(op, "adaptive").getValue())
    return "F.adaptive_" + function + "({0}, {kernel_size})";
  bool isExplicit = get<StringAttr>(op, "padding_algorithm") == "EXPLICIT";
  return "F." + function + "({0}, {kernel_size}, {strides}, " +
         spellPadding(op, "{kernel_size}") +
         (isExplicit ? ", ceil_mode={ceil_mode}" : "") +
         (function.starts_with("avg") ? ", exclusive={exclusive})" : ")");
}

static std::string spellResize(Operation *op) {
  ResizeOptions options = getResizeOptions(op);
  // Paddle reads a scale as a double, so it needs all the digits of the f32.
  auto scales = llvm::map_to_vector(options.scales, [&](float scale) {
    return spell({.real = scale}, Float64Type::get(op->getContext()));
  });
  std::string call = options.size ? "F.interpolate({0}, {1l}"
                                  : "F.interpolate({0}, scale_factor=[" +
                                        llvm::join(scales, ", ") + "]";
  if (options.mode == "nearest")
    return call + ")";
  call += R"(, mode="bilinear")";
  if (options.coordinateMode == "align_corners")
    return call + ", align_corners=True)";
  return call +
         (options.coordinateMode == "asymmetric" ? ", align_mode=1)" : ")");
}

static std::string spellUnsqueeze(UnsqueezeOp op) {
  // Paddle inserts the axes one after the other.
  auto axes = llvm::map_to_vector(
      op.getAxis(), [&](int64_t axis) { return resolveAxis(op, axis); });
  llvm::sort(axes);
  return axes.empty() ? "{0}" : "{0}.unsqueeze(" + spell(axes) + ")";
}

static std::string spellGather(GatherOp op) {
  if (!canBeNumber(op, 1))
    return "_gather({0}, {1}, {axis})";
  std::string subscript = "{0}[";
  for (int64_t axis = resolveAxis(op.getX(), op.getAxis()); axis > 0; --axis)
    subscript += ":, ";
  return subscript + "{1n}]";
}

/// Paddle takes one weight for each element of the normalized axes.
static bool isPlain(LayerNormOp op) {
  ArrayRef<int64_t> last = op.getX().getType().getShape().take_back();
  return normalizesRows(op) && op.getScale().getType().getShape() == last &&
         op.getBias().getType().getShape() == last &&
         ShapedType::isStaticShape(last);
}

static std::string chooseTemplate(Operation *op) {
  std::string name = op->getName().stripDialect().str();
  if (!isa<ShapeOpInterface>(op))
    return "";
  if (llvm::is_contained(llvm::split(functions, ' '), name) ||
      llvm::is_contained(llvm::map_range(getPaddleFunctions(),
                                         std::mem_fn(&PaddleFunction::name)),
                         name))
    return "paddle." + name + "({*})";
  if (llvm::is_contained(llvm::split(activations, ' '), name))
    return "F." + name + "({*})";
  bool isReal = holdsFloats(op->getOperand(0));
  return llvm::TypeSwitch<Operation *, std::string>(op)
      .Case([&](DivideOp) {
        return isReal ? "{0n} / {1n}"
                      : R"(paddle.divide({*}, rounding_mode="trunc"))";
      })
      .Case([&](ClipOp clip) {
        auto bound = [&](double value) {
          Type type = getElementTypeOrSelf(clip);
          return spell(Number::get(value, type), type);
        };
        return "{0}.clip(" + bound(clip.getMin()) + ", " +
               bound(clip.getMax()) + ")";
      })
      .Case([](PutAlongAxisOp put) {
        StringRef reduce = put.getReduce();
        return "{0}.put_along_axis({1}, {2}, {axis}, " +
               python::quote(reduce == "max"   ? "amax"
                             : reduce == "min" ? "amin"
                                               : reduce) +
               ", broadcast=False)";
      })
      .Case([](MatmulOp matmul) {
        return std::string("paddle.matmul({*}") +
               (matmul.getTransposeX() ? ", transpose_x=True" : "") +
               (matmul.getTransposeY() ? ", transpose_y=True)" : ")");
      })
      .Case([](SliceOp slice) {
        return "{0}[" + spellRanges(slice, 1, false) + "]";
      })
      .Case([](SetValueOp set) {
        return "_set_value({0}, (" + spellRanges(set, 2, true) + ",), {1})";
      })
      .Case([](UnsqueezeOp unsqueeze) { return spellUnsqueeze(unsqueeze); })
      .Case<UniformOp, GaussianOp>([&](auto draw) {
        return (isa<UniformOp>(op) ? "paddle.uniform({0l}, min=0.0, max=1.0"
                                   : "paddle.tensor.random.gaussian({0l}") +
               std::string(", dtype={dtype}") +
               (draw.getRepeats() && draw.getSeed() ? ", seed={seed})" : ")");
      })
      .Case([](GatherOp gather) { return spellGather(gather); })
      .Case<Conv2dOp, Conv3dOp>([&](auto) {
        return "F." + name + "({0}, {1}, {2}, {strides}, " +
               spellPadding(op, "{1}.shape[2:]") + ", {dilations}, {groups})";
      })
      .Case<Conv2dTransposeOp, Conv3dTransposeOp>([&](auto) {
        return "F." + name +
               "({0}, {1}, {2}, {strides}, {paddings}, {output_padding}, "
               "dilation={dilations}, groups={groups})";
      })
      .Case<Pool2dOp, Pool3dOp>([&](auto) { return spellPool(op); })
      .Case<NearestInterpOp, BilinearInterpOp>(
          [&](auto) { return spellResize(op); })
      .Case([](LayerNormOp norm) {
        return isPlain(norm) ? "F.layer_norm({0}, {1s}, {1}, {2}, {epsilon})"
                             : "";
      })
      .Default([&](Operation *) { return findTemplate(name).str(); });
}

bool paddle::hasPythonSpelling(Operation *op) {
  return !chooseTemplate(op).empty() &&
         (isa<LinearOp>(op) || staysWholeInPaddle(op));
}

std::string python::spellOp(Operation *op,
                            function_ref<std::string(Value)> tensor) {
  auto fill = [&](StringRef field) -> std::string {
    if (field == "*")
      return llvm::join(llvm::map_range(op->getOperands(), tensor), ", ");
    unsigned position = 0;
    if (field.consumeInteger(10, position))
      return spell(getEffectiveAttr(op, field));
    if (position >= op->getNumOperands())
      return "None";
    Value operand = op->getOperand(position);
    std::optional<HostTensor> constant = HostTensor::get(operand);
    if (field == "s")
      return spell(cast<ShapedType>(operand.getType()).getShape());
    if (field == "l")
      return constant ? spell(constant->getIntegers())
                      : tensor(operand) + ".tolist()";
    return field == "n" && canBeNumber(op, position)
               ? spell((*constant)[0], getElementTypeOrSelf(operand))
               : tensor(operand);
  };
  std::string pattern = chooseTemplate(op), expression;
  for (StringRef rest = pattern; !rest.empty();) {
    auto [text, more] = rest.split('{');
    auto [field, after] = more.split('}');
    expression += text.str() + (field.empty() ? "" : fill(field));
    rest = after;
  }
  return expression;
}
