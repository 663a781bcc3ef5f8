#include "GraphImporter.h"
#include "paddle-mlir/Dialect/Limits.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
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
  if (!tensor.has_shape() || !findDeclaredExcess(context, info).empty())
    return UnrankedTensorType::get(element);
  return RankedTensorType::get(getDeclaredShape(info), element);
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

bool GraphImporter::isDefined(StringRef name) const {
  return values.contains(name) || hasInitializer(name) ||
         (parent && parent->isDefined(name));
}

Attribute GraphImporter::readInitializer(StringRef name, Location loc) {
  Attribute known = constants.lookup(name);
  return known ? known : readTensor(*initializers.lookup(name), loc);
}

Value GraphImporter::read(const std::string &name, Location loc) {
  if (Value value = values.lookup(name))
    return value;
  if (hasInitializer(name)) {
    Location weightLoc = getLoc("initializer", name);
    Attribute data = readInitializer(name, weightLoc);
    return data ? values[name] =
                      createConstant({"value", data}, weightLoc)->getResult(0)
                : Value();
  }
  if (parent)
    return parent->read(name, loc);
  emitError(loc) << "'" << name
                 << "' is no input, initializer or output of a node";
  return {};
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
  FailureOr<NamedAttrList> stored = readAttributes(node, loc);
  if (failed(stored))
    return nullptr;
  NamedAttrList &attributes = *stored;
  bool isPlain =
      isDefaultDomain(node.domain()) &&
      llvm::none_of(attributes,
                    [](NamedAttribute attribute) {
                      return isa<DictionaryAttr>(attribute.getValue());
                    }) &&
      llvm::none_of(bindAttributes(node), [](const auto &entry) {
        return entry.second.first->type() == onnx_file::Attribute::GRAPH;
      });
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

  if (failed(body.importNodes(function.node())))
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

void GraphImporter::warnIfNotImported(const onnx_file::Node &node,
                                      Location loc) {
  StringRef domain =
      isDefaultDomain(node.domain()) ? StringRef() : node.domain();
  if (!source.domains.insert(domain).second)
    return;
  if (domain.empty())
    emitWarning(
        loc,
        "the model imports no opset: the newest is taken, as in onnxruntime");
  else
    emitWarning(loc) << "the model does not import the domain '" << domain
                     << "': version " << getImpliedVersion(domain)
                     << " is taken";
}

LogicalResult GraphImporter::importNode(const onnx_file::Node &node,
                                        size_t position) {
  if (isConstantNode(node) && constants.contains(node.output(0)))
    return success();
  std::string place = describeNode(node, position);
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
    if (!name.empty() && hasInitializer(name))
      return emitError(loc) << "'" << name << "' is defined twice";
  SmallVector<Value> operands;
  for (const std::string &name : node.input())
    if (!operands.emplace_back(name.empty() ? getNone(loc) : read(name, loc)))
      return failure();
  if (const onnx_file::Function *function = source.findFunction(node))
    return expand(*function, node, operands, place, loc);
  warnIfNotImported(node, loc);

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

LogicalResult GraphImporter::importNodes(const OnnxNodes &nodes) {
  NodeOrder order =
      orderNodes(nodes, [&](StringRef name) { return isDefined(name); });
  if (order.cycle) {
    const onnx_file::Node &node = nodes[*order.cycle];
    return emitError(
        getLoc(describeNode(node, *order.cycle), node.output(0)),
        "the graph has a cycle: this node depends on its own output");
  }
  return failure(llvm::any_of(order.positions, [&](int position) {
    return failed(importNode(nodes[position], position));
  }));
}

FailureOr<SmallVector<Value>>
GraphImporter::import(const onnx_file::Graph &graph) {
  MLIRContext *context = builder.getContext();
  if (failed(collectConstants(graph)))
    return failure();
  // Only the model's inputs need their shapes. All others follow from those.
  if (!parent)
    for (const onnx_file::ValueInfo &input : graph.input())
      if (std::string excess = findDeclaredExcess(context, input);
          !excess.empty())
        return emitError(getLoc("graph", input.name()),
                         "the tensor has " + excess);
  for (const auto &info : llvm::concat<const onnx_file::ValueInfo>(
           graph.value_info(), graph.output()))
    declaredTypes[info.name()] = getDeclaredType(context, info);

  for (const onnx_file::ValueInfo &input : graph.input()) {
    Location loc = getLoc("input", input.name());
    Type type = getDeclaredType(context, input);
    Attribute value;
    if (hasInitializer(input.name())) {
      // Before IR version 4, every initializer had to be listed as an input.
      if (parent || source.file.getModel().ir_version() < 4)
        continue;
      value = readInitializer(input.name(), loc);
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
  if (failed(importNodes(graph.node())))
    return failure();
  SmallVector<Value> outputs;
  for (const onnx_file::ValueInfo &output : graph.output())
    if (!outputs.emplace_back(
            read(output.name(), getLoc("output", output.name()))))
      return failure();
  return outputs;
}
