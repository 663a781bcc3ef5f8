#include "GraphImporter.h"
#include "paddle-mlir/Dialect/Limits.h"
#include "paddle-mlir/Dialect/Model.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Onnx/Schema.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::paddle;

static SmallVector<int64_t> getDeclaredShape(const onnx_file::ValueInfo &info) {
  SmallVector<int64_t> shape;
  for (const auto &dim : info.type().tensor_type().shape().dim())
    shape.push_back(dim.has_dim_value() && dim.dim_value() >= 0
                        ? dim.dim_value()
                        : ShapedType::kDynamic);
  return shape;
}

/// Why the declared type is past a limit, or "".
static std::string findDeclaredExcess(MLIRContext *context,
                                      const onnx_file::ValueInfo &info) {
  Type element =
      onnx::getElementType(context, info.type().tensor_type().elem_type());
  return element ? findShapeExcess(getDeclaredShape(info), element) : "";
}

TensorType paddle::getDeclaredType(MLIRContext *context,
                                   const onnx_file::ValueInfo &info) {
  const auto &tensor = info.type().tensor_type();
  Type element = onnx::getElementType(context, tensor.elem_type());
  if (!element)
    return {};
  if (!tensor.has_shape())
    return UnrankedTensorType::get(element);
  return findDeclaredExcess(context, info).empty()
             ? RankedTensorType::get(getDeclaredShape(info), element)
             : nullptr;
}

/// The element type of an op's first result, where its operands tell.
static Type deriveElementType(Operation *op, int64_t opset) {
  MLIRContext *context = op->getContext();
  StringRef name = onnx::getOpType(op);
  const onnx::Schema *schema = onnx::findSchema(name, opset);
  if (!schema || isa<onnx::NodeOp>(op))
    return {};
  if (auto to = op->getAttrOfType<IntegerAttr>("to"))
    return onnx::getElementType(context, to.getInt());
  if (name == "ConstantOfShape") {
    auto value = op->getAttrOfType<ElementsAttr>("value");
    return value ? value.getElementType() : Float32Type::get(context);
  }
  if (llvm::has_single_bit(schema->resultTypes))
    return onnx::getElementType(context,
                                llvm::countr_zero(schema->resultTypes));
  if (static_cast<unsigned>(schema->resultLike) >= op->getNumOperands())
    return {};
  auto like =
      dyn_cast<TensorType>(op->getOperand(schema->resultLike).getType());
  return like ? like.getElementType() : nullptr;
}

Location GraphImporter::getLoc(const Twine &what, StringRef tensor) {
  if (!call)
    return getSourceLoc(builder.getContext(), source.path, what, tensor);
  StringRef outer = call->names.lookup(tensor);
  return getSourceLoc(builder.getContext(), source.path,
                      call->place + ", " + what,
                      outer.empty() ? tensor : outer);
}

Value GraphImporter::getNone(Location loc) {
  if (!none)
    none = onnx::NoneOp::create(builder, loc, builder.getNoneType());
  return none;
}

LogicalResult GraphImporter::define(const std::string &name, Value value,
                                    Location loc) {
  if (name.empty() || values.try_emplace(name, value).second)
    return success();
  return emitError(loc) << "'" << name << "' is defined twice";
}

Attribute GraphImporter::readTensor(const onnx_file::Tensor &tensor,
                                    Location loc) {
  MLIRContext *context = builder.getContext();
  auto refuse = [&](llvm::Error error) {
    emitError(loc,
              "cannot read the tensor: " + llvm::toString(std::move(error)));
    return Attribute();
  };
  if (tensor.data_type() <= 0 ||
      onnx::getElementType(context, tensor.data_type())) {
    llvm::Expected<HostTensor> data = source.file.readTensor(context, tensor);
    return data ? data->toAttribute(getTensorName(loc))
                : refuse(data.takeError());
  }
  auto bytes = source.file.readBytes(context, tensor);
  if (!bytes)
    return refuse(bytes.takeError());
  onnx_file::Tensor header = tensor;
  header.clear_name();
  header.clear_raw_data();
  header.clear_external_data();
  header.clear_data_location();
  NamedAttrList fields;
  fields.set(tensorKey, builder.getStringAttr(header.SerializeAsString()));
  if (const std::optional<HostTensor> &data = *bytes)
    fields.set(dataKey, data->toAttribute(getTensorName(loc)));
  return fields.getDictionary(context);
}

Value GraphImporter::read(const std::string &name, Location loc) {
  if (Value value = values.lookup(name))
    return value;
  if (const onnx_file::Tensor *tensor = initializers.lookup(name)) {
    Location weightLoc = getLoc("initializer", name);
    Attribute data = readTensor(*tensor, weightLoc);
    return data ? values[name] =
                      createConstant({"value", data}, weightLoc)->getResult(0)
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
  case Kind::INTS:
    return builder.getI64ArrayAttr(llvm::to_vector(attribute.ints()));
  case Kind::UNDEFINED:
  case Kind::GRAPHS:
    emitError(loc) << "the attribute '" << attribute.name()
                   << "' has an unsupported type";
    return {};
  default:
    break;
  }
  // An empty array would not say what it is an array of.
  if (attribute.type() == Kind::FLOATS && !attribute.floats().empty())
    return builder.getF32ArrayAttr(llvm::to_vector(attribute.floats()));
  if (attribute.type() == Kind::STRINGS && !attribute.strings().empty())
    return builder.getStrArrayAttr(
        llvm::to_vector_of<StringRef>(attribute.strings()));
  return builder.getDictionaryAttr(builder.getNamedAttr(
      attributeKey, builder.getStringAttr(attribute.SerializeAsString())));
}

/// A node's attributes, with those of the call in place of references to them.
GraphImporter::Attributes
GraphImporter::bindAttributes(const onnx_file::Node &node) {
  Attributes result;
  for (const onnx_file::Attribute &attribute : node.attribute()) {
    BoundAttribute bound(&attribute, this);
    if (call && !attribute.ref_attr_name().empty())
      bound = call->attributes.lookup(attribute.ref_attr_name());
    if (bound.first)
      result.emplace_back(attribute.name(), bound);
  }
  return result;
}

Operation *GraphImporter::createConstant(NamedAttribute attribute,
                                         Location loc) {
  Attribute value = attribute.getValue();
  auto list = dyn_cast<ArrayAttr>(value);
  ArrayRef<Attribute> elements = list ? list.getValue() : ArrayRef(value);
  Type type = attribute.getName().getValue().contains("float")
                  ? Type(builder.getF32Type())
                  : builder.getI64Type();
  if (llvm::all_of(elements, [&](Attribute element) {
        auto typed = dyn_cast<TypedAttr>(element);
        return typed && typed.getType() == type;
      })) {
    int64_t count = std::ssize(elements);
    value = DenseElementsAttr::get(
        RankedTensorType::get(ArrayRef(&count, list ? 1 : 0), type), elements);
  }
  if (auto tensor = dyn_cast<ElementsAttr>(value))
    return onnx::ConstantOp::create(builder, loc, tensor.getType(), tensor);
  return onnx::NodeOp::create(builder, loc, builder.getNoneType(), {},
                              builder.getStringAttr("Constant"), nullptr,
                              builder.getDictionaryAttr(attribute), nullptr, 0);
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
  if (name.stripDialect() == "Resize" && source.opset < 11 && !operands.empty())
    operands.insert(operands.begin() + 1, getNone(loc));
  while (operands.size() < onnx::getOperandCount(name))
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
  for (auto [name, bound] : bindAttributes(node)) {
    if (bound.first->type() != onnx_file::Attribute::GRAPH)
      continue;
    llvm::SaveAndRestore nested(source.depth, source.depth + 1);
    if (source.depth > maxRegionDepth) {
      emitError(loc, describeDeepRegions());
      return nullptr;
    }
    names.push_back(name);
    OpBuilder inner(builder.getContext());
    inner.setInsertionPointToEnd(
        bodies.emplace_back(std::make_unique<Block>()).get());
    FailureOr<SmallVector<Value>> outputs =
        GraphImporter(source, inner, bound.second).import(bound.first->g());
    if (failed(outputs))
      return nullptr;
    onnx::YieldOp::create(inner, loc, *outputs);
  }
  auto op = onnx::NodeOp::create(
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

Operation *GraphImporter::create(const onnx_file::Node &node,
                                 ArrayRef<Value> operands, Location loc) {
  NamedAttrList attributes;
  bool isPlain = isDefaultDomain(node.domain());
  for (auto [name, bound] : bindAttributes(node)) {
    if (bound.first->type() == onnx_file::Attribute::GRAPH) {
      isPlain = false;
      continue;
    }
    Attribute value = readAttribute(*bound.first, loc);
    if (!value)
      return nullptr;
    if (name.empty() || attributes.set(name, value)) {
      emitError(loc) << "the attribute name '" << name
                     << "' is empty or repeated";
      return nullptr;
    }
    isPlain &= !isa<DictionaryAttr>(value);
  }
  if (isDefaultDomain(node.domain()) && node.op_type() == "Constant") {
    if (attributes.getAttrs().size() == 1)
      return createConstant(*attributes.begin(), loc);
    emitError(loc, "Constant needs exactly one value");
    return nullptr;
  }
  // Our own helper ops are in lower case, and ONNX's are not.
  auto name = RegisteredOperationName::lookup("onnx." + node.op_type(),
                                              builder.getContext());
  return name && isPlain && llvm::isUpper(node.op_type().front())
             ? createKnown(*name, SmallVector<Value>(operands), attributes,
                           node.output_size(), loc)
             : createGeneric(node, operands, attributes, loc);
}

LogicalResult GraphImporter::expand(const onnx_file::Function &function,
                                    const onnx_file::Node &node,
                                    ArrayRef<Value> operands,
                                    const std::string &place, Location loc) {
  auto refuse = [&] {
    return emitError(loc) << "the function '" << function.name() << "' ";
  };
  int depth = 0;
  for (const Call *outer = call; outer; outer = outer->caller, ++depth)
    if (outer->function == &function)
      return refuse() << "calls itself";
  if (depth >= maxCallDepth)
    return refuse() << "nests too deeply: the limit is " << maxCallDepth
                    << " calls";
  if (node.input_size() > function.input_size() ||
      node.output_size() > function.output_size())
    return refuse() << "has fewer inputs or outputs than this call";

  Call inner{&function, call,
             (call ? call->place + ", " : "") + place + " in " +
                 function.name()};
  GraphImporter body(source, builder);
  body.call = &inner;
  for (const onnx_file::Attribute &attribute : function.attribute_proto())
    inner.attributes[attribute.name()] = {&attribute, &body};
  for (auto [name, bound] : bindAttributes(node))
    inner.attributes[name] = bound;
  for (auto [formal, actual] : llvm::zip(function.output(), node.output()))
    inner.names[formal] = actual;
  for (auto [i, formal] : llvm::enumerate(function.input()))
    body.values[formal] = i < operands.size() ? operands[i] : getNone(loc);

  for (auto [position, next] : llvm::enumerate(function.node()))
    if (failed(body.importNode(next, position)))
      return failure();
  for (auto [formal, actual] : llvm::zip(function.output(), node.output())) {
    Value result = actual.empty() ? getNone(loc) : body.read(formal, loc);
    if (!result || failed(define(actual, result, loc)))
      return failure();
    if (TensorType declared = declaredTypes.lookup(actual);
        declared && onnx::isGiven(result) &&
        !isa<RankedTensorType>(result.getType()) && result.getDefiningOp())
      result.setType(declared);
  }
  return success();
}

LogicalResult GraphImporter::importNode(const onnx_file::Node &node,
                                        size_t position) {
  std::string place = "node " + std::to_string(position) +
                      (node.name().empty() ? "" : " '" + node.name() + "'");
  Location loc =
      getLoc(place, node.output().empty() ? "" : StringRef(node.output(0)));
  // A function may use a graph that it is given any number of times.
  if (++source.nodes > maxOps)
    return emitError(loc, describeTooManyOps());
  for (const onnx_file::Attribute &attribute : node.attribute())
    if (!call && !attribute.ref_attr_name().empty())
      return emitError(loc) << "the attribute '" << attribute.name()
                            << "' refers to a function's, outside any function";
  for (const std::string &name : node.output())
    if (!name.empty() && initializers.contains(name))
      return emitError(loc) << "'" << name << "' is defined twice";
  SmallVector<Value> operands;
  for (const std::string &name : node.input())
    if (!operands.emplace_back(name.empty() ? getNone(loc) : read(name, loc)))
      return failure();
  if (const onnx_file::Function *function = source.findFunction(node))
    return expand(*function, node, operands, place, loc);
  if (isDefaultDomain(node.domain()) && source.opset == INT64_MAX)
    return emitError(loc) << "the model gives no opset for " << node.op_type();

  Operation *op = create(node, operands, loc);
  if (!op)
    return failure();
  if (op->getNumResults() > 1)
    op->setDiscardableAttr(
        onnx::outputsAttrName,
        builder.getStrArrayAttr(llvm::to_vector_of<StringRef>(node.output())));
  for (auto [output, result] : llvm::zip(node.output(), op->getResults())) {
    if (failed(define(output, result, loc)))
      return failure();
    if (isa<onnx::ConstantOp>(op))
      continue;
    if (TensorType declared = declaredTypes.lookup(output))
      result.setType(declared);
    else if (Type element = result.getResultNumber() == 0
                                ? deriveElementType(op, source.opset)
                                : nullptr)
      result.setType(UnrankedTensorType::get(element));
  }
  return success();
}

FailureOr<SmallVector<Value>>
GraphImporter::import(const onnx_file::Graph &graph) {
  MLIRContext *context = builder.getContext();
  if (!graph.sparse_initializer().empty())
    return emitError(getLoc("graph", graph.name()),
                     "sparse initializers are not supported");
  // Names must be unique, but some exporters repeat a shared weight.
  for (const onnx_file::Tensor &tensor : graph.initializer())
    if (auto [entry, isNew] = initializers.try_emplace(tensor.name(), &tensor);
        !isNew && !source.file.areEqual(*entry->second, tensor))
      return emitError(getLoc("initializer", tensor.name()))
             << "'" << tensor.name() << "' is defined twice";
  for (const auto &info : llvm::concat<const onnx_file::ValueInfo>(
           graph.input(), graph.value_info(), graph.output()))
    if (std::string excess = findDeclaredExcess(context, info); !excess.empty())
      return emitError(getLoc("graph", info.name()),
                       "the tensor has " + excess);
  for (const auto &info : llvm::concat<const onnx_file::ValueInfo>(
           graph.value_info(), graph.output()))
    declaredTypes[info.name()] = getDeclaredType(context, info);

  for (const onnx_file::ValueInfo &input : graph.input()) {
    Location loc = getLoc("input", input.name());
    Type type = getDeclaredType(context, input);
    Attribute value;
    if (const onnx_file::Tensor *tensor = initializers.lookup(input.name())) {
      // Before IR version 4, every initializer had to be listed as an input.
      if (parent || source.file.getModel().ir_version() < 4)
        continue;
      value = readTensor(*tensor, loc);
      if (!value)
        return failure();
      auto elements = dyn_cast<ElementsAttr>(value);
      if (elements && type &&
          (getElementTypeOrSelf(type) != elements.getElementType() ||
           failed(verifyCompatibleShape(type, elements.getType()))))
        return emitError(loc) << "the initializer is a " << elements.getType()
                              << ", but the input a " << type;
      if (elements && !isa_and_present<RankedTensorType>(type))
        type = elements.getType();
    }
    if (!type && !parent && !input.has_type())
      return emitError(loc, "the input has no type");
    if (failed(define(input.name(),
                      builder.getBlock()->addArgument(
                          type ? type : builder.getNoneType(), loc),
                      loc)))
      return failure();
    inputs.push_back({&input, value});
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
