#include "paddle-mlir/Format/Onnx/Import.h"
#include "ModelFile.h"
#include "paddle-mlir/Dialect/Model.h"
#include "paddle-mlir/Dialect/Onnx/Ops.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::onnx;

/// Before this, broadcasting was explicit and many ops meant something else.
constexpr int64_t oldestOpset = 7;

static bool isDefaultDomain(StringRef domain) {
  return domain.empty() || domain == "ai.onnx";
}

/// Null unless the value is a tensor of a type that we have.
static TensorType getDeclaredType(MLIRContext *context,
                                  const onnx_file::ValueInfo &info) {
  const auto &tensor = info.type().tensor_type();
  Type element = getElementType(context, tensor.elem_type());
  if (!element)
    return {};
  if (!tensor.has_shape())
    return UnrankedTensorType::get(element);
  SmallVector<int64_t> shape, known;
  for (const auto &dim : tensor.shape().dim()) {
    bool isKnown = dim.has_dim_value() && dim.dim_value() >= 0;
    shape.push_back(isKnown ? dim.dim_value() : ShapedType::kDynamic);
    known.push_back(isKnown ? dim.dim_value() : 1);
  }
  return getByteSize(known, element) ? RankedTensorType::get(shape, element)
                                     : nullptr;
}

/// The element type of an op's first result, where its operands tell.
static Type deriveElementType(Operation *op) {
  Builder b(op->getContext());
  if (isa<onnx::EqualOp, LessOp, LessOrEqualOp, GreaterOp, GreaterOrEqualOp,
          IsNaNOp>(op))
    return b.getI1Type();
  if (isa<onnx::ShapeOp>(op))
    return b.getI64Type();
  if (auto to = op->getAttrOfType<IntegerAttr>("to"))
    return getElementType(b.getContext(), to.getInt());
  if (auto fill = dyn_cast<ConstantOfShapeOp>(op))
    return fill.getValueAttr() ? fill.getValueAttr().getElementType()
                               : b.getF32Type();
  if (isa<NodeOp>(op) || op->getNumOperands() == 0)
    return {};
  auto source = dyn_cast<TensorType>(
      op->getOperand(isa<onnx::WhereOp>(op) ? 1 : 0).getType());
  return source ? source.getElementType() : nullptr;
}

/// How many operands an op's definition has, unless they are variadic.
static std::optional<size_t> getOperandCount(RegisteredOperationName name) {
  if (name.hasTrait<OpTrait::OneOperand>())
    return 1;
  std::array matches = {name.hasTrait<OpTrait::NOperands<2>::Impl>(),
                        name.hasTrait<OpTrait::NOperands<3>::Impl>(),
                        name.hasTrait<OpTrait::NOperands<4>::Impl>(),
                        name.hasTrait<OpTrait::NOperands<5>::Impl>()};
  const bool *found = llvm::find(matches, true);
  return found == matches.end()
             ? std::nullopt
             : std::optional<size_t>(found - matches.begin() + 2);
}

namespace {
/// Imports one graph into one block.
class GraphImporter {
public:
  GraphImporter(OnnxModelFile &file, StringRef path, int64_t opset,
                const onnx_file::Graph &graph, Block *block,
                MLIRContext *context, GraphImporter *parent = nullptr)
      : file(file), path(path), opset(opset), graph(graph), block(block),
        builder(context), parent(parent) {
    builder.setInsertionPointToEnd(block);
  }

  /// Adds the arguments and ops, and returns the outputs.
  FailureOr<SmallVector<Value>> import();
  ArrayRef<const onnx_file::ValueInfo *> getInputs() const { return inputs; }

private:
  Location getLoc(const Twine &what, StringRef tensor) {
    return getSourceLoc(builder.getContext(), path, what, tensor);
  }
  Value read(const std::string &name, Location loc);
  Value getNone(Location loc);
  ElementsAttr readTensor(const onnx_file::Tensor &tensor, Location loc);
  Attribute readAttribute(const onnx_file::Attribute &attribute, Location loc);
  Operation *createConstant(const NamedAttrList &attributes, Location loc);
  Operation *createKnown(RegisteredOperationName name,
                         SmallVector<Value> operands, NamedAttrList &attributes,
                         size_t results, Location loc);
  Operation *createGeneric(const onnx_file::Node &node, ValueRange operands,
                           NamedAttrList &attributes, Location loc);
  LogicalResult importNode(const onnx_file::Node &node, size_t position);

  OnnxModelFile &file;
  StringRef path;
  int64_t opset;
  const onnx_file::Graph &graph;
  Block *block;
  OpBuilder builder;
  GraphImporter *parent;
  SmallVector<const onnx_file::ValueInfo *> inputs;
  llvm::StringMap<Value> values;
  llvm::StringMap<const onnx_file::Tensor *> initializers;
  llvm::StringMap<TensorType> declaredTypes;
  Value none;
};
} // namespace

Value GraphImporter::getNone(Location loc) {
  if (!none)
    none = NoneOp::create(builder, loc, builder.getNoneType());
  return none;
}

ElementsAttr GraphImporter::readTensor(const onnx_file::Tensor &tensor,
                                       Location loc) {
  llvm::Expected<HostTensor> data =
      file.readTensor(builder.getContext(), tensor);
  if (data)
    return data->toAttribute(getTensorName(loc));
  emitError(loc, "cannot read the tensor: " + llvm::toString(data.takeError()));
  return {};
}

Value GraphImporter::read(const std::string &name, Location loc) {
  if (Value value = values.lookup(name))
    return value;
  if (const onnx_file::Tensor *tensor = initializers.lookup(name)) {
    Location weightLoc = getLoc("initializer", name);
    ElementsAttr data = readTensor(*tensor, weightLoc);
    return data ? values[name] = onnx::ConstantOp::create(builder, weightLoc,
                                                          data.getType(), data)
                : Value();
  }
  if (parent)
    return parent->read(name, loc);
  emitError(loc) << "'" << name
                 << "' is no input, initializer or output of an earlier node";
  return {};
}

Attribute GraphImporter::readAttribute(const onnx_file::Attribute &attribute,
                                       Location loc) {
  using Kind = onnx_file::Attribute;
  switch (attribute.type()) {
  case Kind::FLOAT:
    return builder.getF32FloatAttr(attribute.f());
  case Kind::INT:
    return builder.getI64IntegerAttr(attribute.i());
  case Kind::STRING:
    return builder.getStringAttr(attribute.s());
  case Kind::TENSOR:
    return readTensor(attribute.t(), loc);
  case Kind::FLOATS:
    return builder.getF32ArrayAttr(llvm::to_vector(attribute.floats()));
  case Kind::INTS:
    return builder.getI64ArrayAttr(llvm::to_vector(attribute.ints()));
  case Kind::STRINGS:
    return builder.getStrArrayAttr(
        llvm::to_vector_of<StringRef>(attribute.strings()));
  default:
    emitError(loc) << "the attribute '" << attribute.name()
                   << "' has an unsupported type";
    return {};
  }
}

Operation *GraphImporter::createConstant(const NamedAttrList &attributes,
                                         Location loc) {
  Attribute value = attributes.getAttrs().size() == 1
                        ? attributes.begin()->getValue()
                        : nullptr;
  auto list = dyn_cast_if_present<ArrayAttr>(value);
  ArrayRef<Attribute> elements = list ? list.getValue() : ArrayRef(value);
  if (llvm::all_of(elements, llvm::IsaAndPresentPred<IntegerAttr, FloatAttr>)) {
    Type type = attributes.begin()->getName().getValue().contains("float")
                    ? Type(builder.getF32Type())
                    : builder.getI64Type();
    auto count = static_cast<int64_t>(elements.size());
    if (elements.empty() || cast<TypedAttr>(elements.front()).getType() == type)
      value = DenseElementsAttr::get(
          RankedTensorType::get(ArrayRef(&count, list ? 1 : 0), type),
          elements);
  }
  if (auto tensor = dyn_cast_if_present<ElementsAttr>(value))
    return onnx::ConstantOp::create(builder, loc, tensor.getType(), tensor);
  emitError(loc, "Constant needs exactly one numeric value");
  return nullptr;
}

Operation *GraphImporter::createKnown(RegisteredOperationName name,
                                      SmallVector<Value> operands,
                                      NamedAttrList &attributes, size_t results,
                                      Location loc) {
  for (NamedAttribute attribute : attributes) {
    if (!declaresAttr(name, attribute.getName())) {
      emitError(loc) << name.stripDialect() << " has the unknown attribute '"
                     << attribute.getName().getValue() << "'";
      return nullptr;
    }
  }
  if (failed(name.verifyInherentAttrs(attributes, [&] {
        return emitError(loc) << name.stripDialect() << ": ";
      })))
    return nullptr;
  // Opset 11 put `roi` before `scales`.
  if (name.getTypeID() == TypeID::get<ResizeOp>() && opset < 11 &&
      !operands.empty())
    operands.insert(operands.begin() + 1, getNone(loc));
  while (operands.size() < getOperandCount(name).value_or(0))
    operands.push_back(getNone(loc));
  OperationState state(loc, name, operands,
                       SmallVector<Type>(results, builder.getNoneType()),
                       attributes);
  Operation *op = builder.create(state);
  return succeeded(name.verifyInvariants(op)) ? op : nullptr;
}

Operation *GraphImporter::createGeneric(const onnx_file::Node &node,
                                        ValueRange operands,
                                        NamedAttrList &attributes,
                                        Location loc) {
  // Subgraphs come first, since they may call for initializers of this graph.
  SmallVector<std::unique_ptr<Block>> bodies;
  SmallVector<StringRef> names;
  for (const onnx_file::Attribute &attribute : node.attribute()) {
    if (attribute.type() != onnx_file::Attribute::GRAPH)
      continue;
    names.push_back(attribute.name());
    Block *body = bodies.emplace_back(std::make_unique<Block>()).get();
    GraphImporter nested(file, path, opset, attribute.g(), body,
                         builder.getContext(), this);
    FailureOr<SmallVector<Value>> outputs = nested.import();
    if (failed(outputs))
      return nullptr;
    onnx::YieldOp::create(nested.builder, loc, *outputs);
  }
  auto op = NodeOp::create(
      builder, loc,
      SmallVector<Type>(node.output_size(), builder.getNoneType()), operands,
      builder.getStringAttr(node.op_type()),
      isDefaultDomain(node.domain()) ? nullptr
                                     : builder.getStringAttr(node.domain()),
      attributes.empty() ? nullptr
                         : attributes.getDictionary(builder.getContext()),
      names.empty() ? nullptr : builder.getStrArrayAttr(names), bodies.size());
  for (auto [region, body] : llvm::zip_equal(op.getGraphs(), bodies))
    region.push_back(body.release());
  return op;
}

LogicalResult GraphImporter::importNode(const onnx_file::Node &node,
                                        size_t position) {
  Location loc =
      getLoc("node " + Twine(position) +
                 (node.name().empty() ? "" : " '" + node.name() + "'"),
             node.output().empty() ? "" : StringRef(node.output(0)));
  SmallVector<Value> operands;
  for (const std::string &name : node.input())
    if (!operands.emplace_back(name.empty() ? getNone(loc) : read(name, loc)))
      return failure();
  NamedAttrList attributes;
  for (const onnx_file::Attribute &attribute : node.attribute()) {
    if (attribute.type() == onnx_file::Attribute::GRAPH)
      continue;
    Attribute value = readAttribute(attribute, loc);
    if (!value)
      return failure();
    if (attribute.name().empty() || attributes.set(attribute.name(), value))
      return emitError(loc) << "the attribute name '" << attribute.name()
                            << "' is empty or repeated";
  }

  // Our own helper ops are in lower case, and ONNX's are not.
  auto name = RegisteredOperationName::lookup("onnx." + node.op_type(),
                                              builder.getContext());
  Operation *op = nullptr;
  if (!name || !isDefaultDomain(node.domain()) ||
      !llvm::isUpper(node.op_type().front()))
    op = createGeneric(node, operands, attributes, loc);
  else if (node.op_type() == "Constant")
    op = createConstant(attributes, loc);
  else
    op = createKnown(*name, operands, attributes, node.output_size(), loc);
  if (!op)
    return failure();

  for (auto [output, result] : llvm::zip(node.output(), op->getResults())) {
    if (!output.empty() && !values.try_emplace(output, result).second)
      return emitError(loc) << "'" << output << "' is defined twice";
    if (isa<onnx::ConstantOp>(op))
      continue;
    if (TensorType declared = declaredTypes.lookup(output))
      result.setType(declared);
    else if (Type element = result.getResultNumber() == 0
                                ? deriveElementType(op)
                                : nullptr)
      result.setType(UnrankedTensorType::get(element));
  }
  return success();
}

FailureOr<SmallVector<Value>> GraphImporter::import() {
  MLIRContext *context = builder.getContext();
  if (!graph.sparse_initializer().empty())
    return emitError(getLoc("graph", graph.name()),
                     "sparse initializers are not supported");
  for (const onnx_file::Tensor &tensor : graph.initializer())
    initializers[tensor.name()] = &tensor;
  for (const auto &info : llvm::concat<const onnx_file::ValueInfo>(
           graph.value_info(), graph.output()))
    declaredTypes[info.name()] = getDeclaredType(context, info);

  for (const onnx_file::ValueInfo &input : graph.input()) {
    if (initializers.contains(input.name()))
      continue;
    Location loc = getLoc("input", input.name());
    Type type = getDeclaredType(context, input);
    if (!type && !parent)
      return emitError(loc, "the input is not a tensor of a supported type");
    values[input.name()] =
        block->addArgument(type ? type : builder.getNoneType(), loc);
    inputs.push_back(&input);
  }
  for (auto [position, node] : llvm::enumerate(graph.node()))
    if (failed(importNode(node, position)))
      return failure();
  SmallVector<Value> outputs;
  for (const onnx_file::ValueInfo &output : graph.output())
    if (!outputs.emplace_back(
            read(output.name(), getLoc("output", output.name()))))
      return failure();
  return outputs;
}

/// Records what the file says beside its graph, and returns the default opset.
static int64_t describeModel(const onnx_file::Model &model, ModuleOp module) {
  Builder b(module.getContext());
  int64_t opset = INT64_MAX;
  NamedAttrList domains;
  for (const onnx_file::OperatorSet &set : model.opset_import()) {
    if (isDefaultDomain(set.domain()))
      module->setAttr(opsetAttrName,
                      b.getI64IntegerAttr(opset = set.version()));
    else
      domains.set(set.domain(), b.getI64IntegerAttr(set.version()));
  }
  if (!domains.empty())
    module->setAttr("onnx.domains", domains.getDictionary(b.getContext()));
  SmallVector<Attribute> metadata;
  for (const onnx_file::Entry &entry : model.metadata_props())
    metadata.push_back(b.getStrArrayAttr({entry.key(), entry.value()}));
  if (!metadata.empty())
    module->setAttr("onnx.metadata", b.getArrayAttr(metadata));
  return opset;
}

static void namePorts(func::FuncOp function,
                      ArrayRef<const onnx_file::ValueInfo *> inputs,
                      const onnx_file::Graph &graph) {
  Builder b(function.getContext());
  for (auto [i, input] : llvm::enumerate(inputs)) {
    function.setArgAttr(i, nameAttrName, b.getStringAttr(input->name()));
    SmallVector<StringRef> names;
    for (const auto &dim : input->type().tensor_type().shape().dim())
      names.push_back(dim.dim_param());
    if (llvm::any_of(names, [](StringRef name) { return !name.empty(); }))
      function.setArgAttr(i, dimNamesAttrName, b.getStrArrayAttr(names));
  }
  for (auto [i, output] : llvm::enumerate(graph.output()))
    function.setResultAttr(i, nameAttrName, b.getStringAttr(output.name()));
}

OwningOpRef<ModuleOp> paddle::importOnnx(MLIRContext *context, StringRef path) {
  context->loadDialect<OnnxDialect, func::FuncDialect>();
  OnnxModelFile file;
  if (llvm::Error error = file.open(path)) {
    emitError(UnknownLoc::get(context), llvm::toString(std::move(error)));
    return nullptr;
  }
  Location loc = NameLoc::get(StringAttr::get(context, path));
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  int64_t opset = describeModel(file.getModel(), *module);
  if (opset < oldestOpset) {
    emitError(loc) << "opset " << opset
                   << " is not supported: convert the model to opset "
                   << oldestOpset << " or later";
    return nullptr;
  }

  auto builder = OpBuilder::atBlockEnd(module->getBody());
  auto function = func::FuncOp::create(builder, loc, "main",
                                       builder.getFunctionType({}, {}));
  GraphImporter importer(file, path, opset, file.getModel().graph(),
                         function.addEntryBlock(), context);
  FailureOr<SmallVector<Value>> outputs = importer.import();
  if (failed(outputs))
    return nullptr;
  builder.setInsertionPointToEnd(&function.front());
  func::ReturnOp::create(builder, loc, *outputs);
  updateSignature(function);
  namePorts(function, importer.getInputs(), file.getModel().graph());
  return module;
}
