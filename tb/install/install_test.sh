#!/usr/bin/env bash
# install_test.sh BUILD: installs that build, moves it to an awkward path, and uses it from another folder.
set -euo pipefail
source_tree=$(realpath "$(dirname "$0")/../..")
scratch=$(mktemp --directory)
trap 'rm -rf "$scratch"' EXIT
prefix="$scratch/moved, with spaces & é"
data=$prefix/share/fiber
unset FIBER_DATA_DIR

fail() {
  echo "error: $1" >&2
  exit 1
}

cmake --install "$1" --prefix "$scratch/first" >/dev/null
mv "$scratch/first" "$prefix"
[[ -f $prefix/share/doc/fiber/manual/commands.md ]] || fail "the link to the manual leads nowhere"
! grep --recursive --fixed-strings "$source_tree" "$prefix"/lib*/ --include='*.cmake' ||
  fail "the CMake package names the source tree"

# Every path that the program's code asks for, up to its first variable part.
while read -r path; do
  compgen -G "$data/$path*" >/dev/null || fail "the program reads $path, which cmake/Install.cmake leaves out"
done < <(grep --recursive --no-filename --only-matching --perl-regexp 'data_path\((fmt::format\()?"\K[^"{]+' \
  "$source_tree"/{tools,tb/cosim} | sort --unique)

mkdir "$scratch/elsewhere"
cd "$scratch/elsewhere"
touch start
"$source_tree/tb/install/use.sh" "$prefix"
[[ -z $(find "$prefix" -newer start) ]] || fail "something wrote into the prefix"

ln --symbolic "$prefix/bin/fiber" link
./link list >/dev/null

mv "$data" "$scratch/data"
! "$prefix/bin/fiber" list 2>error.txt || fail "without its data, the program found another copy"
grep --quiet --fixed-strings "$data" error.txt
! tlm_memory/build/tlm_memory 2>error.txt || fail "without its data, the library found another copy"
grep --quiet --fixed-strings "$data" error.txt
FIBER_DATA_DIR=../data "$prefix/bin/fiber" config h100 >/dev/null
