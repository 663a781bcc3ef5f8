// Turns one ONNX graph, or one call of a function, into ops.

#ifndef PADDLE_MLIR_LIB_FORMAT_ONNX_GRAPHIMPORTER_H
#define PADDLE_MLIR_LIB_FORMAT_ONNX_GRAPHIMPORTER_H

#include "NodeOrder.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringSet.h"

#include <map>

namespace mlir::paddle {

inline constexpr int maxCallDepth = 100;

/// What all graphs of one file share.
struct OnnxSource {
  OnnxModelFile &file;
  StringRef path;
  int64_t opset;
  /// By domain, name and overload.
  std::map<std::array<std::string, 3>, const onnx_file::Function *> functions =
      {};
  /// The domains that are imported or have been warned of. "" is the default.
  llvm::StringSet<> domains = {};
  /// The nodes so far, with those that calls have expanded to.
  int64_t nodes = 0;
  /// The subgraphs around the current node.
  int depth = 0;

  /// Null unless the node calls a function of the file.
  const onnx_file::Function *findFunction(const onnx_file::Node &node) const {
    auto found =
        functions.find({node.domain(), node.op_type(), node.overload()});
    return found == functions.end() ? nullptr : found->second;
  }
};

inline bool isConstantNode(const onnx_file::Node &node) {
  return isDefaultDomain(node.domain()) && node.op_type() == "Constant" &&
         node.output_size() == 1 && !node.output(0).empty();
}

/// "node 3 'name'", by its place in the file.
inline std::string describeNode(const onnx_file::Node &node, size_t position) {
  return "node " + std::to_string(position) +
         (node.name().empty() ? "" : " '" + node.name() + "'");
}

/// Null unless the value is a tensor of a type that we have. A shape that is
/// past the limits is left out.
TensorType getDeclaredType(MLIRContext *context,
                           const onnx_file::ValueInfo &info);

class GraphImporter {
public:
  GraphImporter(OnnxSource &source, const OpBuilder &builder,
                GraphImporter *parent = nullptr)
      : source(source), builder(builder), parent(parent),
        call(parent ? parent->call : nullptr) {}

  /// Adds the arguments and ops to the builder's block, and returns the
  /// outputs.
  FailureOr<SmallVector<Value>> import(const onnx_file::Graph &graph);

  struct Input {
    const onnx_file::ValueInfo *info;
    /// Null unless the input may be left out.
    Attribute defaultValue;
  };
  ArrayRef<Input> getInputs() const { return inputs; }

private:
  /// An attribute, and the scope in which the names in its subgraph are looked
  /// up.
  using BoundAttribute =
      std::pair<const onnx_file::Attribute *, GraphImporter *>;
  using Attributes = SmallVector<std::pair<StringRef, BoundAttribute>>;

  /// The call of a function that is being expanded.
  struct Call {
    const onnx_file::Function *function;
    const Call *caller;
    std::string place;
    llvm::StringMap<BoundAttribute> attributes = {};
    /// The caller's names for the outputs.
    llvm::StringMap<StringRef> names = {};
  };

  Location getLoc(const Twine &what, StringRef tensor);
  Value read(const std::string &name, Location loc);
  Value getNone(Location loc);
  LogicalResult define(const std::string &name, Value value, Location loc);
  bool isDefined(StringRef name) const;
  bool hasInitializer(StringRef name) const {
    return initializers.contains(name) || constants.contains(name);
  }
  Attribute readInitializer(StringRef name, Location loc);
  void warnIfNotImported(const onnx_file::Node &node, Location loc);
  Operation *createConstant(NamedAttribute attribute, Location loc);
  Operation *createKnown(RegisteredOperationName name,
                         SmallVector<Value> operands, NamedAttrList &attributes,
                         size_t results, Location loc);
  Operation *createGeneric(const onnx_file::Node &node, ValueRange operands,
                           NamedAttrList &attributes, Location loc);
  Operation *create(const onnx_file::Node &node, ArrayRef<Value> operands,
                    Location loc);
  LogicalResult expand(const onnx_file::Function &function,
                       const onnx_file::Node &node, ArrayRef<Value> operands,
                       const std::string &place, Location loc);
  LogicalResult importNode(const onnx_file::Node &node, size_t position);
  LogicalResult importNodes(const OnnxNodes &nodes);

  // In NodeAttributes.cpp. A null attribute follows a diagnostic.
  Attribute readTensor(const onnx_file::Tensor &tensor, Location loc);
  Attribute readSparse(const onnx_file::SparseTensor &sparse, Location loc);
  Attribute readAttribute(const onnx_file::Attribute &attribute, Location loc);
  Attribute readConstant(const onnx_file::Attribute &attribute, Location loc);
  Attributes bindAttributes(const onnx_file::Node &node);
  /// All but the subgraphs.
  FailureOr<NamedAttrList> readAttributes(const onnx_file::Node &node,
                                          Location loc);

  // In RepeatedConstants.cpp.
  /// Fills `initializers` and `constants`.
  LogicalResult collectConstants(const onnx_file::Graph &graph);
  LogicalResult addDefinition(StringRef name, Attribute value, Location loc);

  OnnxSource &source;
  OpBuilder builder;
  GraphImporter *parent;
  const Call *call;
  SmallVector<Input> inputs;
  llvm::StringMap<Value> values;
  llvm::StringMap<const onnx_file::Tensor *> initializers;
  /// The values of sparse initializers, and of names with several definitions.
  llvm::StringMap<Attribute> constants;
  llvm::StringMap<TensorType> declaredTypes;
  Value none;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_FORMAT_ONNX_GRAPHIMPORTER_H
