#!/usr/bin/env bash
# A step of action.yml. If the action's ref is a release, this puts that release's binary into
# $RUNNER_TEMP/mutest/bin and sets the output `done`. Otherwise the action compiles mutest.
set -euo pipefail

[[ $ACTION_REF =~ ^v[0-9]+\.[0-9]+\.[0-9]+$ ]] || exit 0
program=cargo-mutest
case $RUNNER_OS-$RUNNER_ARCH in
  Linux-X64) target=x86_64-unknown-linux-gnu ;;
  Linux-ARM64) target=aarch64-unknown-linux-gnu ;;
  macOS-X64) target=x86_64-apple-darwin ;;
  macOS-ARM64) target=aarch64-apple-darwin ;;
  Windows-X64) target=x86_64-pc-windows-msvc program=cargo-mutest.exe ;;
  *) exit 0 ;;
esac

archive=cargo-mutest-$target.tar.gz
address=$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/$ACTION_REF/$archive
mkdir -p "$RUNNER_TEMP/mutest/bin" "$RUNNER_TEMP/mutest-download"
cd "$RUNNER_TEMP/mutest-download"
if ! curl --fail --silent --show-error --location --retry 3 --output "$archive" "$address"; then
  echo "The release $ACTION_REF has no $archive to download, so mutest is compiled instead."
  exit 0
fi
tar -xzf "$archive" --strip-components 1

# The binary may not start, as in a container with an older C library.
if ! "./$program" --version; then
  echo "The binary of $ACTION_REF does not run here, so mutest is compiled instead."
  exit 0
fi
mv "$program" "$RUNNER_TEMP/mutest/bin"
echo done=true >>"$GITHUB_OUTPUT"
