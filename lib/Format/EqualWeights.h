// Lets a writer store a weight once, however often the model holds it.

#ifndef PADDLE_MLIR_LIB_FORMAT_EQUALWEIGHTS_H
#define PADDLE_MLIR_LIB_FORMAT_EQUALWEIGHTS_H

#include "paddle-mlir/Dialect/HostTensor.h"

#include <unordered_map>

namespace mlir::paddle {

/// Equal weights arise where each branch of a model rearranges a weight that
/// they share. `Name` is how the file refers to one.
template <typename Name>
class EqualWeights {
public:
  /// The name of an equal weight that was added earlier. If there is none, adds
  /// this one as `name`, and returns that.
  Name findOrAdd(const HostTensor &weight, Name name) {
    // A sample is enough for a hash, and leaves most of a mapped file unread.
    ArrayRef<char> bytes = weight.getBytes();
    size_t hash =
        llvm::hash_combine(weight.getType(), bytes.take_front(sampleBytes),
                           bytes.take_back(sampleBytes));
    auto &candidates = byHash[hash];
    for (const auto &[other, otherName] : candidates)
      if (other.getType() == weight.getType() && other.getBytes() == bytes)
        return otherName;
    candidates.emplace_back(weight, name);
    return name;
  }

private:
  static constexpr size_t sampleBytes = 256;
  std::unordered_map<size_t, std::vector<std::pair<HostTensor, Name>>> byHash;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_FORMAT_EQUALWEIGHTS_H
