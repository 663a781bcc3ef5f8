#!/bin/sh
# Installed under each tool's name. The loader would name only the first library that is missing,
# and not the package that has it.
self=$(readlink -f "$0")
tool=${self%/*/*}/libexec/paddle-mlir/${self##*/}

missing=$(LD_TRACE_LOADED_OBJECTS=1 "$tool" | sed -n 's/ => not found//p' | sort -u)
[ -n "$missing" ] || exec "$tool" "$@"

for library in $missing; do
  version=${library#*.so.}
  case $library in
    libMLIR.*) package=libmlir-${version%.*} ;;
    libLLVM.*) package=libllvm${version%.*} ;;
    libprotobuf-lite.*) package=libprotobuf-lite$version ;;
    libz3.*) package=libz3-$version ;;
    libstdc++.*) package=libstdc++$version ;;
    *) package= ;;
  esac
  echo "error: paddle-mlir needs $library${package:+, from the package $package}" >&2
done
exit 1
