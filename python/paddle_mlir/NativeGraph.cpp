#include "NativeGraph.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/NamedOps.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Format/Dtype.h"

#include "llvm/ADT/TypeSwitch.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <charconv>

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::python;
namespace nb = nanobind;

using Ids = std::vector<uintptr_t>;

TypedGraph &Graph::getTypes() const {
  if (!copy && !call)
    throw Refusal{"error: a tensor of a match can only be used during the call "
                  "that it was passed to"};
  return copy ? copy->graph : call->graph;
}

NativeCall &Graph::getRewrite() const {
  getTypes();
  if (!call || !call->builder)
    throw Refusal{"error: only the replacement of a rule can make ops"};
  return *call;
}

// These take the graph, so that an address is never followed after its time.
static Value toValue(const Graph &graph, uintptr_t id) {
  graph.getTypes();
  return Value::getFromOpaquePointer(std::bit_cast<void *>(id));
}

static Operation *toOp(const Graph &graph, uintptr_t id) {
  graph.getTypes();
  return std::bit_cast<Operation *>(id);
}

static SmallVector<Value> toValues(const Graph &graph, const Ids &ids) {
  return llvm::map_to_vector(ids,
                             [&](uintptr_t id) { return toValue(graph, id); });
}

template <typename Range>
static nb::list toList(Range &&items) {
  nb::list list;
  for (const auto &item : items)
    list.append(toPython(Binding(item)));
  return list;
}

static nb::object fromSize(Dim size) {
  return size.isConstant() ? nb::object(nb::int_(size.getOffset()))
                           : nb::bytes(&size, sizeof(size));
}

static Dim toDim(nb::handle size) {
  if (!nb::isinstance<nb::bytes>(size))
    return nb::cast<int64_t>(size);
  Dim dim;
  std::memcpy(&dim, nb::borrow<nb::bytes>(size).data(), sizeof(dim));
  return dim;
}

/// The dtype, the shape and a copy of the elements.
static nb::object fromTensor(const HostTensor &tensor) {
  Type element = tensor.getType().getElementType();
  nb::object bytes = nb::steal(PyByteArray_FromStringAndSize(
      nullptr, tensor.size() * getByteWidth(element)));
  if (!bytes)
    throw nb::python_error();
  tensor.copyTo(PyByteArray_AsString(bytes.ptr()));
  return nb::make_tuple(getDtypeName(element),
                        tensor.getType().getShape().vec(), bytes);
}

static Type toElement(MLIRContext *context, const std::string &dtype) {
  Type type = getDtype(context, dtype);
  if (!type)
    throw Refusal{"error: no tensor can have the dtype " + dtype};
  return type;
}

/// The reverse of `fromTensor`, with the address of the elements.
static HostTensor toTensor(MLIRContext *context, nb::handle array) {
  auto [dtype, shape, address] =
      nb::cast<std::tuple<std::string, std::vector<int64_t>, uintptr_t>>(array);
  auto type = RankedTensorType::get(shape, toElement(context, dtype));
  int64_t width = getByteWidth(type.getElementType());
  ArrayRef<char> bytes(std::bit_cast<const char *>(address),
                       type.getNumElements() * width);
  // Patterns know a number by its being stored once.
  if (!bytes.empty() && bytes.drop_front(width) == bytes.drop_back(width))
    bytes = bytes.take_front(width);
  auto owned = std::make_shared<std::vector<char>>(bytes.vec());
  return {type, *owned, owned};
}

/// An element type is bytes, and a tensor a tuple.
static nb::object fromAttribute(Attribute attribute) {
  if (std::optional<HostTensor> tensor = HostTensor::get(attribute))
    return fromTensor(*tensor);
  return llvm::TypeSwitch<Attribute, nb::object>(attribute)
      .Case([](BoolAttr flag) { return nb::bool_(flag.getValue()); })
      .Case([](IntegerAttr whole) {
        return nb::int_(whole.getValue().getSExtValue());
      })
      .Case([](FloatAttr real) {
        // The user wrote 1e-5, of which the f32 is only the nearest.
        std::array<char, 32> text{};
        double value = real.getValueAsDouble();
        if (real.getType().isF32())
          std::from_chars(
              text.begin(),
              std::to_chars(text.begin(), text.end(), static_cast<float>(value))
                  .ptr,
              value);
        return nb::float_(value);
      })
      .Case([](StringAttr text) { return toText(text.str()); })
      .Case([](TypeAttr type) {
        return nb::bytes(getDtypeName(type.getValue()).c_str());
      })
      .Case([](ArrayAttr list) { return toList(list); })
      .Default([](Attribute) { return nb::none(); });
}

Attribute python::toScalarAttribute(Builder b, nb::handle value) {
  if (nb::isinstance<nb::bool_>(value))
    return b.getBoolAttr(nb::cast<bool>(value));
  if (nb::isinstance<nb::int_>(value))
    return b.getI64IntegerAttr(nb::cast<int64_t>(value));
  if (nb::isinstance<nb::float_>(value))
    return b.getF64FloatAttr(nb::cast<double>(value));
  if (nb::isinstance<nb::str>(value))
    return b.getStringAttr(nb::cast<std::string>(value));
  return nullptr;
}

static Attribute toAttribute(Builder b, nb::handle value) {
  if (Attribute scalar = toScalarAttribute(b, value))
    return scalar;
  if (nb::isinstance<nb::bytes>(value))
    return TypeAttr::get(
        toElement(b.getContext(), nb::borrow<nb::bytes>(value).c_str()));
  if (nb::isinstance<nb::tuple>(value))
    return toTensor(b.getContext(), value).toAttribute("");
  SmallVector<Attribute> items;
  for (nb::handle item : value)
    items.push_back(toAttribute(b, item));
  return b.getArrayAttr(items);
}

static NamedAttrList toAttributes(MLIRContext *context,
                                  const nb::dict &attributes) {
  NamedAttrList list;
  for (auto [key, value] : attributes)
    list.set(nb::cast<std::string>(key), toAttribute(Builder(context), value));
  return list;
}

nb::object python::toPython(const Binding &binding) {
  const auto *value = std::get_if<Value>(&binding);
  if (isAbsent(binding) || (value && !onnx::isGiven(*value)))
    return nb::none();
  if (value)
    return nb::int_(std::bit_cast<uintptr_t>(value->getAsOpaquePointer()));
  if (Operation *const *op = std::get_if<Operation *>(&binding))
    return nb::int_(std::bit_cast<uintptr_t>(*op));
  if (const auto *attribute = std::get_if<Attribute>(&binding))
    return fromAttribute(*attribute);
  const Repeated *repeated = getRepeated(binding);
  return repeated ? toList(*repeated)
                  : toList(std::get<SmallVector<Value>>(binding));
}

/// The dtype and the shape, each None if it is not known.
static nb::tuple describeType(const Graph &graph, uintptr_t id) {
  Value value = toValue(graph, id);
  auto type = dyn_cast<TensorType>(value.getType());
  nb::list sizes;
  if (type && type.hasRank())
    for (Dim size : graph.getTypes().getShapes().getShape(value))
      sizes.append(fromSize(size));
  return nb::make_tuple(
      type ? toText(getDtypeName(type.getElementType())) : nb::none(),
      type && type.hasRank() ? nb::object(sizes) : nb::none());
}

static nb::dict describeAttributes(const Graph &graph, uintptr_t id) {
  Operation *op = toOp(graph, id);
  nb::dict attributes;
  for (NamedAttribute stored : getOwnAttrs(op))
    attributes[toText(stored.getName().str())] =
        fromAttribute(stored.getValue());
  if (!isForeign(op))
    for (StringAttr name : op->getName().getAttributeNames())
      if (Attribute value = getAttrOrDefault(op, name))
        attributes[toText(name.str())] = fromAttribute(value);
  return attributes;
}

static nb::object calculate(const Graph &graph, const std::string &kind,
                            nb::handle left, nb::handle right) {
  graph.getTypes();
  Dim a = toDim(left), b = toDim(right);
  return fromSize(kind == "+"   ? a + b
                  : kind == "*" ? a * b
                                : Dim::floorDiv(a, b));
}

/// None after a failure, which `error` explains.
static nb::object getResults(Operation *op) {
  return op ? nb::object(toList(ValueRange(op->getResults()))) : nb::none();
}

/// `likes` has a tensor for each result of an op that nothing defines.
static nb::object create(const Graph &graph, const std::string &name,
                         const Ids &operands, const nb::dict &attributes,
                         unsigned results, const Ids &likes) {
  NativeCall &call = graph.getRewrite();
  SmallVector<Value> models = toValues(graph, likes);
  Operation *op =
      createOp(call, {name, toValues(graph, operands),
                      toAttributes(call.getContext(), attributes), results,
                      llvm::to_vector(ValueRange(models).getTypes())});
  for (size_t i = 0;
       op && i < std::min<size_t>(models.size(), op->getNumResults()); ++i)
    if (call.graph.isGuessed(op->getResult(i)) &&
        isa<RankedTensorType>(models[i].getType()))
      call.shapes.assume(op->getResult(i), call.shapes.getShape(models[i]));
  return getResults(op);
}

static void bindReading(nb::class_<Graph> &graph) {
  graph.def("type_of", describeType)
      .def("is_constant",
           [](const Graph &self, uintptr_t id) {
             return HostTensor::get(toValue(self, id)).has_value();
           })
      .def("data_of",
           [](const Graph &self, uintptr_t id) {
             std::optional<HostTensor> tensor =
                 evaluateChain(toValue(self, id), self.getTypes().getShapes());
             return tensor ? fromTensor(*tensor) : nb::none();
           })
      .def("name_of",
           [](const Graph &self, uintptr_t id) {
             return toText(getValueName(toValue(self, id)));
           })
      .def("producer_of",
           [](const Graph &self, uintptr_t id) {
             Operation *op = toValue(self, id).getDefiningOp();
             return op ? toPython(op) : nb::none();
           })
      .def("users_of",
           [](const Graph &self, uintptr_t id) {
             return toList(
                 llvm::reverse(llvm::to_vector(toValue(self, id).getUsers())));
           })
      .def("describe_op",
           [](const Graph &self, uintptr_t id) {
             Operation *op = toOp(self, id);
             return nb::make_tuple(toText(getOpName(op)),
                                   toText(describe(op->getLoc())),
                                   toList(op->getOperands()), getResults(op),
                                   isa<onnx::NodeOp>(op));
           })
      .def("attributes_of", describeAttributes)
      .def("calculate", calculate)
      .def("is_non_negative",
           [](const Graph &self, nb::handle size) {
             self.getTypes();
             return toDim(size).isNonNegative();
           })
      .def("list_ops",
           [](const Graph &self) {
             return toList(llvm::make_pointer_range(
                 self.copy->function.front().without_terminator()));
           })
      .def("list_tensors", [](const Graph &self) {
        nb::dict tensors;
        for (auto &[name, value] : self.copy->listTensors())
          tensors[toText(name)] = toPython(value);
        return tensors;
      });
}

static void bindBuilding(nb::class_<Graph> &graph) {
  graph.def("create", create)
      .def("rebuild",
           [](const Graph &self, uintptr_t op, const Ids &operands) {
             return getResults(rebuildOp(self.getRewrite(), toOp(self, op),
                                         toValues(self, operands)));
           })
      .def("wrap",
           [](const Graph &self, const std::string &name, const Ids &inputs,
              const Ids &results, const nb::dict &attributes) {
             NativeCall &call = self.getRewrite();
             MLIRContext *context = call.getContext();
             return getResults(wrapOps(
                 call, name, toValues(self, inputs), toValues(self, results),
                 toAttributes(context, attributes).getDictionary(context)));
           })
      .def("constant",
           [](const Graph &self, nb::handle array) {
             GraphBuilder &b = *self.getRewrite().builder;
             return toPython(b.constant(toTensor(b.getContext(), array)));
           })
      .def("sizes",
           [](const Graph &self, const nb::list &sizes, const Ids &sources) {
             NativeCall &call = self.getRewrite();
             Shape shape;
             for (nb::handle size : sizes)
               shape.push_back(toDim(size));
             return toPython(buildSizes(call, shape, toValues(self, sources)));
           })
      .def("replace",
           [](const Graph &self, uintptr_t before, uintptr_t after) {
             replaceValue(self.getRewrite(), toValue(self, before),
                          toValue(self, after));
           })
      .def("error", [](const Graph &self) {
        return toText(self.getRewrite().builder->getError());
      });
}

void python::bindGraph(nb::module_ &m) {
  nb::class_<Graph> graph(m, "Graph");
  bindReading(graph);
  bindBuilding(graph);
}
