// What the engine has to say about a set of patterns. A model is offered to a
// user's patterns in several forms, and one report covers them all.

#ifndef PADDLE_MLIR_REWRITE_REPORT_H
#define PADDLE_MLIR_REWRITE_REPORT_H

#include "paddle-mlir/Rewrite/Settings.h"

#include <array>

namespace mlir::paddle {

struct PatternReport {
  struct Hits {
    std::string name;
    int64_t count = 0;
    bool isBuiltin = false;
  };
  struct Miss {
    enum Kind : uint8_t {
      Near,
      /// The best that a pattern with no hit and no near miss comes to.
      Closest,
      /// At the tensor that the user asked about.
      Asked
    };
    Kind kind;
    /// The pattern's name, and that with its place.
    std::string name, pattern;
    Location loc;
    double distance;
    std::string text;
  };

  /// In the order in which the patterns are tried.
  std::vector<Hits> hits;
  std::vector<Miss> misses;
  /// The places of the roots that users' patterns have replaced.
  DenseSet<Location> rewritten;
  /// By Verdict::Kind.
  std::array<int64_t, 3> verdicts = {};

  Hits &getHits(StringRef name, bool isBuiltin);
  int64_t countUsersHits() const;
  /// Emits the remarks that the settings ask for.
  void emit(Location loc, const EngineSettings &settings) const;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_REWRITE_REPORT_H
