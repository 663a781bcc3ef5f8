// Chooses the attributes that a pattern leaves open. Those that must fit the
// shapes are set where the operands are chosen, and the rest by their kind.

#include "../../OnnxOps/Definitions.h"
#include "Generator.h"

using namespace mlir;
using namespace mlir::paddle;

bool Draft::declares(StringRef key) const {
  if (auto known = RegisteredOperationName::lookup(name, op->getContext()))
    return declaresAttr(*known, key);
  const from_onnx::Definition *definition = from_onnx::findDefinition(name);
  return isMentioned(key) ||
         (definition &&
          llvm::any_of(definition->attributes, [&](const Setting &setting) {
            return setting.name == key;
          }));
}

bool Draft::isMentioned(StringRef key) const {
  return llvm::is_contained(pdl::OperationOp(op)
                                .getAttributeValueNames()
                                .getAsValueRange<StringAttr>(),
                            key);
}

bool Draft::isOpen(StringRef key) const {
  return !settled.contains(key) && declares(key) &&
         (isMentioned(key) || !op->hasAttr(defaultsMark));
}

Sizes Draft::set(StringRef key, const Sizes &value) {
  if (declares(key) && settled.insert(key).second)
    attributes.set(key, g.builder.getI64ArrayAttr(value));
  return getFixed(key).value_or(value);
}

int64_t Draft::set(StringRef key, int64_t value) {
  if (declares(key) && settled.insert(key).second)
    attributes.set(key, g.builder.getI64IntegerAttr(value));
  Sizes got = getFixed(key).value_or(Sizes());
  return got.empty() ? value : got.front();
}

Sizes Draft::offer(StringRef key, const Sizes &value, const Sizes &usual) {
  if (isOpen(key) && (value != usual || isMentioned(key)))
    return set(key, value);
  settled.insert(key);
  return getFixed(key).value_or(usual);
}

int64_t Draft::offer(StringRef key, int64_t value, int64_t usual) {
  if (isOpen(key) && (value != usual || isMentioned(key)))
    return set(key, value);
  settled.insert(key);
  Sizes got = getFixed(key).value_or(Sizes());
  return got.empty() ? usual : got.front();
}

/// The words that some op takes for a string attribute.
static SmallVector<StringRef> listWords(StringRef type, StringRef key) {
  using Words = SmallVector<StringRef>;
  if (key == "mode")
    return llvm::StringSwitch<Words>(type)
        .Case("dropout", {"upscale_in_train", "downscale_in_infer"})
        .Case("Pad", {"constant", "reflect", "edge", "wrap"})
        .Case("Resize", {"nearest", "linear", "cubic"})
        .Default({"DCR", "CRD"});
  return llvm::StringSwitch<Words>(key)
      .Case("pooling_type", {"max", "avg"})
      .Case("padding_algorithm", {"EXPLICIT", "SAME", "SAME_LOWER"})
      .Case("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"})
      .Case("approximate", {"none", "tanh"})
      .Case("direction", {"LEFT", "RIGHT"})
      .Case("activation", {"Relu", "Sigmoid", "Tanh"})
      .Case("reduce", {"assign", "add", "mul", "max", "min"})
      .Case("reduction", {"none", "add", "mul", "max", "min", "sum", "mean"})
      .Cases(
          {"coordinate_mode", "coordinate_transformation_mode"},
          {"asymmetric", "half_pixel", "pytorch_half_pixel", "align_corners"})
      .Cases({"rounding", "nearest_mode"},
             {"floor", "ceil", "round_prefer_floor", "round_prefer_ceil"})
      .Default({});
}

/// Null to leave it out. `usual` is its default, or null.
Attribute Draft::drawAttribute(StringRef key, Attribute usual) {
  Builder &b = g.builder;
  SmallVector<StringRef> words = listWords(type, key);
  bool isNeeded = !usual && (isMentioned(key) || key == "pooling_type" ||
                             key == "direction");
  if (!isNeeded && !isOpen(key))
    return nullptr;
  if (!isNeeded && g.pick(key, 3, 1) == 0)
    return nullptr;
  if (isa_and_present<BoolAttr>(usual))
    return b.getBoolAttr(cast<BoolAttr>(usual).getValue() ==
                         (g.pick(key, 3) == 2));
  if (isa_and_present<StringAttr>(usual) || (!usual && !words.empty())) {
    if (isMentioned(key))
      words.append(g.hints.strings);
    return words.empty() ? usual
                         : b.getStringAttr(words[g.pick(key, words.size())]);
  }
  if (key == "epsilon")
    return b.getF32FloatAttr(g.oneOf<float>(key, {0.25, 1e-3, 1e-5, 1e-6}));
  if (auto real = dyn_cast_if_present<FloatAttr>(usual)) {
    // An op on integers would drop a fraction.
    double number = g.pickNumber(key, 0.25);
    bool isWhole = has(0) && slots[0].value &&
                   isa<IntegerType>(getElementTypeOrSelf(slots[0].value));
    return FloatAttr::get(real.getType(), isWhole ? std::ceil(number) : number);
  }
  if (!usual && llvm::is_contained({"alpha", "beta", "scale"}, key) &&
      (isNeeded || type == "Attention"))
    return b.getF32FloatAttr(static_cast<float>(g.pickNumber(key, 0.25)));
  if (auto whole = dyn_cast_if_present<IntegerAttr>(usual);
      whole &&
      !llvm::is_contained({"stash_type", "training_mode", "spatial"}, key)) {
    int64_t value = whole.getInt();
    // ONNX has no bools, so a 0 or a 1 is most likely a flag.
    if (isNode && (value == 0 || value == 1))
      return b.getI64IntegerAttr(g.pick(key, 3) == 2 ? value : 1 - value);
    return b.getI64IntegerAttr(value + g.oneOf(key, {0, -1, 1}));
  }

  if (!isNeeded)
    return usual;
  unsigned choice = g.pick(key, 4 + g.hints.lists.size());
  return choice < 4 ? Attribute(b.getI64IntegerAttr((choice + 1) % 4))
                    : b.getI64ArrayAttr(g.hints.lists[choice - 4]);
}

void Draft::fillAttributes() {
  SmallVector<std::pair<StringRef, Attribute>> declared;
  MLIRContext *context = op->getContext();
  if (auto known = RegisteredOperationName::lookup(name, context)) {
    for (StringAttr key : known->getAttributeNames())
      declared.emplace_back(key, getDefaultAttr(*known, key));
  } else if (const auto *definition = from_onnx::findDefinition(name)) {
    for (const Setting &setting : definition->attributes)
      declared.emplace_back(
          setting.name,
          g.b.toAttribute(OperationName("onnx.node", context), setting));
  } else {
    for (StringRef key :
         op.getAttributeValueNames().getAsValueRange<StringAttr>())
      declared.emplace_back(key, nullptr);
  }
  for (auto [key, usual] : declared)
    if (!settled.contains(key))
      if (Attribute value = drawAttribute(key, usual))
        attributes.set(key, value);
}
