#include "paddle-mlir/Format/Onnx/Import.h"
#include "GraphImporter.h"
#include "OldOpsets.h"
#include "paddle-mlir/Dialect/Limits.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Onnx/Schema.h"

using namespace mlir;
using namespace mlir::paddle;

static void setText(NamedAttrList &attributes, StringRef name, StringRef text,
                    Builder &b) {
  if (!text.empty())
    attributes.set(name, b.getStringAttr(text));
}

/// What the file says beside its graph.
static NamedAttrList describeModel(const onnx_file::Model &model, Builder &b,
                                   Location loc) {
  NamedAttrList attributes, domains;
  // Of several versions that one list gives for a domain, the highest counts.
  auto addSets = [&](const auto &sets) {
    std::map<StringRef, int64_t> versions;
    for (const onnx_file::OperatorSet &set : sets) {
      int64_t &version =
          versions[isDefaultDomain(set.domain()) ? StringRef()
                                                 : StringRef(set.domain())];
      if (set.version() < version)
        emitWarning(loc) << "the domain '" << set.domain()
                         << "' is imported twice: version " << version
                         << " counts, as ONNX specifies, but onnxruntime takes "
                         << set.version();
      version = std::max(version, set.version());
    }
    for (auto [domain, version] : versions)
      (domain.empty() ? attributes : domains)
          .set(domain.empty() ? StringRef(onnx::opsetAttrName) : domain,
               b.getI64IntegerAttr(version));
  };
  for (const onnx_file::Function &function : model.functions())
    addSets(function.opset_import());
  addSets(model.opset_import());
  if (!attributes.get(onnx::opsetAttrName))
    attributes.set(noDefaultDomainAttrName, b.getUnitAttr());
  if (!domains.empty())
    attributes.set(domainsAttrName, domains.getDictionary(b.getContext()));
  SmallVector<Attribute> metadata;
  for (const onnx_file::Entry &entry : model.metadata_props())
    metadata.push_back(b.getStrArrayAttr({entry.key(), entry.value()}));
  if (!metadata.empty())
    attributes.set(metadataAttrName, b.getArrayAttr(metadata));
  attributes.set(irVersionAttrName, b.getI64IntegerAttr(model.ir_version()));
  setText(attributes, producerAttrName, model.producer_name(), b);
  setText(attributes, otherFieldsAttrName, model.unknown_fields(), b);
  return attributes;
}

static NamedAttrList describePort(const onnx_file::ValueInfo &port,
                                  Builder &b) {
  NamedAttrList attributes;
  attributes.set(nameAttrName, b.getStringAttr(port.name()));
  SmallVector<StringRef> names;
  for (const auto &dim : port.type().tensor_type().shape().dim())
    names.push_back(dim.dim_param());
  if (llvm::any_of(names, [](StringRef name) { return !name.empty(); }))
    attributes.set(dimNamesAttrName, b.getStrArrayAttr(names));
  if (!getDeclaredType(b.getContext(), port))
    setText(attributes, typeAttrName, port.type().SerializeAsString(), b);
  setText(attributes, otherFieldsAttrName, port.unknown_fields(), b);
  return attributes;
}

static DenseI64ArrayAttr toSizes(Type type) {
  SmallVector<int64_t> sizes;
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    llvm::append_range(sizes, tensor.getShape());
  std::ranges::replace(sizes, ShapedType::kDynamic, -1);
  return DenseI64ArrayAttr::get(type.getContext(), sizes);
}

/// Declared sizes go stale when someone edits a model, and onnxruntime goes by
/// the real ones. Conversion infers the sizes of standard ops anew. Those of an
/// `onnx.node` cannot be checked, so no later op may be folded with them: they
/// move from its types to an attribute, for the writer alone.
static void distrustDeclaredSizes(onnx::NodeOp node) {
  auto isConstant = [](Value input) {
    return !onnx::isGiven(input) || input.getDefiningOp<onnx::ConstantOp>();
  };
  if (node.getGraphs().empty() && llvm::all_of(node.getInputs(), isConstant))
    return;
  SmallVector<Attribute> declared;
  bool hasMoved = false;
  for (Value result : node.getResults()) {
    auto type = dyn_cast<RankedTensorType>(result.getType());
    declared.push_back(type ? Attribute(toSizes(type))
                            : UnitAttr::get(node.getContext()));
    if (!type ||
        type.getNumDynamicDims() == static_cast<size_t>(type.getRank()) ||
        llvm::all_of(result.getUsers(), llvm::IsaPred<func::ReturnOp>))
      continue;
    result.setType(
        type.clone(SmallVector<int64_t>(type.getRank(), ShapedType::kDynamic)));
    hasMoved = true;
  }
  if (hasMoved)
    node->setDiscardableAttr(sizesAttrName,
                             ArrayAttr::get(node.getContext(), declared));
}

static void describeGraph(func::FuncOp function,
                          ArrayRef<GraphImporter::Input> inputs,
                          const onnx_file::Graph &graph) {
  Builder b(function.getContext());
  SmallVector<DictionaryAttr> arguments, results;
  for (const GraphImporter::Input &input : inputs) {
    NamedAttrList attributes = describePort(*input.info, b);
    if (input.defaultValue)
      attributes.set(onnx::defaultAttrName, input.defaultValue);
    arguments.push_back(attributes.getDictionary(b.getContext()));
  }
  for (const onnx_file::ValueInfo &output : graph.output()) {
    NamedAttrList attributes = describePort(output, b);
    if (TensorType type = getDeclaredType(b.getContext(), output);
        type && type.hasRank())
      attributes.set(sizesAttrName, toSizes(type));
    results.push_back(attributes.getDictionary(b.getContext()));
  }
  function.setAllArgAttrs(arguments);
  function.setAllResultAttrs(results);
  NamedAttrList attributes;
  setText(attributes, graphNameAttrName, graph.name(), b);
  setText(attributes, otherFieldsAttrName, graph.unknown_fields(), b);
  function->setDiscardableAttrs(attributes);
}

/// The nodes once calls are expanded, up to one past the limit. What recurses
/// or nests too deeply is left for the importer to refuse.
template <typename Graph>
static int64_t countNodes(const Graph &graph, const OnnxSource &source,
                          DenseMap<const void *, int64_t> &known, int depth) {
  if (!known.try_emplace(&graph, 0).second ||
      depth > maxCallDepth + maxRegionDepth)
    return known[&graph];
  int64_t count = graph.node_size();
  for (const onnx_file::Node &node : graph.node()) {
    for (const onnx_file::Attribute &attribute : node.attribute())
      if (attribute.has_g())
        count += countNodes(attribute.g(), source, known, depth + 1);
    if (const onnx_file::Function *function = source.findFunction(node))
      count += countNodes(*function, source, known, depth + 1);
  }
  return known[&graph] = std::min(count, maxOps + 1);
}

static OwningOpRef<ModuleOp> importModel(MLIRContext *context, StringRef path,
                                         std::optional<StringRef> bytes) {
  context->loadDialect<onnx::OnnxDialect, func::FuncDialect>();
  OnnxModelFile file;
  if (llvm::Error error = file.open(path, bytes)) {
    emitError(UnknownLoc::get(context), llvm::toString(std::move(error)));
    return nullptr;
  }
  const onnx_file::Model &model = file.getModel();
  Location loc = NameLoc::get(StringAttr::get(context, path));
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  auto builder = OpBuilder::atBlockEnd(module->getBody());
  (*module)->setDiscardableAttrs(describeModel(model, builder, loc));
  auto function = func::FuncOp::create(builder, loc, "main",
                                       builder.getFunctionType({}, {}));
  OnnxSource source{file, path, onnx::getOpset(function)};
  if (source.opset < onnx::oldestOpset) {
    if (llvm::Error error =
            upgradeGraph(file.getMutableGraph(), source.opset)) {
      emitError(loc, llvm::toString(std::move(error)));
      return nullptr;
    }
    source.opset = onnx::oldestOpset;
    (*module)->setAttr(onnx::opsetAttrName,
                       builder.getI64IntegerAttr(source.opset));
  }
  if (source.opset != INT64_MAX)
    source.domains.insert("");
  if (auto domains = (*module)->getAttrOfType<DictionaryAttr>(domainsAttrName))
    for (NamedAttribute domain : domains)
      source.domains.insert(domain.getName());
  if (!model.training_info().empty())
    emitWarning(loc, "the model's training information is left out");
  for (const onnx_file::Function &local : model.functions()) {
    const onnx_file::Function *&entry =
        source.functions[{local.domain(), local.name(), local.overload()}];
    if (entry && entry->SerializeAsString() != local.SerializeAsString()) {
      emitError(loc) << "the function '" << local.name()
                     << "' is defined twice";
      return nullptr;
    }
    entry = &local;
  }
  if (DenseMap<const void *, int64_t> known;
      countNodes(model.graph(), source, known, 0) > maxOps) {
    emitError(loc, describeTooManyOps());
    return nullptr;
  }

  builder.setInsertionPointToEnd(function.addEntryBlock());
  GraphImporter importer(source, builder);
  FailureOr<SmallVector<Value>> outputs = importer.import(model.graph());
  if (failed(outputs))
    return nullptr;
  func::ReturnOp::create(builder, loc, *outputs);
  function.walk(distrustDeclaredSizes);
  updateSignature(function);
  describeGraph(function, importer.getInputs(), model.graph());
  return module;
}

OwningOpRef<ModuleOp> paddle::importOnnx(MLIRContext *context, StringRef path) {
  return importModel(context, path, std::nullopt);
}

OwningOpRef<ModuleOp> paddle::importOnnxBytes(MLIRContext *context,
                                              StringRef bytes) {
  return importModel(context, "<bytes>", bytes);
}
