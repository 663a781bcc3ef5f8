// The recorder that the dygraph front end drives. Python knows a value or a
// block by its number.

#include "Binding.h"
#include "WeightStore.h"
#include "paddle-mlir/Dialect/Paddle/Builders.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"
#include "paddle-mlir/Driver/Recorder.h"
#include "paddle-mlir/Format/Npy.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::python;
namespace nb = nanobind;

namespace {
using Ids = std::vector<size_t>;
/// NumPy's kind and item size, as in "f4", and sizes with -1 for a dynamic one.
using TypeSpec = std::pair<std::string, std::vector<int64_t>>;

struct Session {
  Recorder recorder;
  WeightStore weights = {};
  std::vector<Value> values = {};
  std::vector<Block *> blocks = {nullptr};

  Recorder::Values get(const Ids &ids) const {
    return llvm::map_to_vector(ids, [&](size_t id) { return values.at(id); });
  }
  Ids number(ValueRange added) {
    Ids ids;
    for (Value value : added) {
      ids.push_back(values.size());
      values.push_back(value);
    }
    return ids;
  }
  Type toElement(const std::string &dtype) const {
    Type type = getDtype(recorder.getContext(), dtype.at(0),
                         std::stoi(dtype.substr(1)));
    if (!type)
      throw Refusal{"tensors of this dtype are not supported"};
    return type;
  }
  RankedTensorType toType(TypeSpec spec) const {
    std::ranges::replace(spec.second, -1, ShapedType::kDynamic);
    return RankedTensorType::get(spec.second, toElement(spec.first));
  }
  Attribute toAttribute(nb::handle value) const;
};
} // namespace

/// Bytes stand for an element type.
Attribute Session::toAttribute(nb::handle value) const {
  Builder b(recorder.getContext());
  if (value.is_none())
    return b.getUnitAttr();
  if (Attribute scalar = toScalarAttribute(b, value))
    return scalar;
  if (nb::isinstance<nb::bytes>(value))
    return TypeAttr::get(toElement(nb::borrow<nb::bytes>(value).c_str()));
  SmallVector<Attribute> items;
  for (nb::handle item : value)
    items.push_back(toAttribute(item));
  return b.getArrayAttr(items);
}

static SmallVector<Setting> toSettings(Session &self, OperationName op,
                                       const nb::dict &attributes) {
  bool isLayer = op.getDialectNamespace() == "dygraph";
  SmallVector<Setting> settings;
  for (auto [key, value] : attributes) {
    StringRef attribute = nb::borrow<nb::str>(key).c_str();
    // A paddle op says which float type it takes.
    if (!isLayer && nb::isinstance<nb::float_>(value))
      settings.push_back({attribute, nb::cast<double>(value)});
    else
      settings.push_back({attribute, self.toAttribute(value)});
  }
  return settings;
}

static Ids addOp(Session &self, const std::string &name, const Ids &operands,
                 const nb::dict &attributes) {
  OperationName op(name, self.recorder.getContext());
  SmallVector<Setting> settings = toSettings(self, op, attributes);
  return self.number(unwrap(self.recorder.record([&](GraphBuilder &g) {
    return Recorder::Values{g.create(op, self.get(operands), settings)};
  })));
}

/// Records a composite op's decomposition, which has `results` results.
static Ids expandOp(Session &self, const std::string &name, const Ids &operands,
                    const nb::dict &attributes, unsigned results) {
  SmallVector<Setting> settings = toSettings(
      self, OperationName(name, self.recorder.getContext()), attributes);
  return self.number(unwrap(self.recorder.record([&](GraphBuilder &g) {
    return Recorder::Values(
        g.expand(name, self.get(operands), settings, results));
  })));
}

static Ids addDygraphOp(Session &self, const std::string &name,
                        const Ids &operands, const nb::dict &attributes,
                        unsigned results) {
  NamedAttrList list;
  for (auto [key, value] : attributes)
    list.append(nb::cast<std::string>(key), self.toAttribute(value));
  return self.number(unwrap(
      self.recorder.recordDygraph(name, self.get(operands), list, results)));
}

/// For each output tensor its number, or None if it is not computed.
static std::vector<std::optional<size_t>>
addOperator(Session &self, const std::string &name, const Ids &inputs,
            const std::vector<int64_t> &inputCounts,
            const std::vector<int64_t> &outputCounts,
            const nb::dict &attributes) {
  NamedAttrList list;
  for (auto [key, value] : attributes)
    list.append(nb::cast<std::string>(key), self.toAttribute(value));
  Recorder::Values operands = self.get(inputs);
  std::vector<std::optional<size_t>> ids;
  for (Value value : unwrap(self.recorder.recordOperator(
           {name, operands, llvm::to_vector(inputCounts),
            llvm::to_vector(outputCounts),
            list.getDictionary(self.recorder.getContext())})))
    ids.push_back(value ? std::optional(self.number(value)[0]) : std::nullopt);
  return ids;
}

/// A weight, which has a name, is seen by every region.
static size_t addConstant(Session &self, uintptr_t address,
                          const TypeSpec &spec, const std::string &name,
                          bool isSplat) {
  RankedTensorType type = self.toType(spec);
  int64_t width = getByteWidth(type.getElementType());
  size_t size = width * (isSplat ? 1 : type.getNumElements());
  std::shared_ptr<void> memory = self.weights.allocate(size);
  if (!memory)
    throw Refusal{"there is not enough memory for the weights"};
  auto *bytes = static_cast<char *>(memory.get());
  std::copy_n(std::bit_cast<const char *>(address), size, bytes);
  HostTensor tensor(isSplat ? type.clone(ArrayRef<int64_t>()) : type,
                    {bytes, size}, memory);
  if (isSplat) {
    HostTensor splat(type, /*splat=*/true);
    splat.copy(0, tensor, 0);
    tensor = splat;
  }
  auto build = [&](GraphBuilder &g) {
    Value value = g.constant(tensor.toAttribute(name));
    if (value && !name.empty())
      value.getDefiningOp()->setLoc(
          NameLoc::get(StringAttr::get(g.getContext(), name), value.getLoc()));
    return Recorder::Values{value};
  };
  return self.number(unwrap(name.empty()
                                ? self.recorder.record(build)
                                : self.recorder.recordFirst(build)))[0];
}

/// What a shared builder makes. `options` are the settings.
static Recorder::Values compose(GraphBuilder &g, StringRef name,
                                ArrayRef<Expr> x, ArrayRef<int64_t> options) {
  using Build = std::function<Value()>;
  return {llvm::StringSwitch<Build>(name)
              .Case("append", [&] { return appendSlice(g, x[0], x[1]); })
              .Case("arange", [&] { return buildArange(x[0], x[1], x[2]); })
              .Case("pad",
                    [&] {
                      return buildPadThenCut(
                          x[0], x[1], static_cast<PadMode>(options[0]), x[2]);
                    })
              .Case("triangle",
                    [&] { return buildTriangle(x[0], x[1], options[0] != 0); })
              .Default([&] {
                return g.fail("there is no builder '" + name + "'");
              })()};
}

static TypeSpec describeType(const Session &self, size_t id) {
  auto type = cast<RankedTensorType>(self.values.at(id).getType());
  std::vector<int64_t> shape = type.getShape();
  std::ranges::replace(shape, ShapedType::kDynamic, -1);
  return {getDtypeName(type.getElementType()), shape};
}

void python::bindRecorder(nb::module_ &m) {
  // By name: the type in a ProgramDesc, and the inputs and outputs.
  m.def("list_operators", [] {
    auto toList = [](ArrayRef<StringRef> names) {
      return std::vector<std::string>(names.begin(), names.end());
    };
    nb::dict all;
    for (const OperatorSignature &op : listOperators())
      all[op.name.str().c_str()] = nb::make_tuple(
          op.legacyType.str(), toList(op.inputs), toList(op.outputs));
    return all;
  });
  nb::class_<Session>(m, "Recorder")
      .def(nb::init<>())
      .def("set_location",
           [](Session &self, const nb::bytes &file, unsigned line,
              unsigned column) {
             self.recorder.setLocation(FileLineColLoc::get(
                 self.recorder.getContext(),
                 StringRef(file.c_str(), file.size()), line, column));
           })
      .def("add_input",
           [](Session &self, const std::string &name, const TypeSpec &type) {
             return self.number(
                 self.recorder.addInput(name, self.toType(type)))[0];
           })
      .def("add_constant", addConstant)
      .def("add_op", addOp)
      .def("expand_op", expandOp)
      .def("add_dygraph_op", addDygraphOp)
      .def("add_operator", addOperator)
      .def("compose",
           [](Session &self, const std::string &name, const Ids &operands,
              const std::vector<int64_t> &options) {
             return self.number(
                 unwrap(self.recorder.record([&](GraphBuilder &g) {
                   return compose(
                       g, name,
                       llvm::map_to_vector(self.get(operands),
                                           [&](Value x) { return Expr(g, x); }),
                       options);
                 })));
           })
      .def("has_op",
           [](Session &self, const std::string &name) {
             return self.recorder.getContext()->isOperationRegistered(name);
           })
      .def("type_of", describeType)
      .def("known",
           [](Session &self, size_t id) {
             return self.recorder.getKnown(self.values.at(id));
           })
      .def("create_block",
           [](Session &self, const std::vector<TypeSpec> &specs) {
             Block *block = self.blocks.emplace_back(self.recorder.createBlock(
                 llvm::map_to_vector(specs, [&](const TypeSpec &spec) -> Type {
                   return self.toType(spec);
                 })));
             return std::pair(self.blocks.size() - 1,
                              self.number(block->getArguments()));
           })
      .def("move_to",
           [](Session &self, size_t block) {
             self.recorder.moveTo(self.blocks.at(block));
           })
      .def("add_if",
           [](Session &self, size_t condition, size_t then, const Ids &a,
              size_t otherwise, const Ids &b) {
             return self.number(unwrap(self.recorder.addIf(
                 self.values.at(condition), self.blocks.at(then), self.get(a),
                 self.blocks.at(otherwise), self.get(b))));
           })
      .def("add_while",
           [](Session &self, const Ids &inits, size_t body, const Ids &next) {
             return self.number(unwrap(self.recorder.addWhile(
                 self.get(inits), self.blocks.at(body), self.get(next))));
           })
      .def("reserve",
           [](Session &self, size_t bytes) { self.weights.reserve(bytes); })
      .def("finish", [](Session &self, const Ids &outputs,
                        const std::vector<std::string> &names) {
        Recorder::Values values = self.get(outputs);
        self.values.clear();
        return self.recorder.finish(values, names);
      });
}
