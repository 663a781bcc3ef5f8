#include "paddle-mlir/Format/Npy.h"
#include "NpyHeader.h"
#include "paddle-mlir/Dialect/Layout.h"
#include "paddle-mlir/Dialect/Limits.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Format/MappedFile.h"
#include "paddle-mlir/Format/Output.h"

#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/EndianStream.h"

using namespace mlir;
using namespace mlir::paddle;

constexpr StringLiteral magic = "\x93NUMPY";

/// The type for a little-endian `descr` such as "<f4" or "float32", or null.
static Type parseDescr(MLIRContext *context, StringRef descr) {
  if (Type named = getDtype(context, descr))
    return named;
  StringRef code = descr.ltrim("<>|=");
  if (code == "?")
    return getDtype(context, "bool");
  unsigned bytes = 0;
  if (code.empty() || code.drop_front().getAsInteger(10, bytes) ||
      (descr.starts_with(">") && bytes > 1))
    return {};
  return getDtype(context, code.front(), bytes);
}

static HostTensor fromColumnMajor(const HostTensor &stored) {
  ArrayRef<int64_t> shape = stored.getType().getShape();
  auto order =
      llvm::to_vector(llvm::reverse(llvm::seq(stored.getType().getRank())));
  HostTensor result(stored.getType());
  int64_t next = 0;
  Layout::dense(Shape(shape.begin(), shape.end()), order)
      .forEachOffset(
          [&](int64_t offset) { result.copy(next++, stored, offset); });
  return result;
}

llvm::Expected<HostTensor> paddle::readNpy(MLIRContext *context,
                                           StringRef path) {
  llvm::Expected<MappedFile> file = mapFile(path);
  if (!file)
    return file.takeError();
  auto refuse = [&](const Twine &why) {
    return llvm::createStringError("'" + path + "' " + why);
  };

  llvm::DataExtractor bytes((*file)->getBuffer(), /*IsLittleEndian=*/true, 8);
  uint64_t offset = 0;
  if (bytes.size() == 0)
    return refuse("is empty");
  if (bytes.getData().starts_with("PK\3\4"))
    return refuse("is an archive such as .npz: save one array with numpy.save");
  if (bytes.getBytes(&offset, magic.size()) != magic)
    return refuse("is not a .npy file");
  bool isVersion1 = bytes.getU16(&offset) == 1;
  uint64_t length = isVersion1 ? bytes.getU16(&offset) : bytes.getU32(&offset);
  std::optional<NpyHeader> header =
      NpyHeader::parse(bytes.getBytes(&offset, length));
  if (!header)
    return refuse("has a truncated or damaged header");
  Type type = parseDescr(context, header->descr);
  if (!type)
    return refuse("does not hold little-endian floats, integers or bools");
  ArrayRef<int64_t> shape = header->shape;
  if (std::string excess = findShapeExcess(shape, type); !excess.empty())
    return refuse("has " + excess);

  StringRef data = (*file)->getBuffer().drop_front(offset);
  if (getByteSize(shape, type) != data.size())
    return refuse("is truncated or damaged: it holds " + Twine(data.size()) +
                  " bytes of data, which does not fit its shape " +
                  describeShape(shape));
  HostTensor tensor(RankedTensorType::get(shape, type),
                    ArrayRef(data.data(), data.size()), *file);
  return header->isFortranOrder ? fromColumnMajor(tensor) : tensor;
}

llvm::Error paddle::writeNpy(const HostTensor &tensor, StringRef path) {
  Type type = tensor.getType().getElementType();
  const runtime::Dtype *dtype = findDtype(type);
  if (!dtype)
    return llvm::createStringError("'" + path + "': NumPy has no " +
                                   getDtypeName(type));
  std::string header =
      llvm::formatv("{{'descr': '<{0}{1}', 'fortran_order': False, 'shape': (",
                    dtype->kind, dtype->bytes);
  for (int64_t size : tensor.getType().getShape())
    header += std::to_string(size) + ", ";
  header += ")}";
  // The format wants the data to start on a multiple of 64 bytes.
  size_t prefix = magic.size() + 4;
  header.resize(llvm::alignTo(prefix + header.size() + 1, 64) - prefix - 1,
                ' ');
  header += '\n';

  return writeFile(path, [&](raw_ostream &os) {
    os << magic;
    llvm::support::endian::Writer(os, llvm::endianness::little)
        .write(ArrayRef<uint16_t>{1, static_cast<uint16_t>(header.size())});
    os << header;
    for (int64_t i = 0, copies = tensor.isSplat() ? tensor.size() : 1;
         i < copies; ++i)
      os.write(tensor.getBytes().data(), tensor.getBytes().size());
    return llvm::Error::success();
  });
}
