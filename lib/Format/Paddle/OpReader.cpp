#include "OpReader.h"
#include "Parameters.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::paddle;
using Names = std::vector<std::string>;

const OpImporters &paddle::getImporters() {
  static const OpImporters importers = [] {
    OpImporters all;
    for (auto add : {addElementwiseImporters, addMathImporters,
                     addOrderImporters, addFusedImporters, addLossImporters,
                     addLayerImporters, addQuantizeImporters, addShapeImporters,
                     addCreationImporters, addIndexImporters,
                     addWindowImporters, addImageImporters, addBoxImporters,
                     addNmsImporters, addArrayImporters, addRandomImporters})
      add(all);
    return all;
  }();
  return importers;
}

static Names orEmpty(llvm::Expected<Names> slot) {
  return llvm::expectedToOptional(std::move(slot)).value_or(Names());
}

bool OpReader::has(StringRef slot) const {
  return !orEmpty(desc.getInput(slot)).empty();
}

Expr OpReader::read(const std::string &name) {
  Value value = scope.read(name);
  if (!value)
    fail("the variable '" + name + "' is read before anything writes it");
  else if (scope.read(getTableName(name)))
    return refuse("a tensor array as an operand");
  return wrap(value);
}

Exprs OpReader::inputs(StringRef slot) {
  seen.insert(slot);
  Exprs values;
  for (const std::string &name : orEmpty(desc.getInput(slot)))
    values.push_back(read(name));
  return values;
}

Exprs OpReader::someInputs(StringRef slot) {
  return has(slot) ? inputs(slot) : Exprs{input(slot)};
}

Expr OpReader::input(StringRef slot) {
  Exprs values = inputs(slot);
  if (values.size() != 1)
    return reject("needs one variable in its input '" + slot + "', but has " +
                  Twine(values.size()));
  return values.front();
}

TensorArray OpReader::readArray(ArrayRef<std::string> names) {
  if (names.size() != 1)
    return {reject("needs one tensor array"), wrap({})};
  Value table = scope.read(getTableName(names.front()));
  return {wrap(table ? scope.read(names.front()) : Value()), wrap(table)};
}

TensorArray OpReader::inputArray(StringRef slot) {
  seen.insert(slot);
  return readArray(orEmpty(desc.getInput(slot)));
}

TensorArray OpReader::overwrittenArray(StringRef slot) {
  return readArray(orEmpty(desc.getOutput(slot)));
}

void OpReader::outputArray(StringRef slot, const TensorArray &array) {
  for (const std::string &name : orEmpty(desc.getOutput(slot))) {
    results[name] = array.data;
    results[getTableName(name)] = array.table;
  }
}

int64_t OpReader::countOutputs(StringRef slot) const {
  return std::ssize(orEmpty(desc.getOutput(slot)));
}

void OpReader::outputs(StringRef slot, ArrayRef<Expr> values) {
  Names names = orEmpty(desc.getOutput(slot));
  if (names.size() != values.size() && refusals.empty())
    reject("needs " + Twine(values.size()) + " variables in its output '" +
           slot + "', but has " + Twine(names.size()));
  for (auto [name, value] : llvm::zip(names, values))
    results[name] = value;
}

bool OpReader::wants(StringRef slot) const {
  return llvm::any_of(orEmpty(desc.getOutput(slot)), [&](StringRef name) {
    return scope.used.contains(name);
  });
}

void OpReader::sideOutput(StringRef slot, function_ref<Value()> build) {
  if (wants(slot))
    output(slot, build());
}

Exprs OpReader::takeTensors(ArrayRef<StringRef> slots, StringRef attribute) {
  ignore(slots);
  ignore(attribute);
  for (StringRef slot : slots)
    if (has(slot))
      return inputs(slot);
  Exprs tensors;
  if (auto one =
          llvm::expectedToOptional(desc.getAttr<OpDesc::Variable>(attribute)))
    tensors.push_back(read(one->name));
  if (auto list = llvm::expectedToOptional(
          desc.getAttr<std::vector<OpDesc::Variable>>(attribute)))
    for (const OpDesc::Variable &variable : *list)
      tensors.push_back(read(variable.name));
  return tensors;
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

static std::optional<HostTensor> evaluateExpr(const Expr &x) {
  return x ? evaluateChain(x, x.getBuilder().getShapes()) : std::nullopt;
}

std::optional<OpReader::Numbers>
OpReader::takeNumbers(ArrayRef<StringRef> slots, StringRef attribute) {
  Numbers numbers;
  Exprs tensors = takeTensors(slots, attribute);
  for (const Expr &tensor : tensors) {
    std::optional<HostTensor> known = evaluateExpr(tensor);
    if (!known || known->size() > 4096) {
      refuse("'" + attribute + "' given at run time");
      return std::nullopt;
    }
    for (int64_t i = 0; i < known->size(); ++i)
      numbers.push_back(isa<FloatType>(tensor.type())
                            ? static_cast<long double>((*known)[i].real)
                            : (*known)[i].integer);
  }
  if (!tensors.empty())
    return numbers;
  auto attr = llvm::expectedToOptional(desc.getAttr(attribute));
  if (attr && appendNumbers(*attr, numbers))
    return numbers;
  if (attr)
    refuse("attribute '" + attribute + "' of type " +
           proto::AttrType_Name(static_cast<proto::AttrType>(attr->index())));
  return std::nullopt;
}

Expr OpReader::sizes(ArrayRef<StringRef> slots, StringRef attribute) {
  Exprs tensors = takeTensors(slots, attribute);
  return tensors.empty() ? wrap(integers(getInts(attribute)))
                         : Expr::list(*this, tensors);
}

Expr OpReader::number(ArrayRef<StringRef> slots, StringRef attribute,
                      double fallback) {
  Exprs tensors = takeTensors(slots, attribute);
  if (tensors.empty())
    return literal(getReal(attribute, fallback));
  std::optional<HostTensor> known = evaluateExpr(tensors.front());
  return known && known->size() == 1 &&
                 (isa<FloatType>(tensors.front().type()) ||
                  std::abs(known->getReal(0)) < 0x1p53)
             ? literal(known->getReal(0))
             : tensors.front().reshape({});
}

Exprs OpReader::unpack(const Expr &vector) {
  if (!vector || !ShapeAnalysis::hasElements(vector)) {
    refuse("a list whose length is not static");
    return {};
  }
  Exprs elements;
  for (auto [i, dim] : llvm::enumerate(getShapes().getElements(vector)))
    elements.push_back(dim.isConstant()
                           ? literal(static_cast<double>(dim.getOffset()))
                           : vector.at(0, static_cast<int64_t>(i)));
  return elements;
}

OpReader::Ints OpReader::fixedInts(ArrayRef<StringRef> slots,
                                   StringRef attribute,
                                   ArrayRef<int64_t> fallback) {
  std::optional<Numbers> numbers = takeNumbers(slots, attribute);
  if (numbers && llvm::all_of(*numbers, [](long double n) {
        return n == std::floor(n) && n >= INT64_MIN && n <= INT64_MAX;
      }))
    return llvm::to_vector_of<int64_t>(*numbers);
  if (numbers)
    refuse("a fraction in attribute '" + attribute + "'");
  return Ints(fallback);
}

int64_t OpReader::fixedInt(ArrayRef<StringRef> slots, StringRef attribute,
                           int64_t fallback) {
  Ints values = fixedInts(slots, attribute, fallback);
  if (values.size() != 1)
    refuse("a list as attribute '" + attribute + "'");
  return values.size() == 1 ? values.front() : fallback;
}

SmallVector<double> OpReader::getReals(StringRef name,
                                       ArrayRef<StringRef> slots) {
  return llvm::to_vector_of<double>(
      takeNumbers(slots, name).value_or(Numbers()));
}

double OpReader::getReal(StringRef name, double fallback) {
  Numbers numbers = takeNumbers({}, name).value_or(Numbers{fallback});
  if (numbers.size() != 1)
    refuse("a list as attribute '" + name + "'");
  return numbers.size() == 1 ? static_cast<double>(numbers.front()) : fallback;
}

Expr OpReader::getValues(ArrayRef<int64_t> shape, Type type) {
  Numbers numbers;
  for (StringRef name :
       {"values", "bool_values", "int32_values", "int64_values", "fp16_values",
        "fp32_values", "fp64_values"})
    if (Numbers found = takeNumbers({}, name).value_or(Numbers());
        numbers.empty())
      numbers = std::move(found);
  if (getByteSize(shape, type) != std::ssize(numbers) * getByteWidth(type))
    return reject("has " + Twine(numbers.size()) + " values for the shape " +
                  describeShape(shape));
  HostTensor tensor(RankedTensorType::get(shape, type));
  for (auto [i, number] : llvm::enumerate(numbers))
    tensor.set(static_cast<int64_t>(i),
               type.isInteger(64) && std::abs(number) < 0x1p63L
                   ? Number{.integer = static_cast<int64_t>(number)}
                   : Number::get(static_cast<double>(number), type));
  return wrap(constant(tensor));
}

std::string OpReader::getString(StringRef name, StringRef fallback) {
  seen.insert(name);
  if (!desc.hasAttr(name))
    return fallback.str();
  llvm::Expected<std::string> value = desc.getAttr<std::string>(name);
  if (value)
    return *value;
  fail(llvm::toString(value.takeError()));
  return fallback.str();
}

Type OpReader::getDtype(StringRef name, Type fallback) {
  int64_t code = getInt(name, -1);
  Type type = getPaddleElementType(getContext(), code);
  if (!type && code != -1)
    refuse(name + " = " + Twine(code));
  return type ? type : fallback;
}

void OpReader::expect(StringRef name, double value) {
  if (double found = getReal(name, value); found != value)
    refuse(llvm::formatv("{0} = {1}", name, llvm::format("%g", found)));
}

void OpReader::ignore(ArrayRef<StringRef> names) { seen.insert_range(names); }

Expr OpReader::refuse(const Twine &what) {
  if (!hasFailed() && !llvm::is_contained(refusals, what.str()))
    refusals.push_back(what.str());
  return wrap({});
}

std::string OpReader::getRefusal() const {
  return refusals.empty()
             ? ""
             : scope.name.str() + " with " + llvm::join(refusals, " or with ") +
                   " is not supported";
}

/// Bookkeeping, and hints that only choose among a backend's kernels or
/// calibrate quantized ones.
static bool isIrrelevant(StringRef name) {
  static const llvm::StringSet<> names = {
      "op_role", "op_role_var", "op_namescope", "op_callstack", "op_device",
      "struct_name", "is_test", "use_cudnn", "use_mkldnn", "use_onednn",
      "mkldnn_data_type", "onednn_data_type", "use_quantizer",
      "workspace_size_MB", "exhaustive_search", "use_addto", "force_cpu",
      "place", "place_type", "force_fp32_output", "with_quant_attr",
      "out_threshold", "skip_quant", "x_data_format", "y_data_format",
      "scale_x", "scale_y", "scale_out", "stop_gradient", "persistable",
      "chunk_id", "origin_id", "inplace", "name", "quantization_type",
      "bit_length", "activation_bits", "weight_bits", "enable_int8",
      "support_int8",
      // Parameters of fusions whose switches must be off.
      "fuse_alpha", "fuse_beta", "fuse_brelu_threshold"};
  // As "Out0_threshold": the largest value that calibration saw in a slot.
  if (StringRef slot = name; slot.consume_back("_threshold") && !slot.empty() &&
                             llvm::isDigit(slot.back()))
    return true;
  return names.contains(name) || name.starts_with("Scale_") ||
         name.ends_with("_quant_scale");
}

static bool isSwitchedOff(const OpDesc::Attr &attr) {
  SmallVector<long double> numbers;
  return attr == OpDesc::Attr(false) || attr == OpDesc::Attr(0) ||
         attr == OpDesc::Attr(std::string()) ||
         (appendNumbers(attr, numbers) && numbers.empty());
}

void OpReader::checkAllRead() {
  for (const std::string &name : desc.getAttrNames()) {
    if (seen.contains(name) || isIrrelevant(name))
      continue;
    if (!name.starts_with("fuse") ||
        !isSwitchedOff(llvm::cantFail(desc.getAttr(name))))
      refuse("attribute '" + name + "'");
  }
  llvm::StringSet<> operands;
  for (const std::string &slot : desc.getInputNames()) {
    operands.insert_range(orEmpty(desc.getInput(slot)));
    if (!seen.contains(slot) && has(slot))
      refuse("input '" + slot + "'");
  }
  // A side output that reuses an input's name, as MeanOut does, leaves it as
  // is.
  for (const std::string &slot : desc.getOutputNames())
    for (const std::string &name : orEmpty(desc.getOutput(slot)))
      if (scope.used.contains(name) && !results.contains(name) &&
          !operands.contains(name) && !seen.contains(slot))
        refuse("a reader of its output '" + slot + "'");
}
