// Reads a node's attributes, and forgives in them what onnxruntime does.

#include "GraphImporter.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"

using namespace mlir;
using namespace mlir::paddle;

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

/// Whether an attribute of a standard op stands for none at all.
static bool saysNothing(StringRef name, const onnx_file::Attribute &attribute) {
  using Kind = onnx_file::Attribute;
  // ONNX leaves such names to the tools' own notes.
  if (name.starts_with("__"))
    return true;
  if (name == "auto_pad")
    return attribute.type() == Kind::STRING && attribute.s().empty();
  return name.starts_with("activation") && attribute.floats().empty() &&
         attribute.strings().empty() &&
         (attribute.type() == Kind::FLOATS ||
          attribute.type() == Kind::STRINGS);
}

/// Whether an attribute is one that its op does not have, but lets pass.
static bool isIgnored(const onnx_file::Node &node, StringRef name,
                      const NamedAttrList &earlier) {
  if (node.op_type() == "Constant")
    return !earlier.empty();
  return node.op_type() == "LayerNormalization" &&
         !llvm::is_contained({"axis", "epsilon", "stash_type"}, name);
}

FailureOr<NamedAttrList>
GraphImporter::readAttributes(const onnx_file::Node &node, Location loc) {
  NamedAttrList attributes;
  bool isStandard = isDefaultDomain(node.domain());
  for (auto [name, bound] : bindAttributes(node)) {
    const onnx_file::Attribute &attribute = *bound.first;
    if (attribute.type() == onnx_file::Attribute::GRAPH ||
        (isStandard && saysNothing(name, attribute)))
      continue;
    if (isStandard && isIgnored(node, name, attributes)) {
      emitWarning(loc) << "the attribute '" << name << "' of " << node.op_type()
                       << " is ignored, as in onnxruntime";
      continue;
    }
    Attribute value = isConstantNode(node) ? readConstant(attribute, loc)
                                           : readAttribute(attribute, loc);
    if (!value)
      return failure();
    if (name.empty() || attributes.set(name, value))
      return emitError(loc)
             << "the attribute name '" << name << "' is empty or repeated";
  }
  return attributes;
}

Attribute GraphImporter::readConstant(const onnx_file::Attribute &attribute,
                                      Location loc) {
  using Kind = onnx_file::Attribute;
  if (attribute.type() == Kind::FLOATS && attribute.floats().empty())
    return builder.getF32ArrayAttr({});
  if (attribute.type() == Kind::SPARSE_TENSOR &&
      onnx::getElementType(builder.getContext(),
                           attribute.sparse_tensor().values().data_type()))
    return readSparse(attribute.sparse_tensor(), loc);
  return readAttribute(attribute, loc);
}

Attribute GraphImporter::readSparse(const onnx_file::SparseTensor &sparse,
                                    Location loc) {
  llvm::Expected<HostTensor> dense =
      source.file.readSparse(builder.getContext(), sparse);
  if (dense)
    return dense->toAttribute(getTensorName(loc));
  emitError(loc, "cannot read the sparse tensor: " +
                     llvm::toString(dense.takeError()));
  return {};
}
