#include "OpReader.h"
#include "Parameters.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

using namespace mlir;
using namespace mlir::paddle;

static std::vector<std::string>
orEmpty(llvm::Expected<std::vector<std::string>> slot) {
  return llvm::expectedToOptional(std::move(slot))
      .value_or(std::vector<std::string>());
}

bool OpReader::has(StringRef slot) const {
  return !orEmpty(desc.getInput(slot)).empty();
}

SmallVector<Value> OpReader::inputs(StringRef slot) {
  readSlots.insert(slot);
  SmallVector<Value> values;
  for (const std::string &name : orEmpty(desc.getInput(slot)))
    values.push_back(operands.lookup(name));
  return values;
}

Value OpReader::input(StringRef slot) {
  SmallVector<Value> values = inputs(slot);
  if (values.size() != 1)
    return fail(desc.getType() + " needs one variable in its input '" + slot +
                "', but has " + Twine(values.size()));
  return values.front();
}

Value OpReader::sizes(ArrayRef<StringRef> slots, StringRef attribute) {
  Ints fixed = getInts(attribute);
  SmallVector<Value> parts;
  for (StringRef slot : slots) {
    SmallVector<Value> found = inputs(slot);
    if (parts.empty())
      parts = found;
  }
  if (parts.empty())
    return integers(fixed);
  for (Value &part : parts)
    part = cast(getRank(part) == 1 ? part : reshape(part, {-1}),
                getBuilder().getI64Type());
  return parts.size() == 1 ? parts.front() : create<ConcatOp>(parts);
}

void OpReader::output(StringRef slot, ArrayRef<Value> values) {
  std::vector<std::string> names = orEmpty(desc.getOutput(slot));
  if (names.size() != values.size())
    fail(desc.getType() + " needs " + Twine(values.size()) +
         " variables in its output '" + slot + "', but has " +
         Twine(names.size()));
  for (auto [name, value] : llvm::zip(names, values))
    results[name] = value;
}

std::optional<OpDesc::Attr> OpReader::take(StringRef name) {
  readAttrs.insert(name);
  return llvm::expectedToOptional(desc.getAttr(name));
}

/// Collects the numbers of an attribute. A long double holds any exactly.
template <typename T>
static bool appendNumbers(const T &value, SmallVector<long double> &numbers) {
  if constexpr (std::is_arithmetic_v<T>) {
    numbers.push_back(value);
    return true;
  } else if constexpr (llvm::is_one_of<T, OpDesc::Attr,
                                       OpDesc::Scalar>::value) {
    return std::visit(
        [&](const auto &held) { return appendNumbers(held, numbers); }, value);
  } else if constexpr (requires { value.capacity(); } &&
                       !std::is_same_v<T, std::string>) {
    return llvm::all_of(value, [&](const typename T::value_type &element) {
      return appendNumbers(element, numbers);
    });
  }
  return false;
}

std::optional<SmallVector<long double>> OpReader::takeNumbers(StringRef name) {
  std::optional<OpDesc::Attr> attr = take(name);
  SmallVector<long double> numbers;
  if (attr && appendNumbers(*attr, numbers))
    return numbers;
  if (attr)
    refuse("attribute '" + name + "' of type " +
           proto::AttrType_Name(static_cast<proto::AttrType>(attr->index())));
  return std::nullopt;
}

std::optional<long double> OpReader::takeNumber(StringRef name) {
  std::optional<SmallVector<long double>> numbers = takeNumbers(name);
  if (numbers && numbers->size() == 1)
    return numbers->front();
  if (numbers)
    refuse("a list as attribute '" + name + "'");
  return std::nullopt;
}

double OpReader::getReal(StringRef name, double fallback) {
  return static_cast<double>(takeNumber(name).value_or(fallback));
}

SmallVector<double> OpReader::getReals(StringRef name) {
  return llvm::to_vector_of<double>(
      takeNumbers(name).value_or(SmallVector<long double>()));
}

OpReader::Ints OpReader::getInts(StringRef name, ArrayRef<int64_t> fallback) {
  std::optional<SmallVector<long double>> numbers = takeNumbers(name);
  if (numbers && llvm::all_of(*numbers, [](long double n) {
        return n == std::floor(n) && n >= INT64_MIN && n <= INT64_MAX;
      }))
    return llvm::to_vector_of<int64_t>(*numbers);
  if (numbers)
    refuse("a fraction in attribute '" + name + "'");
  return Ints(fallback);
}

int64_t OpReader::getInt(StringRef name, int64_t fallback) {
  return takeNumber(name) ? getInts(name, fallback).front() : fallback;
}

std::string OpReader::getString(StringRef name, StringRef fallback) {
  if (!take(name))
    return fallback.str();
  llvm::Expected<std::string> value = desc.getAttr<std::string>(name);
  if (value)
    return *value;
  fail(llvm::toString(value.takeError()));
  return fallback.str();
}

Type OpReader::getDtype(StringRef name) {
  int64_t code = getInt(name, -1);
  Type type = getPaddleElementType(getContext(), code);
  if (!type && code != -1)
    refuse(name + " = " + Twine(code));
  return type;
}

void OpReader::expect(StringRef name, double value) {
  if (double found = getReal(name, value); found != value)
    refuse(llvm::formatv("{0} = {1}", name, llvm::format("%g", found)));
}

void OpReader::ignore(ArrayRef<StringRef> names) {
  readAttrs.insert_range(names);
}

Value OpReader::refuse(const Twine &what) {
  refused |= !hasFailed();
  return fail(desc.getType() + " with " + what + " is not supported");
}

/// Bookkeeping, and hints that only choose among a backend's kernels or
/// calibrate quantized ones.
static bool isIrrelevant(StringRef name) {
  static const llvm::StringSet<> names = {
      "op_role", "op_role_var", "op_namescope", "op_callstack", "op_device",
      "struct_name", "is_test", "use_cudnn", "use_mkldnn", "use_onednn",
      "mkldnn_data_type", "onednn_data_type", "use_quantizer",
      "workspace_size_MB", "exhaustive_search", "use_addto", "force_cpu",
      "place_type", "force_fp32_output", "with_quant_attr", "out_threshold",
      "skip_quant", "x_data_format", "y_data_format", "scale_x", "scale_y",
      "scale_out",
      // Parameters of fusions whose switches must be off.
      "fuse_alpha", "fuse_beta", "fuse_brelu_threshold"};
  return names.contains(name) || name.starts_with("Scale_");
}

static bool isSwitchedOff(const OpDesc::Attr &attr) {
  SmallVector<long double> numbers;
  return attr == OpDesc::Attr(false) || attr == OpDesc::Attr(0) ||
         attr == OpDesc::Attr(std::string()) ||
         (appendNumbers(attr, numbers) && numbers.empty());
}

void OpReader::checkAllRead() {
  for (const std::string &name : desc.getAttrNames()) {
    if (readAttrs.contains(name) || isIrrelevant(name))
      continue;
    if (!name.starts_with("fuse") ||
        !isSwitchedOff(llvm::cantFail(desc.getAttr(name))))
      refuse("attribute '" + name + "'");
  }
  for (const std::string &slot : desc.getInputNames())
    if (!readSlots.contains(slot) && has(slot))
      refuse("input '" + slot + "'");
}
