#include "ModelFile.h"
#include "paddle-mlir/Dialect/Model.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

using namespace mlir;
using namespace mlir::paddle;
using google::protobuf::internal::WireFormatLite;

/// Merges `bytes` into `message`, but hands each occurrence of one
/// length-delimited field to `take` instead.
static bool parseExcept(StringRef bytes, google::protobuf::MessageLite &message,
                        int field, function_ref<bool(StringRef)> take) {
  google::protobuf::io::CodedInputStream stream(bytes.bytes_begin(),
                                                static_cast<int>(bytes.size()));
  std::string rest;
  for (size_t start = 0; start < bytes.size();
       start = stream.CurrentPosition()) {
    uint32_t tag = stream.ReadTag();
    if (tag != WireFormatLite::MakeTag(
                   field, WireFormatLite::WIRETYPE_LENGTH_DELIMITED)) {
      if (!WireFormatLite::SkipField(&stream, tag))
        return false;
      rest += bytes.slice(start, stream.CurrentPosition());
      continue;
    }
    int length = 0;
    if (!stream.ReadVarintSizeAsInt(&length) || !stream.Skip(length) ||
        !take(bytes.substr(stream.CurrentPosition() - length, length)))
      return false;
  }
  return message.MergeFromString(rest);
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

llvm::Error OnnxModelFile::open(StringRef path) {
  if (llvm::Error error = mapFile(path).moveInto(file))
    return error;
  StringRef bytes = file->getBuffer();
  if (bytes.empty())
    return llvm::createStringError("'" + path + "' is empty");
  if (bytes.size() > INT_MAX ||
      !parseExcept(bytes, model, onnx_file::Model::kGraphFieldNumber,
                   [&](StringRef graph) { return parseGraph(graph); }) ||
      !model.has_graph() || model.opset_import().empty())
    return llvm::createStringError("'" + path +
                                   "' is truncated, or is not an ONNX model");
  return llvm::Error::success();
}

/// With links followed, and with a separator at the end. Empty on failure.
static SmallString<128> getRealFolder(const Twine &path, bool ofFile) {
  SmallString<128> real;
  if (llvm::sys::fs::real_path(path, real))
    return {};
  if (ofFile)
    llvm::sys::path::remove_filename(real);
  if (!real.ends_with("/"))
    real += '/';
  return real;
}

llvm::Expected<MappedFile> OnnxModelFile::mapExternal(StringRef location) {
  StringRef modelPath = file->getBufferIdentifier(),
            folder = llvm::sys::path::parent_path(modelPath);
  llvm::Expected<std::string> path = resolveInFolder(folder, location);
  if (!path)
    return path.takeError();
  // A download cache links the model and its data into one other folder.
  SmallString<128> real = getRealFolder(*path, /*ofFile=*/true);
  auto isIn = [&](StringRef root) {
    return !root.empty() && real.starts_with(root);
  };
  if (!real.empty() &&
      !isIn(getRealFolder(folder.empty() ? "." : folder, /*ofFile=*/false)) &&
      !isIn(getRealFolder(modelPath, /*ofFile=*/true)))
    return llvm::createStringError("'" + location +
                                   "' is a link to outside the model's folder");
  return mapFile(*path);
}

llvm::Expected<std::pair<StringRef, MappedFile>>
OnnxModelFile::findExternalData(const onnx_file::Tensor &tensor,
                                std::optional<uint64_t> size) {
  StringRef location;
  uint64_t offset = 0;
  for (const onnx_file::Entry &entry : tensor.external_data()) {
    StringRef value = entry.value();
    if (entry.key() == "location")
      location = value;
    else if ((entry.key() == "offset" && value.getAsInteger(10, offset)) ||
             (entry.key() == "length" &&
              value.getAsInteger(10, size.emplace())))
      return llvm::createStringError("its external " + entry.key() + " '" +
                                     value + "' is no number");
  }
  MappedFile &external = externalFiles[location];
  if (llvm::Error error = external ? llvm::Error::success()
                                   : mapExternal(location).moveInto(external))
    return error;
  StringRef data =
      external->getBuffer().substr(offset, size.value_or(StringRef::npos));
  if (data.size() < size.value_or(0))
    return llvm::createStringError("its data file '" + location +
                                   "' is truncated");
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
  if (!size)
    return llvm::createStringError("its shape " + describeShape(shape) +
                                   " is impossible");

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
