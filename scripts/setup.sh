#!/usr/bin/env bash
# Installs what a stage needs on Debian 12, and does nothing if it is all there.
# usage: scripts/setup.sh build|test|wheel|install|fuzz|site|lint|bench
set -euo pipefail
cd "$(dirname "$0")/.."
stage=${1:?name a stage: build, test, wheel, install, fuzz, site, lint or bench}

packages=(
  ccache clang-22 cmake g++ libgtest-dev libmlir-22-dev libprotobuf-dev libz3-dev lld-22
  llvm-22-dev llvm-22-tools mlir-22-tools ninja-build protobuf-compiler python3-dev python3-venv
  zlib1g-dev
)
case $stage in
  test | install | bench)
    packages+=(libgomp1 git graphviz qemu-user) # Paddle's wheel needs the first.
    [[ $(uname -m) != x86_64 ]] || packages+=(g++-aarch64-linux-gnu)
    [[ $stage != install ]] || packages+=(debootstrap)
    ;;
  fuzz) packages+=(libclang-rt-22-dev libgomp1 llvm-22) ;;
  site) packages=(python3-venv) ;;
  lint) packages+=(clang-format-22 clang-tidy-22 git libclang-22-dev) ;;
esac

missing=()
for package in "${packages[@]}"; do
  status=$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2> /dev/null || true)
  [[ $status == installed ]] || missing+=("$package")
done
if ((${#missing[@]})); then
  as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install --yes --no-install-recommends "${missing[@]}"
fi

[[ -x .venv/bin/pip ]] || python3 -m venv .venv
requirements=$(.venv/bin/python -c '
import sys, tomllib
groups = tomllib.load(open("pyproject.toml", "rb"))["dependency-groups"]
def expand(name):
    for entry in groups[name]:
        yield from expand(entry["include-group"]) if isinstance(entry, dict) else [entry]
print(*expand(sys.argv[1]), sep="\n")' "$stage")
stamp=.venv/$stage.installed
if [[ ! -f $stamp || $(< "$stamp") != "$requirements" ]]; then
  .venv/bin/python -m pip install --quiet --requirement <(echo "$requirements")
  echo "$requirements" > "$stamp"
fi

site=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
echo "$PWD/build/python" > "$site/paddle_mlir.pth"
