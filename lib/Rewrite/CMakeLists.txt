paddle_mlir_component(Rewrite
  Builders.cpp Constraints.cpp Engine.cpp Loader.cpp Matcher.cpp Rewriter.cpp TermMatcher.cpp Terms.cpp)
