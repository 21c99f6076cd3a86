#!/usr/bin/env bash
# Builds dist/: an archive for each of ARCHES, and their checksums. VERSION replaces the one that Go takes from git.
set -euo pipefail
cd "$(dirname "$0")/.."

rm -rf dist
mkdir dist
for arch in ${ARCHES:-amd64 arm64}; do
  stage=dist/stage
  CGO_ENABLED=0 GOOS=linux GOARCH=$arch go build -buildvcs=auto -trimpath -tags grpcnotrace -o $stage/bin/ \
    -ldflags "-s -w -X github.com/yarntrail/yarntrail/internal/cli.version=${VERSION:-}" ./cmd/...
  version=${VERSION:-$(go version -m $stage/bin/query | awk '$1 == "mod" {print $3}')}
  if [[ $version == "(devel)" ]]; then
    echo "this is no git checkout, so name the version: make dist VERSION=v1.2.3" >&2
    exit 1
  fi
  # By name, so that no password or .env beside these files is shipped.
  cp -r README.md CHANGELOG.md docs $stage
  mkdir $stage/deploy
  cp -r deploy/{clickhouse,grafana,prometheus,systemd} $stage/deploy
  name=yarntrail-$version-linux-$arch
  mv $stage "dist/$name"
  tar -C dist --owner=0 --group=0 --sort=name -czf "dist/$name.tar.gz" "$name"
  rm -r "dist/$name"
done
cd dist
sha256sum -- *.tar.gz | tee SHA256SUMS
