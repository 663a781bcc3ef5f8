#include "ModelFile.h"
#include "../Wire.h"
#include "paddle-mlir/Dialect/Limits.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SHA1.h"

#include <google/protobuf/io/coded_stream.h>

using namespace mlir;
using namespace mlir::paddle;

/// Merges `bytes` into `message`, but hands each occurrence of one
/// length-delimited field to `take` instead.
static bool parseExcept(StringRef bytes, google::protobuf::MessageLite &message,
                        int field, function_ref<bool(StringRef)> take) {
  std::string rest;
  if (!forEachField(bytes, field, take,
                    [&](StringRef other) { rest += other; }))
    return false;
  google::protobuf::io::CodedInputStream stream(StringRef(rest).bytes_begin(),
                                                static_cast<int>(rest.size()));
  // A subgraph lies in an attribute of a node, and a type nests a few more.
  stream.SetRecursionLimit(3 * maxRegionDepth + 16);
  return message.MergeFromCodedStream(&stream) &&
         stream.ConsumedEntireMessage();
}

/// Why the model is past a limit, or "". Parsed, it would take a hundred times
/// the file's size.
static std::string findExcess(StringRef model) {
  using namespace onnx_file;
  std::string excess;
  int64_t count = 0;
  auto visit = [&](auto &self, StringRef graph, int field, int depth) -> bool {
    if (depth > maxRegionDepth)
      excess = describeDeepRegions();
    return excess.empty() && forEachField(graph, field, [&](StringRef node) {
             if (++count > maxOps)
               excess = describeTooManyOps();
             auto enter = [&](StringRef inner) {
               return self(self, inner, Graph::kNodeFieldNumber, depth + 1);
             };
             return excess.empty() &&
                    forEachField(node, Node::kAttributeFieldNumber,
                                 [&](StringRef attribute) {
                                   return forEachField(
                                       attribute,
                                       onnx_file::Attribute::kGFieldNumber,
                                       enter);
                                 });
           });
  };
  forEachField(model, Model::kGraphFieldNumber, [&](StringRef graph) {
    return visit(visit, graph, Graph::kNodeFieldNumber, 0);
  });
  forEachField(model, Model::kFunctionsFieldNumber, [&](StringRef function) {
    return visit(visit, function, Function::kNodeFieldNumber, 0);
  });
  return excess;
}

bool OnnxModelFile::parseGraph(StringRef bytes) {
  onnx_file::Graph &graph = *model.mutable_graph();
  return parseExcept(bytes, graph, onnx_file::Graph::kInitializerFieldNumber,
                     [&](StringRef initializer) {
                       onnx_file::Tensor *tensor = graph.add_initializer();
                       return parseExcept(
                           initializer, *tensor,
                           onnx_file::Tensor::kRawDataFieldNumber,
                           [&](StringRef data) {
                             rawData[tensor] = data;
                             return true;
                           });
                     });
}

llvm::Error OnnxModelFile::open(StringRef path,
                                std::optional<StringRef> contents) {
  hasFolder = !contents;
  if (contents)
    file = llvm::MemoryBuffer::getMemBufferCopy(*contents, path);
  else if (llvm::Error error = mapFile(path).moveInto(file))
    return error;
  if (!file)
    return llvm::createStringError("there is not enough memory for the model");
  StringRef bytes = file->getBuffer();
  if (bytes.empty())
    return llvm::createStringError("'" + path + "' is empty");
  if (bytes.size() > INT_MAX)
    return llvm::createStringError(
        "'" + path + "' is over 2 GB, which an ONNX model cannot be: its " +
        "weights must be saved as external data");
  if (std::string excess = findExcess(bytes); !excess.empty())
    return llvm::createStringError("cannot read '" + path + "': " + excess);
  bool isParsed =
      parseExcept(bytes, model, onnx_file::Model::kGraphFieldNumber,
                  [&](StringRef graph) { return parseGraph(graph); });
  // Operator sets came with IR version 3. Before it there was only the first.
  if (model.opset_import().empty() &&
      llvm::is_contained({1, 2}, model.ir_version()))
    model.add_opset_import()->set_version(1);
  if (!isParsed || !model.has_graph() || model.opset_import().empty())
    return llvm::createStringError("'" + path +
                                   "' is truncated, or is not an ONNX model");
  return llvm::Error::success();
}

bool OnnxModelFile::areEqual(const onnx_file::Tensor &a,
                             const onnx_file::Tensor &b) const {
  return a.SerializeAsString() == b.SerializeAsString() &&
         rawData.lookup(&a) == rawData.lookup(&b);
}

llvm::Expected<std::pair<StringRef, MappedFile>>
OnnxModelFile::findExternalData(const onnx_file::Tensor &tensor,
                                std::optional<uint64_t> size) {
  StringRef location, checksum;
  uint64_t offset = 0;
  for (const onnx_file::Entry &entry : tensor.external_data()) {
    StringRef value = entry.value();
    if (entry.key() == "location")
      location = value;
    else if (entry.key() == "checksum")
      checksum = value;
    else if ((entry.key() == "offset" && value.getAsInteger(10, offset)) ||
             (entry.key() == "length" &&
              value.getAsInteger(10, size.emplace())))
      return llvm::createStringError("its external " + entry.key() + " '" +
                                     value + "' is no number");
  }
  if (location.empty())
    return llvm::createStringError("its external data has no location");
  if (!hasFolder)
    return llvm::createStringError(
        "its data is in the file '" + location +
        "', which bytes do not lead to: load the model by its path");
  MappedFile &external = externalFiles[location];
  if (llvm::Error error =
          external ? llvm::Error::success()
                   : mapFileBeside(file->getBufferIdentifier(), location)
                         .moveInto(external))
    return error;
  StringRef data =
      external->getBuffer().substr(offset, size.value_or(StringRef::npos));
  if (data.size() < size.value_or(0) ||
      (!size && offset > external->getBufferSize()))
    return llvm::createStringError("its data file '" + location +
                                   "' is truncated");
  if (!checksum.empty()) {
    std::string &digest = digests[location];
    if (digest.empty())
      digest = llvm::toHex(
          llvm::SHA1::hash(llvm::arrayRefFromStringRef(external->getBuffer())));
    if (!checksum.equals_insensitive(digest))
      return llvm::createStringError(
          "its data file '" + location +
          "' has another checksum: it is damaged or belongs to another model");
  }
  return std::pair(data, external);
}

/// The elements of a typed list. Each is cut to `width` bytes, because narrow
/// types are stored in wider fields.
template <typename Field>
static std::string packElements(const Field &field, size_t width) {
  std::string bytes;
  for (const auto &value : field)
    bytes.append(reinterpret_cast<const char *>(&value), width);
  return bytes;
}

static std::string getInlineData(const onnx_file::Tensor &tensor, Type type) {
  size_t width = getByteWidth(type);
  if (tensor.has_raw_data())
    return tensor.raw_data();
  if (type.isInteger(1))
    return packElements(
        llvm::map_range(tensor.int32_data(),
                        [](int32_t value) { return value != 0; }),
        width);
  if (type.isF32())
    return packElements(tensor.float_data(), width);
  if (type.isF64())
    return packElements(tensor.double_data(), width);
  if (type.isUnsignedInteger() && width >= 4)
    return packElements(tensor.uint64_data(), width);
  return width == 8 ? packElements(tensor.int64_data(), width)
                    : packElements(tensor.int32_data(), width);
}

llvm::Expected<HostTensor>
OnnxModelFile::readTensor(MLIRContext *context,
                          const onnx_file::Tensor &tensor) {
  Type element = onnx::getElementType(context, tensor.data_type());
  if (!element)
    return llvm::createStringError(
        "its data type " + Twine(tensor.data_type()) + " is not supported");
  SmallVector<int64_t> shape(tensor.dims().begin(), tensor.dims().end());
  std::optional<int64_t> size = getByteSize(shape, element);
  if (!size) {
    // The mark of a dynamic size is to be refused as any negative one.
    std::ranges::replace(shape, ShapedType::kDynamic, -1);
    return llvm::createStringError("it has " + findShapeExcess(shape, element));
  }

  std::pair<StringRef, std::shared_ptr<const void>> data(
      rawData.lookup(&tensor), file);
  if (tensor.data_location() == 1) {
    if (llvm::Error error = findExternalData(tensor, *size).moveInto(data))
      return error;
  } else if (!rawData.contains(&tensor)) {
    auto copy = std::make_shared<std::string>(getInlineData(tensor, element));
    data = {*copy, copy};
  }
  if (data.first.size() != static_cast<size_t>(*size))
    return llvm::createStringError(
        "it has " + Twine(data.first.size()) + " bytes, but its shape " +
        describeShape(shape) + " needs " + Twine(*size));
  return HostTensor(RankedTensorType::get(shape, element),
                    ArrayRef(data.first.begin(), data.first.end()),
                    data.second);
}

llvm::Expected<std::optional<HostTensor>>
OnnxModelFile::readBytes(MLIRContext *context,
                         const onnx_file::Tensor &tensor) {
  std::pair<StringRef, std::shared_ptr<const void>> data(
      rawData.lookup(&tensor), file);
  if (tensor.data_location() == 1) {
    if (llvm::Error error =
            findExternalData(tensor, std::nullopt).moveInto(data))
      return error;
  } else if (tensor.has_raw_data()) {
    auto copy = std::make_shared<std::string>(tensor.raw_data());
    data = {*copy, copy};
  } else if (!rawData.contains(&tensor)) {
    return std::nullopt;
  }
  return HostTensor(RankedTensorType::get({std::ssize(data.first)},
                                          IntegerType::get(context, 8)),
                    ArrayRef(data.first.begin(), data.first.end()),
                    data.second);
}
