#include "GraphExporter.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/NamedOps.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Onnx/Schema.h"
#include "paddle-mlir/Dialect/Paddle/Fused.h"

using namespace mlir;
using namespace mlir::paddle;

/// A smaller constant stays in its subgraph, where shape inference can read it.
constexpr int64_t maxLocalElements = 128;

/// The name in a location such as "y"("node 3 'name'"("file")), or "".
static StringRef getNodeName(Location loc) {
  auto tensor = loc->findInstanceOf<NameLoc>();
  auto node = tensor ? dyn_cast<NameLoc>(tensor.getChildLoc()) : nullptr;
  StringRef text = node ? node.getName().getValue() : "";
  return text.starts_with("node ") && text.consume_back("'")
             ? text.split('\'').second
             : "";
}

/// An optional output that the source left out, and that nothing has come to
/// use.
static bool isOmitted(OpResult result) {
  return result.use_empty() &&
         result.getOwner()->hasAttr(onnx::outputsAttrName) &&
         getValueName(result).empty();
}

std::string GraphExporter::claim(StringRef wanted) {
  std::string name = wanted.str();
  while (!taken.try_emplace(name).second)
    name = (wanted + "_" + Twine(++taken[wanted])).str();
  return name;
}

LogicalResult GraphExporter::assignNames(func::FuncOp function) {
  for (BlockArgument input : function.getArguments()) {
    std::string name = getInputName(function, input.getArgNumber());
    if (name.empty() || !taken.try_emplace(name).second)
      return emitError(input.getLoc())
             << "the input name '" << name << "' is empty or repeated";
    if (auto type = dyn_cast<TensorType>(input.getType());
        type && onnx::getDataType(type.getElementType()) == 0)
      return emitError(input.getLoc())
             << "the input '" << name << "' has the type " << type
             << ", which ONNX lacks";
    names[input] = name;
  }
  for (OpOperand &output : function.front().getTerminator()->getOpOperands())
    if (std::string name = getOutputName(function, output.getOperandNumber());
        taken.try_emplace(name).second)
      names.try_emplace(output.get(), name);

  SmallVector<Value> values;
  function.walk<WalkOrder::PreOrder>([&](Block *block) {
    if (isa<FusedOp>(block->getParentOp()))
      return WalkResult::skip();
    llvm::append_range(values, block->getArguments());
    for (Operation &op : *block)
      if (!isa<onnx::NoneOp>(op))
        llvm::copy_if(op.getResults(), std::back_inserter(values),
                      [](OpResult result) { return !isOmitted(result); });
    return WalkResult::advance();
  });
  // Of the ops that one node became, the last has its result.
  for (Value value : llvm::reverse(values))
    if (std::string name = getValueName(value); !name.empty() &&
                                                !names.contains(value) &&
                                                taken.try_emplace(name).second)
      names[value] = name;
  for (Value value : values) {
    if (names.contains(value))
      continue;
    Operation *op = value.getDefiningOp();
    std::string name = getValueName(value);
    StringRef kind = op ? onnx::getOpType(op) : "";
    names[value] = claim((name.empty() ? "" : name + "/") +
                         (kind.empty() ? "value" : kind.str()));
  }
  return success();
}

static void writeType(Type type, onnx_file::ValueInfo &info) {
  auto tensor = dyn_cast<TensorType>(type);
  if (!tensor)
    return;
  auto *written = info.mutable_type()->mutable_tensor_type();
  written->set_elem_type(
      static_cast<int32_t>(onnx::getDataType(tensor.getElementType())));
  if (!tensor.hasRank())
    return;
  auto *shape = written->mutable_shape();
  for (int64_t size : tensor.getShape())
    if (auto *dim = shape->add_dim(); ShapedType::isStatic(size))
      dim->set_dim_value(size);
}

static Type addDeclaredSizes(Type type, Attribute stored) {
  auto tensor = dyn_cast<TensorType>(type);
  auto declared = dyn_cast_if_present<DenseI64ArrayAttr>(stored);
  if (!tensor || !declared ||
      (tensor.hasRank() && tensor.getRank() != declared.size()))
    return type;
  SmallVector<int64_t> sizes(declared.size(), ShapedType::kDynamic);
  if (tensor.hasRank())
    llvm::copy(tensor.getShape(), sizes.begin());
  for (auto [size, stated] : llvm::zip_equal(sizes, declared.asArrayRef()))
    if (ShapedType::isDynamic(size) && stated >= 0)
      size = stated;
  return tensor.clone(sizes);
}

void GraphExporter::describePort(DictionaryAttr attributes,
                                 onnx_file::ValueInfo &info) {
  if (!attributes)
    return;
  if (auto type = attributes.getAs<StringAttr>(typeAttrName);
      type && !info.has_type())
    isOpaque |= info.mutable_type()->ParseFromString(type.str());
  if (auto fields = attributes.getAs<StringAttr>(otherFieldsAttrName))
    info.MergeFromString(fields.str());
  auto dimNames = attributes.getAs<ArrayAttr>(dimNamesAttrName);
  if (!dimNames ||
      std::ssize(dimNames) != info.type().tensor_type().shape().dim_size())
    return;
  for (auto [dim, attribute] : llvm::zip_equal(*info.mutable_type()
                                                    ->mutable_tensor_type()
                                                    ->mutable_shape()
                                                    ->mutable_dim(),
                                               dimNames))
    if (auto name = dyn_cast<StringAttr>(attribute);
        name && !name.empty() && !dim.has_dim_value())
      dim.set_dim_param(name.str());
}

/// `value` is an elements attribute, or a dictionary that encodes a tensor.
static FailureOr<OnnxWeight> makeWeight(Attribute value, Location loc) {
  OnnxWeight weight;
  if (auto fields = dyn_cast<DictionaryAttr>(value)) {
    auto header = fields.getAs<StringAttr>(tensorKey);
    weight.data = HostTensor::get(fields.get(dataKey));
    if (header && weight.header.ParseFromString(header.str()) &&
        weight.data.has_value() == fields.contains(dataKey))
      return weight;
  } else if (std::optional<HostTensor> data = HostTensor::get(value)) {
    for (int64_t size : data->getType().getShape())
      weight.header.add_dims(size);
    weight.header.set_data_type(static_cast<int32_t>(
        onnx::getDataType(data->getType().getElementType())));
    weight.data = data;
    if (weight.header.data_type() != 0)
      return weight;
  }
  return emitError(loc,
                   "the data of this constant is missing or of the wrong size");
}

static void embed(const OnnxWeight &weight, onnx_file::Tensor &tensor) {
  tensor = weight.header;
  if (!weight.data)
    return;
  std::string &bytes = *tensor.mutable_raw_data();
  bytes.resize(weight.data->size() *
               getByteWidth(weight.data->getType().getElementType()));
  weight.data->copyTo(bytes.data());
}

LogicalResult GraphExporter::addWeight(Attribute value, StringRef name,
                                       Location loc,
                                       onnx_file::Graph *subgraph) {
  FailureOr<OnnxWeight> weight = makeWeight(value, loc);
  if (failed(weight))
    return failure();
  isOpaque |= isa<DictionaryAttr>(value);
  weight->header.set_name(name.str());
  const std::optional<HostTensor> &data = weight->data;
  if (subgraph && (!data || data->size() <= maxLocalElements))
    embed(*weight, *subgraph->add_initializer());
  else
    weights.push_back(std::move(*weight));
  return success();
}

/// Large weights all go to the main graph, where every subgraph can see them.
/// So those that are equal in several graphs become one.
LogicalResult GraphExporter::writeConstant(Value result, Attribute value,
                                           onnx_file::Graph *subgraph) {
  if (std::optional<HostTensor> data = HostTensor::get(value);
      data && data->size() > maxLocalElements) {
    Value first = firstConstants.findOrAdd(*data, result);
    if (first.getParentBlock() != result.getParentBlock()) {
      names[result] = names.lookup(first);
      return success();
    }
  }
  return addWeight(value, names[result], result.getLoc(), subgraph);
}

LogicalResult GraphExporter::writeAttribute(Attribute value, Location loc,
                                            onnx_file::Attribute &attribute) {
  using Kind = onnx_file::Attribute;
  auto list = dyn_cast<ArrayAttr>(value);
  auto fields = dyn_cast<DictionaryAttr>(value);
  if (auto integer = dyn_cast<IntegerAttr>(value)) {
    attribute.set_type(Kind::INT);
    attribute.set_i(isa<BoolAttr>(value) ? cast<BoolAttr>(value).getValue()
                                         : integer.getValue().getSExtValue());
  } else if (auto type = dyn_cast<TypeAttr>(value)) {
    attribute.set_type(Kind::INT);
    attribute.set_i(onnx::getDataType(type.getValue()));
  } else if (auto real = dyn_cast<FloatAttr>(value)) {
    attribute.set_type(Kind::FLOAT);
    attribute.set_f(static_cast<float>(real.getValueAsDouble()));
  } else if (auto text = dyn_cast<StringAttr>(value)) {
    attribute.set_type(Kind::STRING);
    attribute.set_s(text.str());
  } else if (list && llvm::all_of(list, llvm::IsaPred<IntegerAttr>)) {
    attribute.set_type(Kind::INTS);
    for (int64_t element : getInts(list))
      attribute.add_ints(element);
  } else if (list && llvm::all_of(list, llvm::IsaPred<FloatAttr>)) {
    attribute.set_type(Kind::FLOATS);
    for (float element : getFloats(list))
      attribute.add_floats(element);
  } else if (list && llvm::all_of(list, llvm::IsaPred<StringAttr>)) {
    attribute.set_type(Kind::STRINGS);
    for (StringRef element : list.getAsValueRange<StringAttr>())
      attribute.add_strings(element.str());
  } else if (auto encoded =
                 fields ? fields.getAs<StringAttr>(attributeKey) : nullptr) {
    if (!attribute.ParseFromString(encoded.str()))
      return emitError(loc, "an encoded attribute is damaged");
  } else if (fields || isa<ElementsAttr>(value)) {
    FailureOr<OnnxWeight> weight = makeWeight(value, loc);
    if (failed(weight))
      return failure();
    attribute.set_type(Kind::TENSOR);
    embed(*weight, *attribute.mutable_t());
  } else {
    return emitError(loc) << "ONNX has no attribute like " << value;
  }
  return success();
}

LogicalResult GraphExporter::writeNode(Operation *op, onnx_file::Graph &graph) {
  onnx_file::Node &node = *graph.add_node();
  auto generic = dyn_cast<onnx::NodeOp>(op);
  StringRef type = generic ? generic.getOpType() : onnx::getOpType(op);
  node.set_op_type(type.str());
  isOpaque |= generic && generic.getGraphs().empty();
  if (generic && generic.getDomain()) {
    node.set_domain(generic.getDomainAttr().str());
    domains.insert(generic.getDomainAttr());
  } else {
    usesDefaultDomain = true;
  }
  for (OpOperand &input : op->getOpOperands())
    // Opset 11 put `roi` before `scales`.
    if (generic || type != "Resize" || opset >= 11 ||
        input.getOperandNumber() != 1)
      node.add_input(names.lookup(input.get()));
  while (!generic && !node.input().empty() && node.input().rbegin()->empty())
    node.mutable_input()->RemoveLast();
  auto declared = op->getAttrOfType<ArrayAttr>(sizesAttrName);
  for (OpResult result : op->getResults()) {
    node.add_output(names.lookup(result));
    // No inference can find these again.
    if (generic && generic.getDomain() && isa<TensorType>(result.getType()) &&
        names.contains(result) &&
        llvm::none_of(result.getUsers(), [](Operation *user) {
          return user->hasTrait<OpTrait::IsTerminator>();
        })) {
      graph.add_value_info()->set_name(names[result]);
      bool isDeclared = declared && declared.size() == op->getNumResults();
      writeType(addDeclaredSizes(result.getType(),
                                 isDeclared ? declared[result.getResultNumber()]
                                            : nullptr),
                *graph.mutable_value_info()->rbegin());
    }
  }
  bool hasSourceName =
      op->getNumResults() == 0 ||
      names.lookup(op->getResult(0)) == getValueName(op->getResult(0));
  if (StringRef name = getNodeName(op->getLoc());
      hasSourceName && !name.empty() && nodeNames.insert(name).second)
    node.set_name(name.str());

  const onnx::Schema *schema = onnx::findSchema(type, opset);
  for (NamedAttribute attribute : onnx::getNodeAttrs(op)) {
    if (attribute.getValue() ==
            getDefaultAttr(op->getName(), attribute.getName()) &&
        schema && !schema->hasAttribute(attribute.getName()))
      continue;
    onnx_file::Attribute &written = *node.add_attribute();
    if (failed(writeAttribute(attribute.getValue(), op->getLoc(), written)))
      return failure();
    written.set_name(attribute.getName().str());
  }
  if (op->getNumRegions() == 0)
    return success();
  ArrayAttr graphNames = generic.getGraphNamesAttr();
  if (!graphNames || graphNames.size() != op->getNumRegions())
    return emitError(op->getLoc(), "each subgraph needs a name");
  for (auto [name, region] : llvm::zip_equal(
           graphNames.getAsValueRange<StringAttr>(), op->getRegions())) {
    onnx_file::Attribute &written = *node.add_attribute();
    written.set_name(name.str());
    written.set_type(onnx_file::Attribute::GRAPH);
    written.mutable_g()->set_name(claim(name));
    if (failed(writeBlock(region.front(), *written.mutable_g())))
      return failure();
  }
  return success();
}

/// Writes the node of a defined op, and keeps its body for a local function.
LogicalResult GraphExporter::writeCall(Operation *op, onnx_file::Graph &graph) {
  auto defined = cast<FusedOp>(op);
  auto [domain, type] = defined.getOpTypeAttr().getValue().rsplit('.');
  onnx_file::Node &node = *graph.add_node();
  node.set_domain(domain.str());
  node.set_op_type(type.str());
  for (Value input : op->getOperands())
    node.add_input(names.lookup(input));
  for (Value result : op->getResults())
    node.add_output(names.lookup(result));
  for (NamedAttribute attribute : getOwnAttrs(op)) {
    onnx_file::Attribute &written = *node.add_attribute();
    written.set_name(attribute.getName().str());
    if (failed(writeAttribute(attribute.getValue(), op->getLoc(), written)))
      return failure();
  }

  // Values are numbered, so that equal bodies are written alike.
  GraphExporter inner(opset);
  op->walk<WalkOrder::PreOrder>([&](Block *block) {
    for (Value input : block->getArguments())
      inner.names[input] = inner.claim("input");
    for (Operation &step : *block)
      for (Value result : step.getResults())
        if (onnx::isGiven(result))
          inner.names[result] = inner.claim("value");
  });
  FunctionCall call = {&node};
  if (failed(inner.writeBlock(*defined.getBody(), call.body)))
    return failure();
  for (const OnnxWeight &weight : inner.weights)
    embed(weight, *call.body.add_initializer());
  calls.push_back(std::move(call));
  domains.insert(domain);
  domains.insert_range(inner.domains);
  usesDefaultDomain = true;
  return success();
}

/// The data of an op that is written as an initializer, or null.
static Attribute getInitializer(Operation *op) {
  if (onnx::getOpType(op) != "Constant")
    return {};
  if (auto constant = dyn_cast<onnx::ConstantOp>(op))
    return constant.getValue();
  auto fields =
      dyn_cast_if_present<DictionaryAttr>(onnx::getNodeAttr(op, "value"));
  return fields && fields.contains(tensorKey) && op->getNumResults() == 1
             ? fields
             : nullptr;
}

LogicalResult GraphExporter::writeBlock(Block &block, onnx_file::Graph &graph) {
  auto function = dyn_cast<func::FuncOp>(block.getParentOp());
  for (BlockArgument input : block.getArguments()) {
    onnx_file::ValueInfo &info = *graph.add_input();
    info.set_name(names[input]);
    writeType(input.getType(), info);
    if (!function)
      continue;
    describePort(function.getArgAttrDict(input.getArgNumber()), info);
    if (Attribute value =
            function.getArgAttr(input.getArgNumber(), onnx::defaultAttrName))
      if (failed(addWeight(value, info.name(), input.getLoc(), nullptr)))
        return failure();
  }
  for (Operation &op : block.without_terminator()) {
    if (isDefinedOp(&op)) {
      if (failed(writeCall(&op, graph)))
        return failure();
      continue;
    }
    if (!isa_and_present<onnx::OnnxDialect>(op.getDialect()))
      return emitError(op.getLoc())
             << "the op '" << op.getName() << "' cannot be written as ONNX";
    if (Attribute value = getInitializer(&op);
        !isa<onnx::NoneOp>(op) &&
        failed(value ? writeConstant(op.getResult(0), value,
                                     function ? nullptr : &graph)
                     : writeNode(&op, graph)))
      return failure();
  }

  llvm::StringMap<Value> written;
  for (OpOperand &output : block.getTerminator()->getOpOperands()) {
    Value value = output.get();
    std::string source = names.lookup(value), name = source;
    // A subgraph's output must be its own, and the result of a node.
    if (function)
      name = getOutputName(function, output.getOperandNumber());
    else if (Operation *op = value.getDefiningOp();
             !op || op->getBlock() != &block || getInitializer(op) ||
             written.contains(source))
      name = claim(source);
    auto [entry, isNew] = written.try_emplace(name, value);
    bool isInput = llvm::any_of(block.getArguments(), [&](Value input) {
      return input != value && names[input] == name;
    });
    if (entry->second != value || isInput || name.empty())
      return emitError(block.getTerminator()->getLoc())
             << "the output name '" << name << "' is empty or taken";
    if (isNew && name != source) {
      onnx_file::Node &copy = *graph.add_node();
      usesDefaultDomain = true;
      copy.set_op_type("Identity");
      copy.add_input(source);
      copy.add_output(name);
    }
    onnx_file::ValueInfo &info = *graph.add_output();
    info.set_name(name);
    DictionaryAttr attributes =
        function ? function.getResultAttrDict(output.getOperandNumber())
                 : nullptr;
    writeType(
        addDeclaredSizes(value.getType(),
                         attributes ? attributes.get(sizesAttrName) : nullptr),
        info);
    describePort(attributes, info);
  }
  return success();
}

LogicalResult GraphExporter::run(func::FuncOp function,
                                 onnx_file::Graph &graph) {
  if (auto fields = function->getAttrOfType<StringAttr>(otherFieldsAttrName))
    graph.MergeFromString(fields.str());
  auto name = function->getAttrOfType<StringAttr>(graphNameAttrName);
  graph.set_name(name ? name.str() : function.getName().str());
  return failure(failed(assignNames(function)) ||
                 failed(writeBlock(function.front(), graph)));
}
